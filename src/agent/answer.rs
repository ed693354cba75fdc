//! Finds a typed answer in a model's text, or says why there is none.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::llm::{ToolCall, objects, squeeze, without_thoughts};
use crate::model::Digest;
use crate::util::text;

/// A type of answer that a model can be asked for.
pub trait Answer: PartialEq + Serialize + DeserializeOwned {
    /// A noun for messages, under which the store also keeps these answers.
    const NAME: &str;
    /// What an object must at least hold, as a phrase for messages.
    const ESSENTIALS: &str;
    /// The JSON Schema that providers are given.
    const SCHEMA: &str;

    /// Gives `None` for an object that is no such answer at all, and says what is wrong with one that is unusable.
    /// `source` is the object's text, in which a key may stand twice.
    fn from_json(object: &Value, source: &str) -> Option<Result<Self, String>>;

    /// Tells whether a reply that holds both answers leaves its meaning open.
    fn contradicts(&self, other: &Self) -> bool {
        self != other
    }

    /// Keeps how the answer came about, for reports to show.
    fn with_transcript(self, _transcript: Transcript) -> Self {
        self
    }
}

pub struct Transcript {
    /// The blobs that hold the whole conversation and the last reply.
    pub exchange: [Digest; 2],
    /// The material that was too long to be shown whole.
    pub left_out: Vec<String>,
    /// The calls of tools that ran, in order.
    pub calls: Vec<ToolCall>,
}

/// A reply that is one object is always taken. Among other text, an object counts only if it is not copied from
/// `material`, where a patch may have planted it, and no other object contradicts it.
pub fn parse<A: Answer>(reply: &str, material: &str) -> Result<A, String> {
    let (text, material) = (without_thoughts(reply), squeeze(material));
    let mut answers = match serde_json::from_str(&text) {
        Ok(whole) => A::from_json(&whole, &text).into_iter().collect::<Result<Vec<_>, _>>(),
        Err(_) => objects(&text)
            .filter(|(source, _)| !material.contains(&squeeze(source)))
            .filter_map(|(source, object)| A::from_json(&object, source))
            .collect(),
    }?;
    match answers.pop() {
        Some(last) if !answers.iter().any(|other| other.contradicts(&last)) => Ok(last),
        Some(_) => Err(format!("the reply holds {}s that contradict each other", A::NAME)),
        None if reply.trim().is_empty() => Err("the reply is empty".into()),
        None if text.trim().is_empty() => Err("the reply holds only reasoning, and no answer".into()),
        None => Err(format!("the reply is no JSON object with {}: {}", A::ESSENTIALS, text::brief(reply))),
    }
}

/// Reads an object's text into a type. Unlike a [`Value`], this refuses a key that stands twice.
pub fn read<T: DeserializeOwned>(source: &str) -> Result<T, String> {
    serde_json::from_str(source).map_err(unreadable)
}

pub fn unreadable(error: serde_json::Error) -> String {
    format!("the reply cannot be read: {}", text::brief(&error.to_string()))
}
