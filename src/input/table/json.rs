//! Rows as JSON objects: in a list, in a list that an object holds, or one to a line.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Column, MAX_ROWS, Place, Reader, heading};
use crate::input::splitter::MAX_COLUMNS;
use crate::util::text;

type Rows<'a> = Vec<(Place, &'a RawValue)>;

pub fn is_json(path: &Path, text: &str) -> bool {
    let is_named_so = |end: &std::ffi::OsStr| ["json", "jsonl", "ndjson"].iter().any(|e| end.eq_ignore_ascii_case(e));
    // A title may start with a bracket, as in `[Draft]`.
    let start = text.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    path.extension().is_some_and(is_named_so) || start.starts_with('{')
}

/// Returns the format, in words.
pub fn read(text: &str, reader: &mut Reader) -> Result<String> {
    let file = reader.path.display();
    let documents = documents(text).with_context(|| format!("cannot read {file} as JSON or JSON Lines"))?;
    let (format, rows) = match documents.as_slice() {
        [(_, only)] if !missing(&documents, reader).is_empty() => list_in(only, reader)
            .with_context(|| format!("cannot find the rows of {file}"))?
            .unwrap_or(lines(documents)),
        _ => lines(documents),
    };
    let (first_place, first) = rows.first().with_context(|| format!("{file} has no rows; fill it in"))?;
    let first = entries(first).with_context(|| reader.at(*first_place))?;
    let missing = missing(&rows, reader);
    if !missing.is_empty() {
        return Err(reader.lacks(&missing, &Vec::from_iter(first.iter().map(|(key, _)| key))));
    }
    let columns = reader.columns;
    for (place, row) in rows {
        reader.take(place, entries(row).and_then(|row| columns.iter().map(|column| cell(&row, column)).collect()))?;
    }
    Ok(format)
}

fn lines(rows: Rows) -> (String, Rows) {
    ("JSON Lines".into(), rows)
}

fn documents(text: &str) -> Result<Rows<'_>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    while let Some(document) = stream.next().transpose().map_err(|error| quote(&error, text))? {
        ensure!(documents.len() < MAX_ROWS, "it is over the limit of {MAX_ROWS} rows; use a sample");
        let start = stream.byte_offset().saturating_sub(document.get().len());
        line += text.get(counted..start).unwrap_or_default().matches('\n').count();
        counted = start;
        documents.push((Place::Line(line), document));
    }
    Ok(documents)
}

/// With the text at the fault, such as Python's `NaN`.
fn quote(error: &serde_json::Error, text: &str) -> anyhow::Error {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let [start, end] = [error.column().saturating_sub(20), error.column() + 20].map(|at| line.floor_char_boundary(at));
    anyhow!("{error}, near `{}`; correct it there", line[start..end].trim())
}

/// The list that `document` is or holds. Of several, it is the one with the required columns.
fn list_in<'a>(document: &'a RawValue, reader: &Reader) -> Result<Option<(String, Rows<'a>)>> {
    let numbered = |rows: Vec<_>| (1..).map(Place::Row).zip(rows).collect::<Rows>();
    let entries = match Level::of(document)? {
        Level::List(rows) => return Ok(Some(("a JSON list".into(), numbered(rows)))),
        Level::Object(entries) => entries,
    };
    let mut lists = Vec::new();
    for (key, value) in entries.into_iter().filter(|(_, value)| value.get().starts_with('[')) {
        if let Level::List(rows) = Level::of(value)?
            && rows.iter().any(|row| is_object(row))
        {
            let rows = numbered(rows);
            lists.push((missing(&rows, reader).len(), key, rows));
        }
    }
    let complete: Vec<_> = lists.iter().filter(|(missing, ..)| *missing == 0).map(|(_, key, _)| key).collect();
    ensure!(complete.len() < 2, "they could be any of the lists {}; save one alone", text::some_of(&complete));
    let best = lists.into_iter().min_by_key(|(missing, ..)| *missing);
    Ok(best.map(|(_, key, rows)| (format!("the JSON list `{}`", text::brief(&key)), rows)))
}

/// The required columns that no row has. Some writers leave out a key whose value is null.
fn missing<'r>(rows: &Rows, reader: &'r Reader) -> Vec<&'r Column> {
    let mut missing = reader.required();
    for row in rows.iter().filter_map(|(_, row)| entries(row).ok()) {
        missing.retain(|column| matches!(find(&row, &column.heading), Ok(None)));
        if missing.is_empty() {
            break;
        }
    }
    missing
}

fn cell<'a>(row: &[(String, &'a RawValue)], column: &Column) -> Result<Option<Cow<'a, str>>> {
    let Some(value) = find(row, &column.heading)?.map(RawValue::get) else { return Ok(None) };
    ensure!(
        !value.starts_with(['{', '[']),
        "`{}` holds `{}` and not one value; save a list of rows, each with one value for it",
        column.heading,
        text::brief(value)
    );
    // A number stays as it was written, so that a long id loses no digit.
    Ok(Some(match value {
        "null" => "".into(),
        _ if value.starts_with('"') => serde_json::from_str::<String>(value)?.into(),
        _ => value.into(),
    }))
}

/// Goes only as deep as `path` has dots. A key may hold dots itself.
fn find<'a>(object: &[(String, &'a RawValue)], path: &str) -> Result<Option<&'a RawValue>> {
    let mut found = None;
    for (key, value) in object {
        let here = match path.strip_prefix(key.as_str()).map(|rest| (rest, rest.strip_prefix('.'))) {
            Some(("", _)) => Some(*value),
            Some((_, Some(inner))) if is_object(value) => find(&entries(value)?, inner)?,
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

fn entries(row: &RawValue) -> Result<Vec<(String, &RawValue)>> {
    match is_object(row).then(|| Level::of(row)).transpose()? {
        Some(Level::Object(entries)) => Ok(entries),
        _ => bail!("`{}` is no row; save each row as an object, with its columns as keys", text::brief(row.get())),
    }
}

/// One level of JSON. Unlike a `Value`, it keeps a repeated key and builds nothing of what lies deeper.
enum Level<'a> {
    List(Vec<&'a RawValue>),
    Object(Vec<(String, &'a RawValue)>),
}

impl<'a> Level<'a> {
    fn of(value: &'a RawValue) -> Result<Self> {
        Ok(serde_json::from_str(value.get())?)
    }
}

impl<'de> Deserialize<'de> for Level<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LevelVisitor)
    }
}

struct LevelVisitor;

impl<'de> Visitor<'de> for LevelVisitor {
    type Value = Level<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if items.len() == MAX_ROWS {
                return Err(de::Error::custom(format!("a list is over the limit of {MAX_ROWS} rows")));
            }
            items.push(item);
        }
        Ok(Level::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = object.next_entry::<String, _>()? {
            if entries.len() == MAX_COLUMNS {
                return Err(de::Error::custom(format!("an object is over the limit of {MAX_COLUMNS} keys")));
            }
            entries.push((heading(&key), value));
        }
        Ok(Level::Object(entries))
    }
}
