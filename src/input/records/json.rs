//! A JSON list of records, one record to a line, or a single object.

use std::fmt;

use anyhow::{Result, anyhow};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{Content, Document, ID, Record};

pub fn parse(file: &str, text: &str) -> Result<Document> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Top>();
    let (mut tops, mut line, mut counted) = (Vec::new(), 1, 0);
    while let Some(top) = stream.next() {
        let top = top.map_err(|error| anyhow!("{file} is not valid JSON: {error}; mend it, or export it again"))?;
        let read = text.get(counted..stream.byte_offset()).unwrap_or_default();
        (line, counted) = (line + read.matches('\n').count(), stream.byte_offset());
        tops.push((line, top));
    }

    let is_single = tops.len() == 1;
    let mut records = Vec::new();
    for (line, top) in tops {
        match top {
            Top::List(items) => {
                for item in items {
                    records.push(Record::of(format!("{file}, row {}", records.len() + 1), item)?);
                }
            }
            Top::Object(fields) if is_single => {
                let object = Record { place: file.to_owned(), fields };
                let content = if object.has(ID) { Content::Records(vec![object]) } else { Content::Object(object) };
                return Ok(Document { form: "JSON", content });
            }
            Top::Object(fields) => records.push(Record { place: format!("{file}, line {line}"), fields }),
        }
    }
    Ok(Document { form: if is_single { "JSON" } else { "JSONL" }, content: Content::Records(records) })
}

/// Unlike a `Value`, this keeps a key that is there twice, which may be a trial with two verdicts.
enum Top {
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
}

impl<'de> Deserialize<'de> for Top {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TopVisitor)
    }
}

struct TopVisitor;

impl<'de> Visitor<'de> for TopVisitor {
    type Value = Top;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Top, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Top::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Top, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<_, _>>().map(Top::Object)
    }
}
