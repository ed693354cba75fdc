//! Describes requests to a model and its replies, in one form for all providers.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::plain;
use crate::model::Usage;

const LAST_STEP: &str = "You have no steps left. Call no tool, and give your final answer now.";

/// Schemas are JSON text, because models write keys in a schema's order and reasons must precede a
/// verdict. Every provider takes an object with all properties required and no others allowed.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub instructions: String,
    /// The start of the prompt, which many requests have in common and providers cache.
    pub shared: String,
    /// What follows it in several conversations about one subject, such as a patch. Providers cache this too.
    pub subject: String,
    pub input: String,
    /// The schema of the final answer.
    pub schema: &'static str,
    pub tools: &'static [Tool],
    /// The steps so far.
    pub turns: Vec<Turn>,
    /// What the user says after the last turn, such as a further question.
    pub message: String,
    /// This tells the model that it has no steps left. The reply then holds no calls.
    pub must_answer: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// The schema of its arguments.
    pub parameters: &'static str,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// If there are no calls, `text` is the final answer.
    pub calls: Vec<ToolCall>,
    pub usage: Usage,
    /// The provider's own form of this reply, with reasoning and signatures, to be resent unchanged.
    /// It is empty where the calls were made in plain text.
    pub items: Vec<Value>,
}

/// A call as the model wrote it, so the name may be unknown and the arguments may have any shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// What the user said just before the reply. It is resent for ever after, because a history that changes voids
    /// the provider's cache and the signatures on the model's reasoning.
    pub message: String,
    pub reply: Reply,
    /// There is one result for each call, in order.
    pub results: Vec<String>,
}

impl Request {
    /// Returns the whole conversation, as a model that takes only one text reads it.
    pub fn text(&self) -> String {
        let plain = plain::flatten(self);
        paragraphs([&plain.instructions, &plain.opening()]) + "\n"
    }

    /// Returns the untrusted text that the model sees: the task, the patch and the results of tools.
    pub fn material(&self) -> String {
        let later = self.turns.iter().flat_map(|turn| [&turn.message].into_iter().chain(&turn.results));
        paragraphs([&self.shared, &self.subject, &self.input].into_iter().chain(later).chain([&self.message]))
    }

    /// Makes the turn in which `reply` answers this request. Its calls have no results yet.
    pub fn turn(&self, reply: Reply) -> Turn {
        Turn { message: self.closing().unwrap_or_default(), reply, results: Vec::new() }
    }

    pub(super) fn may_call(&self) -> bool {
        !self.tools.is_empty() && !self.must_answer
    }

    /// Returns the user's first message.
    pub(super) fn opening(&self) -> String {
        paragraphs([&self.shared, &self.subject, &self.input])
    }

    /// Gives the same text in blocks, each with whether a provider should cache the prompt up to its end.
    pub(super) fn opening_blocks(&self) -> impl Iterator<Item = (String, bool)> {
        // Servers join blocks with nothing between them.
        let cached = [&self.shared, &self.subject].into_iter().filter(|text| !text.is_empty());
        let input = Some(self.input.clone()).filter(|input| !input.is_empty());
        cached.map(|text| (format!("{text}\n\n"), true)).chain(input.map(|input| (input, false)))
    }

    /// Returns the user's last message, if there is more to say than tool results.
    pub(super) fn closing(&self) -> Option<String> {
        let last_step = if self.must_answer && !self.tools.is_empty() { LAST_STEP } else { "" };
        Some(paragraphs([&self.message, last_step])).filter(|closing| !closing.is_empty())
    }
}

impl Turn {
    /// Providers insist on a result for every call, and some on one that is not empty.
    pub(super) fn answered(&self) -> impl Iterator<Item = (&ToolCall, &str)> {
        self.reply.calls.iter().enumerate().map(|(index, call)| {
            let result = self.results.get(index).filter(|result| !result.trim().is_empty());
            (call, result.map_or("(no output)", String::as_str))
        })
    }
}

impl ToolCall {
    /// Some providers send arguments as an object, others as a string of JSON.
    pub(super) fn new(id: &Value, name: &Value, arguments: &Value) -> Self {
        let arguments = match arguments {
            Value::String(json) if json.trim().is_empty() => Value::Object(Default::default()),
            Value::Null => Value::Object(Default::default()),
            Value::String(json) => serde_json::from_str(json).unwrap_or_else(|_| arguments.clone()),
            _ => arguments.clone(),
        };
        let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self { id: word(id), name: word(name), arguments }
    }
}

pub(super) fn paragraphs(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let parts: Vec<_> = parts.into_iter().collect();
    parts.iter().map(AsRef::as_ref).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
