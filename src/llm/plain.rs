//! Writes and reads tool calls as plain text, for a model that cannot call tools itself.

use std::borrow::Cow;

use serde_json::{Deserializer, Value, json};

use super::conversation::paragraphs;
use super::{Reply, Request, Tool, ToolCall, Turn};
use crate::util::json::items;
use crate::util::text::{fenced, pattern};

const TOOLS: &str = include_str!("prompts/tools.md");
/// Looking for an object at every brace is quadratic in the worst case.
const MAX_BRACES: usize = 2000;

/// Turns the conversation into a single question, with the tools and turns written out.
pub fn flatten(request: &Request) -> Request {
    let protocol = if request.tools.is_empty() { "" } else { TOOLS.trim() };
    let tools = request.tools.iter().map(|Tool { name, description, parameters }| {
        format!("### {name}\n{description}\nArguments: {}", parameters.trim())
    });
    let turns = paragraphs(request.turns.iter().map(transcript));
    Request {
        instructions: paragraphs([&request.instructions, protocol, &paragraphs(tools)]),
        shared: request.shared.clone(),
        subject: request.subject.clone(),
        input: paragraphs([&request.input, &turns, &request.closing().unwrap_or_default()]),
        schema: request.schema,
        ..Request::default()
    }
}

fn transcript(turn: &Turn) -> String {
    let calls = turn.reply.calls.iter().map(|call| json!({"name": call.name, "arguments": call.arguments}));
    let calls = (calls.len() > 0).then(|| json!({"tool_calls": Value::from_iter(calls)}).to_string());
    let reply = paragraphs([turn.reply.text.trim(), &calls.unwrap_or_default()]);
    let results = turn.answered().map(|(_, result)| fenced("result", result));
    let results = results.zip(1..).map(|(result, number)| format!("The result of call {number}:\n\n{result}"));
    paragraphs([&turn.message, "You replied:", &fenced("reply", &reply), &paragraphs(results)])
}

/// Finds the calls in a reply to the flattened `request`. A reply that is a single object counts
/// as it is. Among other text, the last object that is not quoted from the material decides.
pub fn read(request: &Request, reply: Reply) -> Reply {
    let answer = without_thoughts(&reply.text);
    let text = answer.trim();
    let material = squeeze(&request.material());
    let own = objects(text).filter(|(source, _)| *source == text || !material.contains(&squeeze(source))).last();
    let (source, object) = own.filter(|_| request.may_call()).unwrap_or_default();
    let calls = items(&object["tool_calls"]).iter().zip(1..).map(|(call, number)| {
        let id = format!("call_{}_{number}", request.turns.len() + 1);
        ToolCall::new(&id.into(), &call["name"], &call["arguments"])
    });
    let calls: Vec<_> = calls.collect();
    let text = if calls.is_empty() { reply.text.clone() } else { text.replace(source, "") };
    Reply { text, calls, usage: reply.usage, items: Vec::new() }
}

/// Drops white space and the signs that start a patch's lines, because a quotation may change both.
pub fn squeeze(text: &str) -> String {
    text.lines().flat_map(|line| line.trim_start_matches(['+', '-']).split_whitespace()).collect()
}

/// Local models put their reasoning beside their answer. Reasoning that is never closed runs to the end of the reply.
/// A tag counts only at the start of a line, which no text inside a JSON string is.
pub fn without_thoughts(reply: &str) -> Cow<'_, str> {
    pattern!(r"(?ms)^(\s*<think(ing)?>.*?(</think(ing)?>|\z))+").replace_all(reply, "")
}

/// Finds the outermost JSON objects in `text`, each with its source.
pub fn objects(text: &str) -> impl Iterator<Item = (&str, Value)> {
    let mut end = 0;
    text.match_indices('{').take(MAX_BRACES).filter_map(move |(start, _)| {
        let mut stream = Deserializer::from_str(text.get(start..).filter(|_| start >= end)?).into_iter();
        let object = stream.next()?.ok()?;
        end = start + stream.byte_offset();
        Some((&text[start..end], object))
    })
}
