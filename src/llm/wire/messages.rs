//! Speaks Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Feature, Object, Wire, WireRequest, count, cut_off, of_type, refused, stopped, stream, text_of};
use crate::llm::{LlmError, Reply, ToolCall};
use crate::model::Usage;
use crate::util::json::items;

/// The API requires a token limit. Anthropic advises the larger one from high effort up.
const DEFAULT_CAP: u32 = 20_000;
const HIGH_EFFORT_CAP: u32 = 64_000;
/// A reply that may be longer than this must be streamed, or an idle connection is dropped before it ends.
const LARGEST_UNSTREAMED_CAP: u32 = 21_333;
const NO_ROOM: &str = "the prompt left no room for an answer; choose a model with a longer context";

pub struct Messages;

impl Wire for Messages {
    fn body(&self, call: &WireRequest) -> Object {
        let format =
            call.schema.map(|schema| Object::default().set("type", "json_schema").embed("schema", Some(schema)));
        let effort = call.model.effort.as_deref();
        let output = Object::default().embed("format", format).set("effort", effort);
        let usual_cap = if matches!(effort, Some("high" | "xhigh" | "max")) { HIGH_EFFORT_CAP } else { DEFAULT_CAP };
        let cap = call.model.cap.unwrap_or(usual_cap);
        Object::default()
            .set("model", call.model.name.as_str())
            .set("max_tokens", cap)
            .set("stream", (cap > LARGEST_UNSTREAMED_CAP).then_some(true))
            // Some models do not think at any effort unless they are told to.
            .set("thinking", (effort.is_some() && call.has(Feature::Thinking)).then(|| json!({"type": "adaptive"})))
            .set("system", call.request.instructions.as_str())
            .set("messages", messages(call))
            .embed("output_config", output.unless_empty())
            .embed("tools", call.tools(|named, tool| named.embed("input_schema", Some(tool.parameters))))
            .set("tool_choice", call.forbids_calls().then(|| json!({"type": "none"})))
    }

    fn parse(&self, body: &str) -> Value {
        serde_json::from_str(body).ok().or_else(|| stream::message(body)).unwrap_or_default()
    }

    fn usage(&self, json: &Value) -> Usage {
        let usage = &json["usage"];
        let cached = count(&usage["cache_read_input_tokens"]);
        let cache_written = count(&usage["cache_creation_input_tokens"]);
        let input = count(&usage["input_tokens"]).saturating_add(cached).saturating_add(cache_written);
        Usage { input, cached, cache_written, output: count(&usage["output_tokens"]) }
    }

    fn reply(&self, json: &Value, _cap: Option<u32>) -> Result<Reply, LlmError> {
        let call = |block: &Value| ToolCall::new(&block["id"], &block["name"], &block["input"]);
        let calls = of_type(&json["content"], "tool_use").map(call).collect();
        let (text, items) = (text_of(&json["content"], "text"), items(&json["content"]).to_vec());
        match json["stop_reason"].as_str() {
            Some("end_turn" | "tool_use") => Ok(Reply { text, calls, items, ..Reply::default() }),
            Some("max_tokens") => Err(cut_off()),
            Some("refusal") => Err(refused(&json["stop_details"]["explanation"])),
            Some("model_context_window_exceeded") => Err(LlmError::Overflow(NO_ROOM.into())),
            _ => Err(stopped(&json["stop_reason"])),
        }
    }
}

fn messages(call: &WireRequest) -> Vec<Value> {
    let request = call.request;
    let text = |text: &str| (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
    let cache_up_to = |block: Option<&mut Value>| {
        if let Some(block) = block.filter(|_| call.has(Feature::Caching)) {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
    };

    let (mut blocks, mut messages) = (Vec::new(), Vec::new());
    for (block, is_cached) in request.opening_blocks() {
        blocks.extend(text(&block));
        cache_up_to(blocks.last_mut().filter(|_| is_cached));
    }
    for turn in &request.turns {
        blocks.extend(text(&turn.message));
        messages.push(json!({"role": "user", "content": blocks}));
        messages.push(json!({"role": "assistant", "content": turn.reply.items}));
        let result = |id: &str, text: &str| json!({"type": "tool_result", "tool_use_id": id, "content": text});
        blocks = turn.answered().map(|(call, text)| result(&call.id, text)).collect();
    }
    blocks.extend(request.closing().as_deref().and_then(text));
    // Writing to the cache costs extra, which pays only if another step may follow.
    cache_up_to(blocks.last_mut().filter(|_| request.may_call()));
    messages.push(json!({"role": "user", "content": blocks}));
    messages
}
