//! Files of records about SWE-bench instances, in any of the forms in which such files are saved.
//! Unlike a table's cells, a record's text is kept exactly, since it may be a patch.

mod delimited;
mod json;
mod literal;
mod parquet;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;

use crate::util::{files, text};

pub const ID: &str = "instance_id";

pub struct Document {
    /// As a message names it.
    pub form: &'static str,
    pub content: Content,
}

pub enum Content {
    Records(Vec<Record>),
    /// One JSON object that is no record itself. It may hold records under their ids.
    Object(Record),
}

#[derive(Clone, Debug)]
pub struct Record {
    /// The file, and where in it.
    pub place: String,
    /// In the file's order, with any repeats.
    pub fields: Vec<(String, Value)>,
}

/// Whether the file's name is that of a file of records.
pub fn may_hold(path: &Path) -> bool {
    let known = ["json", "jsonl", "ndjson", "csv", "tsv", "parquet"];
    path.extension().is_some_and(|end| known.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Tells a damaged file of ours from somebody else's, whatever its encoding and the case of its header.
pub fn mentions(bytes: &[u8], words: &[&str]) -> bool {
    let text = text::decode(bytes).to_ascii_lowercase().replace('\0', "").replace(' ', "_");
    words.iter().any(|word| text.contains(word))
}

pub fn read(path: &Path) -> Result<Document> {
    parse(path, files::read(path)?)
}

/// The content decides the form, since `.json` files often hold lines.
pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<Document> {
    let file = path.display().to_string();
    if bytes.starts_with(b"PAR1") {
        return parquet::parse(&file, bytes);
    }
    for (start, kind) in [(b"\x1f\x8b".as_slice(), "gzip"), (b"PK\x03\x04", "zip or Excel")] {
        ensure!(!bytes.starts_with(start), "{file} is a {kind} file; unpack it, or save it as JSONL or CSV");
    }
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        "{file} is only a Git LFS pointer; run `git lfs pull` in its repository"
    );
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!text.trim().is_empty(), "{file} is empty");
    let is_json = text.trim_start().starts_with(['{', '[']);
    if is_malformed && !is_json && encoding == encoding_rs::UTF_8 {
        return delimited::parse(&file, &encoding_rs::WINDOWS_1252.decode(&bytes).0);
    }
    if is_malformed || text.chars().take(2).any(|c| c == '\0') {
        let line = text.split(['\u{fffd}', '\0']).next().unwrap_or_default().matches('\n').count() + 1;
        bail!("{file}, line {line}: the text is not valid {}; save the file as UTF-8", encoding.name());
    }
    if is_json { json::parse(&file, &text) } else { delimited::parse(&file, &text) }
}

impl Content {
    /// An object's values are records if all are objects, and their keys are their ids.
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
    fn of(place: String, value: Value) -> Result<Self> {
        match value {
            Value::Object(fields) => Ok(Self { place, fields: fields.into_iter().collect() }),
            other => bail!("{place}: {} is no record; write an object with an {ID}", shown(&other)),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|(key, _)| is_named(key, name))
    }

    /// `Null` when there is no such field.
    pub fn get(&self, name: &str) -> Result<&Value> {
        let mut values = self.fields.iter().filter(|(key, _)| is_named(key, name)).map(|(_, value)| value);
        let first = values.next().unwrap_or(&Value::Null);
        match values.find(|other| *other != first) {
            Some(other) => bail!("{}: {name} is both {} and {}; keep one", self.place, shown(first), shown(other)),
            None => Ok(first),
        }
    }

    /// Exactly as written, and empty when absent.
    pub fn text(&self, name: &str) -> Result<&str> {
        match self.get(name)? {
            Value::Null => Ok(""),
            Value::String(text) => Ok(text),
            other => Err(self.wrong(name, other, "text, in quotes")),
        }
    }

    /// A short value, without the spaces around it.
    pub fn word(&self, name: &str) -> Result<Option<&str>> {
        Ok(Some(self.text(name)?.trim()).filter(|word| !word.is_empty()))
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.word(name)?.with_context(|| format!("{}: {name} is missing or empty", self.place))
    }

    /// Ids become names of folders and images.
    pub fn id(&self) -> Result<&str> {
        let id = self.required(ID)?;
        let is_plain = !id.starts_with('.') && !id.contains(|c: char| c.is_control() || c == '/' || c == '\\');
        is_plain.then_some(id).ok_or_else(|| self.wrong(ID, &id.into(), "a name that a folder could have"))
    }

    /// A list of texts: as such, or written in a text as JSON or as Python.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        ensure!(self.has(name), "{}: {name} is missing", self.place);
        let value = self.get(name)?;
        let list = match value {
            Value::String(text) => serde_json::from_str(text).ok().or_else(|| literal::strings(text)),
            other => serde_json::from_value(other.clone()).ok(),
        };
        list.ok_or_else(|| self.wrong(name, value, r#"a list of texts, such as ["a", "b"] or []"#))
    }

    pub fn wrong(&self, name: &str, value: &Value, wanted: &str) -> anyhow::Error {
        anyhow!("{}: {} is {}; it must be {wanted}", self.place, text::brief(name), shown(value))
    }
}

/// Spreadsheets and people change a header's case and spaces.
fn is_named(key: &str, name: &str) -> bool {
    let plain = |c: char| if c == ' ' { '_' } else { c.to_ascii_lowercase() };
    key.trim().chars().map(plain).eq(name.chars().map(plain))
}

fn shown(value: &Value) -> String {
    text::brief(&value.to_string())
}
