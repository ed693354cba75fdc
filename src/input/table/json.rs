//! Reads rows that are JSON objects: in a list, in a list that an object holds, or one to a line.

use std::borrow::Cow;
use std::fmt;
use std::iter::from_fn;
use std::marker::PhantomData;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Columns, MAX_COLUMNS, MAX_ROWS, Place, TableFile, TakeCells, TooManyRows, normalize};
use crate::util::text;

type RawRows<'a> = Vec<(Place, &'a RawValue)>;

/// A file is JSON if its extension says so, or if it starts as JSON does.
pub fn is_json(path: &Path, text: &str) -> bool {
    let is_named_so = |end: &std::ffi::OsStr| ["json", "jsonl", "ndjson"].iter().any(|e| end.eq_ignore_ascii_case(e));
    // A title may start with a bracket too, as in `[Draft]`.
    let inside = text.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    let is_list = text.trim_start().starts_with('[') && (inside.is_empty() || inside.starts_with([']', '"']));
    path.extension().is_some_and(is_named_so) || inside.starts_with('{') || is_list
}

/// Parses each top-level value of the file, and notes the line on which it starts.
pub fn documents<'a, T: Deserialize<'a>>(table: &'a TableFile) -> Result<Vec<(Place, T)>> {
    let mut stream = serde_json::Deserializer::from_str(&table.text).into_iter();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = table.text.len() - table.text[stream.byte_offset()..].trim_start().len();
        let Some(document) = stream.next() else { return Ok(documents) };
        let document = document.map_err(|error| syntax_error(table, &error))?;
        ensure!(documents.len() < MAX_ROWS, TooManyRows::of(&table.name));
        line += table.text[counted..start].matches('\n').count() as u32;
        counted = start;
        documents.push((Place::Line(line), document));
    }
}

/// The message quotes the text at the fault, such as Python's `NaN`.
fn syntax_error(table: &TableFile, error: &serde_json::Error) -> anyhow::Error {
    let line = table.text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let [start, end] = [error.column().saturating_sub(20), error.column() + 20].map(|at| line.floor_char_boundary(at));
    anyhow!("{} is not valid JSON: {error}, near `{}`; correct it there", table.name, line[start..end].trim())
}

/// Hands the wanted cells of each row to `take`. Returns the format in words, and each column's heading.
pub fn read_columns<'c>(table: &TableFile, columns: &'c Columns, take: TakeCells) -> Result<(String, Vec<&'c str>)> {
    let lines = documents(table)?;
    let list = match lines.as_slice() {
        [(_, only)] if columns.missing(|name| has(&lines, name)).next().is_some() => {
            list_in(only, columns).with_context(|| format!("cannot find the rows of {}", table.name))?
        }
        _ => None,
    };
    let (format, rows) = list.unwrap_or(("JSON Lines".into(), lines));
    let (place, first) = rows.first().with_context(|| format!("{} has no rows; fill it in", table.name))?;
    let keys: Vec<_> = fields(first).with_context(|| table.at(*place))?.into_iter().map(|(key, _)| key).collect();
    columns.require(&table.name, |name| has(&rows, name), &keys)?;

    let headings: Vec<_> = columns.list.iter().map(|column| column.heading(|name| has(&rows, name))).collect();
    for (place, row) in rows {
        let cells = fields(row).and_then(|row| headings.iter().map(|heading| cell(&row, heading)).collect());
        cells.and_then(|cells| take(place, cells)).with_context(|| table.at(place))?;
    }
    Ok((format, headings))
}

/// Finds the list that `document` is or holds. Of several lists, it takes the one with the required columns.
fn list_in<'a>(document: &'a RawValue, columns: &Columns) -> Result<Option<(String, RawRows<'a>)>> {
    let numbered = |rows: Vec<_>| (1..).map(Place::Row).zip(rows).collect::<RawRows>();
    if let Some(rows) = items(document)? {
        return Ok(Some(("a JSON list".into(), numbered(rows))));
    }
    let mut lists = Vec::new();
    for (key, value) in fields(document)? {
        if let Some(rows) = items(value)?.filter(|rows| rows.iter().any(|row| is_object(row))).map(numbered) {
            let missing = columns.missing(|name| has(&rows, name)).count();
            lists.push((missing, key, rows));
        }
    }
    let complete: Vec<_> = lists.iter().filter(|(missing, ..)| *missing == 0).map(|(_, key, _)| key).collect();
    ensure!(complete.len() < 2, "they could be any of the lists {}; save one alone", text::some_of(&complete));
    let best = lists.into_iter().min_by_key(|(missing, ..)| *missing);
    Ok(best.map(|(_, key, rows)| (format!("the JSON list `{}`", text::brief(&key)), rows)))
}

