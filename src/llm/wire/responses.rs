//! Speaks OpenAI's Responses API, and keeps no state on the server.

use serde_json::{Value, json};

use super::{Feature, Object, Wire, WireRequest, cut_off, of_type, openai_usage, refused, stopped, text_of};
use crate::llm::{LlmError, Reply, ToolCall};
use crate::model::{Digest, Usage};
use crate::util::json::items;

pub struct Responses;

impl Wire for Responses {
    fn body(&self, call: &WireRequest) -> Object {
        let request = call.request;
        let text = call.schema.map(|schema| {
            let format = Object::default().set("type", "json_schema").set("name", "answer").set("strict", true);
            Object::default().embed("format", Some(format.embed("schema", Some(schema))))
        });
        let tools = call.tools(|named, tool| {
            named.set("type", "function").set("strict", true).embed("parameters", Some(tool.parameters))
        });
        let resends_reasoning = tools.is_some() && call.has(Feature::EncryptedReasoning);
        let cache_key = format!("{:.32}", Digest::of_parts([&request.instructions, &request.shared]));
        let user = |text| json!({"role": "user", "content": text});
        Object::default()
            .set("model", call.model.name.as_str())
            .set("instructions", request.instructions.as_str())
            .set("input", call.history(opening(call), user, tool_result))
            .set("store", false)
            .set("prompt_cache_key", call.has(Feature::Caching).then_some(cache_key))
            .set("max_output_tokens", call.model.cap)
            .set("reasoning", call.model.effort.as_ref().map(|effort| json!({"effort": effort})))
            .set("include", resends_reasoning.then(|| json!(["reasoning.encrypted_content"])))
            .embed("text", text)
            .embed("tools", tools)
            .set("tool_choice", call.forbids_calls().then_some("none"))
    }

    fn usage(&self, json: &Value) -> Usage {
        openai_usage(&json["usage"], "input_tokens", "output_tokens")
    }

    fn reply(&self, json: &Value, cap: Option<u32>) -> Result<Reply, LlmError> {
        let messages = || of_type(&json["output"], "message");
        if let Some(part) = messages().flat_map(|message| of_type(&message["content"], "refusal")).next() {
            return Err(refused(&part["refusal"]));
        }
        let reason = &json["incomplete_details"]["reason"];
        // Ollama calls an answer complete even when the cap ended it.
        if reason == "max_output_tokens" || cap.is_some_and(|cap| self.usage(json).output >= cap.into()) {
            return Err(cut_off());
        }
        if json["status"] != "completed" {
            return Err(stopped(if reason.is_null() { &json["status"] } else { reason }));
        }
        let call = |item: &Value| ToolCall::new(&item["call_id"], &item["name"], &item["arguments"]);
        let calls = of_type(&json["output"], "function_call").map(call).collect();
        // Commentary is what the model says on its way, and may hold a draft of the answer.
        let answers = messages().filter(|message| message["phase"] != "commentary");
        let text = answers.map(|message| text_of(&message["content"], "output_text")).collect();
        Ok(Reply { text, calls, items: items(&json["output"]).to_vec(), ..Reply::default() })
    }
}

fn opening(call: &WireRequest) -> Value {
    let part = |(text, is_cached): (String, bool)| match is_cached {
        true => json!({"type": "input_text", "text": text, "prompt_cache_breakpoint": {"mode": "explicit"}}),
        false => json!({"type": "input_text", "text": text}),
    };
    let content = match call.has(Feature::Breakpoints) {
        true => call.request.opening_blocks().map(part).collect(),
        false => Value::from(call.request.opening()),
    };
    json!({"role": "user", "content": content})
}

fn tool_result(call: &ToolCall, text: &str) -> Value {
    json!({"type": "function_call_output", "call_id": call.id, "output": text})
}
