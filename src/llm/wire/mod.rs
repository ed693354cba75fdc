//! A wire format is a provider's JSON protocol. Each has one file, which writes requests and reads replies.

mod chat;
mod interactions;
mod messages;
mod responses;
mod stream;

use std::fmt;

use itertools::chain;
use serde_json::Value;

use super::{LlmError, Reply, Request, Tool, ToolCall};
use crate::model::Usage;
use crate::util::json::items;
use crate::util::text;
pub use chat::ChatCompletions;
pub use interactions::Interactions;
pub use messages::Messages;
pub use responses::Responses;

pub trait Wire: Sync {
    fn body(&self, call: &WireRequest) -> Object;

    /// Turns a response's body into JSON, which is null if the body is something else.
    fn parse(&self, body: &str) -> Value {
        serde_json::from_str(body).unwrap_or_default()
    }

    /// If the model paused in its reply, this gives the token with which to ask for the rest.
    fn continuation(&self, _json: &Value) -> Option<String> {
        None
    }

    /// Joins the start of a reply with its continuation.
    fn join(&self, _start: Value, rest: Value) -> Value {
        rest
    }

    fn usage(&self, json: &Value) -> Usage;

    /// Reads all but the usage. It is an error unless the model stopped normally, below the `cap` on its tokens.
    fn reply(&self, json: &Value, cap: Option<u32>) -> Result<Reply, LlmError>;
}

pub struct Model {
    pub name: String,
    pub effort: Option<String>,
    /// The most tokens that a reply may have.
    pub cap: Option<u32>,
}

pub struct WireRequest<'a> {
    pub model: &'a Model,
    pub request: &'a Request,
    /// The schema that the server should enforce, if any.
    pub schema: Option<&'a str>,
    pub without: &'a [Feature],
    pub continuation: Option<&'a str>,
}

impl WireRequest<'_> {
    fn has(&self, feature: Feature) -> bool {
        !self.without.contains(&feature)
    }

    fn tools(&self, describe: impl Fn(Object, &Tool) -> Object) -> Option<String> {
        let named = |tool: &Tool| Object::default().set("name", tool.name).set("description", tool.description);
        let tools: Vec<_> = self.request.tools.iter().map(|tool| describe(named(tool), tool).to_string()).collect();
        (!tools.is_empty()).then(|| format!("[{}]", tools.join(",")))
    }

    /// Lists the conversation in order, for the formats in which a tool's result is an item of its own.
    fn history(&self, opening: Value, user: fn(String) -> Value, result: fn(&ToolCall, &str) -> Value) -> Vec<Value> {
        let turns = self.request.turns.iter().flat_map(|turn| {
            let message = (!turn.message.is_empty()).then(|| user(turn.message.clone()));
            chain!(message, turn.reply.items.iter().cloned(), turn.answered().map(|(call, text)| result(call, text)))
        });
        chain!([opening], turns, self.request.closing().map(user)).collect()
    }

    /// The tools stay listed on the last step, because earlier turns refer to them.
    fn forbids_calls(&self) -> bool {
        self.request.must_answer && !self.request.tools.is_empty()
    }
}

/// A part of a request that can be left out when a server rejects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Schema,
    Breakpoints,
    Caching,
    Thinking,
    EncryptedReasoning,
    Store,
    /// Without this, Chat Completions gets the token limit under its newer name, `max_completion_tokens`.
    MaxTokens,
    Tools,
}

impl Feature {
    /// Says what a user loses without the feature, if anything.
    pub fn loss(self) -> Option<&'static str> {
        Some(match self {
            Self::Schema => "the server refused the answer's schema, so only vaudit checked the answers' form",
            Self::Breakpoints => "the server refused cache breakpoints, so it chose by itself what to cache",
            Self::Caching => "the server refused the fields for caching, so prompts may have cost more",
            Self::Thinking => "the server refused adaptive thinking, so the effort was sent without it",
            Self::EncryptedReasoning => "the server refused encrypted reasoning, so none was kept between steps",
            Self::Store => "the server refused `store: false`, so it may keep the prompts",
            Self::MaxTokens => return None,
            Self::Tools => "the server refused native tool calls, so tools were called in plain text",
        })
    }
}

/// Features are dropped in this order. Each comes with the words by which a server's error may name it.
pub const FEATURES: &[(Feature, &[&str])] = &[
    (Feature::Schema, &["schema", "format", "output_config", "structured output", "mime"]),
    (Feature::Breakpoints, &["breakpoint"]),
    (Feature::Thinking, &["thinking"]),
    (Feature::Caching, &["prompt_cache_key", "cache_control"]),
    (Feature::EncryptedReasoning, &["encrypted"]),
    (Feature::Store, &["store"]),
    (Feature::MaxTokens, &["max_completion_tokens"]),
    (Feature::Tools, &["tool", "function"]),
];

/// A JSON object as text. A `Value` would sort the keys of the schemas inside it.
#[derive(Default)]
pub struct Object(Vec<String>);

impl Object {
    /// Adds a field, unless its value is null.
    fn set(self, key: &str, value: impl Into<Value>) -> Self {
        self.embed(key, Some(value.into()).filter(|value| !value.is_null()))
    }

    fn embed(mut self, key: &str, json: Option<impl fmt::Display>) -> Self {
        self.0.extend(json.map(|json| format!("\"{key}\":{json}")));
        self
    }

    fn unless_empty(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", self.0.join(","))
    }
}

/// Reads the usage in both of OpenAI's formats, which differ only in their words for input and output.
fn openai_usage(usage: &Value, input: &str, output: &str) -> Usage {
    let details = &usage[format!("{input}_details")];
    let (cached, cache_written) = (count(&details["cached_tokens"]), count(&details["cache_write_tokens"]));
    Usage { input: count(&usage[input]), cached, cache_written, output: count(&usage[output]) }
}

fn of_type<'a>(list: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).iter().filter(move |item| item["type"] == kind)
}

/// Returns the text of the parts of one type.
fn text_of(parts: &Value, kind: &str) -> String {
    of_type(parts, kind).filter_map(|part| part["text"].as_str()).collect()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn refused(said: &Value) -> LlmError {
    LlmError::BadReply(format!("the model refused: {}", text::brief(said.as_str().unwrap_or("it gave no reason"))))
}

fn cut_off() -> LlmError {
    LlmError::BadReply("the answer was cut off; raise --judge-max-tokens or lower --judge-effort".into())
}

fn stopped(reason: &Value) -> LlmError {
    LlmError::BadReply(format!("the model gave no whole answer (it stopped with {})", text::brief(&reason.to_string())))
}