/// One row with the heading is enough, because some writers leave out a key whose value is null.
fn has(rows: &RawRows, heading: &str) -> bool {
    rows.iter().filter_map(|(_, row)| fields(row).ok()).any(|row| !matches!(find(&row, heading), Ok(None)))
}

fn cell<'a>(row: &[(String, &'a RawValue)], heading: &str) -> Result<Option<Cow<'a, str>>> {
    let Some(value) = find(row, heading)?.map(RawValue::get) else { return Ok(None) };
    let advice = "save a list of rows, each with one value for it";
    ensure!(!value.starts_with(['{', '[']), "`{heading}` holds `{}` and not one value; {advice}", text::brief(value));
    // A number stays as it was written, so that a long id loses no digit.
    Ok(Some(match value {
        "null" => "".into(),
        _ if value.starts_with('"') => serde_json::from_str::<String>(value)?.into(),
        _ => value.into(),
    }))
}

/// Follows a `path` such as `review.verdict` into nested objects. A key may hold dots itself.
fn find<'a>(object: &[(String, &'a RawValue)], path: &str) -> Result<Option<&'a RawValue>> {
    let mut found = None;
    for (key, value) in object {
        let here = match path.strip_prefix(key.as_str()).map(|rest| (rest, rest.strip_prefix('.'))) {
            Some(("", _)) => Some(*value),
            Some((_, Some(inner))) if is_object(value) => find(&fields(value)?, inner)?,
            _ => None,
        };
        ensure!(found.is_none() || here.is_none(), "two keys are called `{path}`; rename or delete one");
        found = found.or(here);
    }
    Ok(found)
}

fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

/// Returns `None` if `value` is not a list.
fn items(value: &RawValue) -> Result<Option<Vec<&RawValue>>> {
    let list = value.get().starts_with('[').then(|| serde_json::from_str(value.get())).transpose();
    // The text has been parsed before, so only its length can be at fault.
    let list = list.map_err(|error| TooManyRows(error.to_string()))?;
    Ok(if let Some(Container::List(items)) = list { Some(items) } else { None })
}

/// Splits an object into its normalised keys and their unparsed values.
fn fields(row: &RawValue) -> Result<Vec<(String, &RawValue)>> {
    let Some(Container::Object(fields)) = is_object(row).then(|| serde_json::from_str(row.get())).transpose()? else {
        bail!("`{}` is no row; save each row as an object, with its columns as keys", text::brief(row.get()))
    };
    ensure!(fields.len() <= MAX_COLUMNS, "an object is over the limit of {MAX_COLUMNS} keys; drop some");
    Ok(fields.into_iter().map(|(key, value)| (normalize(&key).into(), value)).collect())
}

/// A JSON list or object of bounded length. Unlike a `Value`, it keeps a repeated key, which may
/// be one trial with two verdicts.
pub enum Container<T> {
    List(Vec<T>),
    Object(Vec<(String, T)>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Container<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContainerVisitor(PhantomData))
    }
}

struct ContainerVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ContainerVisitor<T> {
    type Value = Container<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        collect_bounded(|| list.next_element()).map(Container::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        collect_bounded(|| object.next_entry()).map(Container::Object)
    }
}

fn collect_bounded<T, E: de::Error>(mut next: impl FnMut() -> Result<Option<T>, E>) -> Result<Vec<T>, E> {
    let items = from_fn(|| next().transpose()).take(MAX_ROWS + 1).collect::<Result<Vec<_>, _>>()?;
    if items.len() > MAX_ROWS { Err(E::custom(format!("it is over the limit of {MAX_ROWS} rows"))) } else { Ok(items) }
}
