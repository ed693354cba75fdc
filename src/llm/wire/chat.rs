//! Speaks OpenAI's Chat Completions API, which nearly every other server speaks too.

use serde_json::{Value, json};

use super::{Feature, Object, Wire, WireRequest, cut_off, openai_usage, refused, stopped, text_of};
use crate::llm::{LlmError, Reply, ToolCall};
use crate::model::Usage;
use crate::util::json::items;

pub struct ChatCompletions;

impl Wire for ChatCompletions {
    fn body(&self, call: &WireRequest) -> Object {
        let format = call.schema.map(|schema| {
            let schema = Object::default().set("name", "answer").set("strict", true).embed("schema", Some(schema));
            Object::default().set("type", "json_schema").embed("json_schema", Some(schema))
        });
        let tools = call.tools(|named, tool| {
            let function = named.embed("parameters", Some(tool.parameters));
            Object::default().set("type", "function").embed("function", Some(function))
        });
        let user = |text| json!({"role": "user", "content": text});
        let result = |call: &ToolCall, text: &str| json!({"role": "tool", "tool_call_id": call.id, "content": text});
        let system = json!({"role": "system", "content": call.request.instructions});
        // Ollama silently ignores the newer name, while OpenAI rejects the older one with an error.
        let cap = if call.has(Feature::MaxTokens) { "max_tokens" } else { "max_completion_tokens" };
        Object::default()
            .set("model", call.model.name.as_str())
            .set("messages", [vec![system], call.history(user(call.request.opening()), user, result)].concat())
            .set("store", call.has(Feature::Store).then_some(false))
            .set(cap, call.model.cap)
            .set("reasoning_effort", call.model.effort.as_deref())
            .embed("response_format", format)
            .embed("tools", tools)
            .set("tool_choice", call.forbids_calls().then_some("none"))
    }

    fn usage(&self, json: &Value) -> Usage {
        openai_usage(&json["usage"], "prompt_tokens", "completion_tokens")
    }

    fn reply(&self, json: &Value, _cap: Option<u32>) -> Result<Reply, LlmError> {
        let (message, reason) = (&json["choices"][0]["message"], &json["choices"][0]["finish_reason"]);
        if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) {
            return Err(refused(&message["refusal"]));
        }
        match reason.as_str() {
            None | Some("stop" | "eos" | "end_turn" | "tool_calls") => {}
            Some("length") => return Err(cut_off()),
            Some(_) => return Err(stopped(reason)),
        }
        let call = |call: &Value| ToolCall::new(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
        let calls = items(&message["tool_calls"]).iter().map(call).collect();
        let text = message["content"].as_str().map_or_else(|| text_of(&message["content"], "text"), str::to_owned);
        Ok(Reply { text, calls, items: vec![message.clone()], ..Reply::default() })
    }
}
