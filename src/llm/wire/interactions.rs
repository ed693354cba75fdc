//! Speaks Gemini's Interactions API, and keeps no state on the server.

use serde_json::{Value, json};

use super::{Object, Wire, WireRequest, count, cut_off, of_type, stopped, text_of};
use crate::llm::{LlmError, Reply, ToolCall};
use crate::model::Usage;
use crate::util::json::items;

pub struct Interactions;

impl Wire for Interactions {
    fn body(&self, call: &WireRequest) -> Object {
        let generation = Object::default()
            .set("max_output_tokens", call.model.cap)
            .set("thinking_level", call.model.effort.as_deref())
            .set("tool_choice", call.forbids_calls().then_some("none"));
        let format = call.schema.map(|schema| {
            Object::default().set("type", "text").set("mime_type", "application/json").embed("schema", Some(schema))
        });
        let tools = call.tools(|named, tool| named.set("type", "function").embed("parameters", Some(tool.parameters)));
        let user = |text| json!({"type": "user_input", "content": [{"type": "text", "text": text}]});
        Object::default()
            .set("model", call.model.name.as_str())
            .set("system_instruction", call.request.instructions.as_str())
            .set("input", call.history(user(call.request.opening()), user, tool_result))
            .set("store", false)
            .set("continuation_token", call.continuation)
            .embed("generation_config", generation.unless_empty())
            .embed("response_format", format)
            .embed("tools", tools)
    }

    fn continuation(&self, json: &Value) -> Option<String> {
        json["continuation_token"].as_str().filter(|_| json["status"] == "requires_continuation").map(str::to_owned)
    }

    fn join(&self, start: Value, mut rest: Value) -> Value {
        // A continuation may repeat the input before its own steps.
        let later = items(&rest["steps"]).iter().skip_while(|step| step["type"] == "user_input");
        rest["steps"] = items(&start["steps"]).iter().chain(later).cloned().collect();
        rest
    }

    fn usage(&self, json: &Value) -> Usage {
        let usage = &json["usage"];
        Usage {
            input: count(&usage["total_input_tokens"]),
            cached: count(&usage["total_cached_tokens"]),
            cache_written: 0,
            output: count(&usage["total_output_tokens"]).saturating_add(count(&usage["total_thought_tokens"])),
        }
    }

    fn reply(&self, json: &Value, _cap: Option<u32>) -> Result<Reply, LlmError> {
        let steps = &json["steps"];
        let call = |step: &Value| ToolCall::new(&step["id"], &step["name"], &step["arguments"]);
        let calls = of_type(steps, "function_call").map(call).collect();
        let text = of_type(steps, "model_output").map(|step| text_of(&step["content"], "text")).collect();
        let items = items(steps).to_vec();
        match json["status"].as_str() {
            Some("completed" | "requires_action") => Ok(Reply { text, calls, items, ..Reply::default() }),
            Some("incomplete") => Err(cut_off()),
            _ => Err(stopped(&json["status"])),
        }
    }
}

fn tool_result(call: &ToolCall, text: &str) -> Value {
    json!({"type": "function_result", "call_id": call.id, "name": call.name, "result": text})
}
