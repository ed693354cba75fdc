//! Reads whole rows about SWE-bench instances. Their text is kept exactly, because it may be a patch.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;

use super::delimited::Header;
use super::json::{self, Container};
use super::{Columns, Format, Mode, Place, TableFile, normalize, python_list};
use crate::util::{files, text};

pub const ID: &str = "instance_id";
/// The limit is low because each record holds a copy of the header.
const MAX_HEADER_BYTES: usize = 4096;

pub enum Content {
    Records(Vec<Record>),
    /// One JSON object that is no record itself. It may hold records under their ids.
    Object(Record),
}

#[derive(Clone, Debug)]
pub struct Record {
    /// The file and the place in it, for messages.
    pub place: String,
    /// The names and values in the file's order. A name may repeat.
    pub fields: Vec<(String, Value)>,
}

/// Tells by its extension whether a file may hold records.
pub fn may_hold(path: &Path) -> bool {
    let known = ["json", "jsonl", "ndjson", "csv", "tsv", "parquet"];
    path.extension().is_some_and(|end| known.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Searches a file for any of `words`, whatever its encoding and case. Callers use this to tell a
/// damaged file of records from a file that holds something else.
pub fn mentions(bytes: &[u8], words: &[&str]) -> bool {
    let text = text::decode(bytes).to_ascii_lowercase().replace('\0', "").replace(' ', "_");
    words.iter().any(|word| text.contains(word))
}

pub fn read(path: &Path) -> Result<Content> {
    parse(path, files::read(path)?).map(|(_, content)| content)
}

/// Also returns the name of the file's format, for messages.
pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<(&'static str, Content)> {
    let table = TableFile::open(path, bytes, Mode::Records)?;
    let starts_as_json = table.text.trim_start().starts_with(['{', '[']);
    match table.format {
        Format::Delimited => Ok(("CSV", from_delimited(&table)?)),
        // A file that is named like JSON may hold CSV.
        Format::Json if !starts_as_json && let Ok(content) = from_delimited(&table) => Ok(("CSV", content)),
        Format::Json => from_json(&table),
        Format::Parquet => Ok(("Parquet", from_json(&table)?.1)),
    }
}

fn from_delimited(table: &TableFile) -> Result<Content> {
    let header = Header::find(table, &Columns::fixed(&[ID], &[]))?;
    let size: usize = header.headings.iter().map(|heading| heading.len() + 1).sum();
    ensure!(size <= MAX_HEADER_BYTES, "the header of {} is over the limit of 4 KiB; drop some columns", table.name);
    let mut records = Vec::new();
    header.read_rows(table, |place, cells| {
        // The headers of files that were joined need not be identical.
        if !cells.iter().any(|cell| cell.len() <= MAX_HEADER_BYTES && normalize(cell) == ID) {
            let fields = header.headings.iter().cloned().zip(cells.into_iter().map(Value::from)).collect();
            records.push(Record { place: table.at(place), fields });
        }
        Ok(())
    })?;
    Ok(Content::Records(records))
}

fn from_json(table: &TableFile) -> Result<(&'static str, Content)> {
    let documents = json::documents(table)?;
    let (is_single, mut records) = (documents.len() == 1, Vec::new());
    for (line, document) in documents {
        match document {
            Container::List(items) => {
                for item in items {
                    records.push(Record::of(table.at(Place::Row(records.len() as u32 + 1)), item)?);
                }
            }
            Container::Object(fields) if is_single => {
                let object = Record { place: table.name.clone(), fields };
                let content = if object.has(ID) { Content::Records(vec![object]) } else { Content::Object(object) };
                return Ok(("JSON", content));
            }
            Container::Object(fields) => records.push(Record { place: table.at(line), fields }),
        }
    }
    Ok((if is_single { "JSON" } else { "JSONL" }, Content::Records(records)))
}

impl Content {
    /// Reads a single object as records that are keyed by their ids.
    pub fn into_records(self) -> Result<Vec<Record>> {
        let object = match self {
            Self::Records(records) => return Ok(records),
            Self::Object(object) => object,
        };
        let keyed = |(key, value): (String, Value)| {
            let mut record = Record::of(format!("{}, key {}", object.place, text::brief(&key)), value)?;
            record.fields.push((ID.into(), key.into()));
            Ok(record)
        };
        object.fields.into_iter().map(keyed).collect()
    }
}

impl Record {
    pub fn of(place: String, value: Value) -> Result<Self> {
        match value {
            Value::Object(fields) => Ok(Self { place, fields: fields.into_iter().collect() }),
            other => bail!("{place}: {} is no record; write an object with an {ID}", shown(&other)),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &Value> + use<'_> {
        let name = normalize(name).into_owned();
        self.fields.iter().filter(move |(key, _)| normalize(key) == name).map(|(_, value)| value)
    }

    /// Returns `Null` when there is no such field.
    pub fn get(&self, name: &str) -> Result<&Value> {
        let mut values = self.values(name);
        let first = values.next().unwrap_or(&Value::Null);
        match values.find(|other| *other != first) {
            Some(other) => bail!("{}: {name} is both {} and {}; keep one", self.place, shown(first), shown(other)),
            None => Ok(first),
        }
    }

    /// Returns the text exactly as it was written, or an empty one when there is no such field.
    pub fn text(&self, name: &str) -> Result<&str> {
        match self.get(name)? {
            Value::Null => Ok(""),
            Value::String(text) => Ok(text),
            other => Err(self.wrong(name, other, "text, in quotes")),
        }
    }

    /// Returns a short text without the spaces around it, or `None` when it is blank.
    pub fn word(&self, name: &str) -> Result<Option<&str>> {
        Ok(Some(self.text(name)?.trim()).filter(|word| !word.is_empty()))
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.word(name)?.with_context(|| format!("{}: {name} is missing or empty", self.place))
    }

    /// The id must be a plain name, because folders and images are named after it.
    pub fn id(&self) -> Result<&str> {
        let id = self.required(ID)?;
        let is_plain = !id.starts_with('.') && !id.contains(|c: char| c.is_control() || c == '/' || c == '\\');
        is_plain.then_some(id).ok_or_else(|| self.wrong(ID, &id.into(), "a name that a folder could have"))
    }

    /// Reads a list of texts, or a text that holds such a list as JSON or Python.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        ensure!(self.has(name), "{}: {name} is missing", self.place);
        let value = self.get(name)?;
        let list = match value {
            Value::String(text) => serde_json::from_str(text).ok().or_else(|| python_list::strings(text)),
            other => serde_json::from_value(other.clone()).ok(),
        };
        list.ok_or_else(|| self.wrong(name, value, r#"a list of texts, such as ["a", "b"] or []"#))
    }

    pub fn wrong(&self, name: &str, value: &Value, wanted: &str) -> anyhow::Error {
        anyhow!("{}: {} is {}; it must be {wanted}", self.place, text::brief(name), shown(value))
    }
}

fn shown(value: &Value) -> String {
    text::brief(&value.to_string())
}
