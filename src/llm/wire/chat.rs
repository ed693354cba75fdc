//! OpenAI's Chat Completions, which nearly every other server speaks too.

use serde_json::{Value, json};

use super::{
    Feature, Model, Object, Wire, WireRequest, cut_off, history, list, openai_usage, refused, stopped, text_of,
};
use crate::llm::{LlmError, Reply, Request, ToolCall};
use crate::model::Usage;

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
        // Ollama silently ignores the newer name, while OpenAI rejects the older one with an error.
        let cap = if call.has(Feature::MaxTokens) { "max_tokens" } else { "max_completion_tokens" };
        Object::default()
            .set("model", call.model.name.as_str())
            .set("messages", messages(call.request))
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

    fn reply(&self, json: &Value, _: &Model) -> Result<Reply, LlmError> {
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
        Ok(Reply {
            text: message["content"].as_str().map_or_else(|| text_of(&message["content"], "text"), str::to_owned),
            calls: list(&message["tool_calls"]).iter().map(call).collect(),
            items: vec![message.clone()],
            ..Reply::default()
        })
    }
}

fn messages(request: &Request) -> Vec<Value> {
    let history = history(
        request,
        |text| json!({"role": "user", "content": text}),
        |(call, result)| json!({"role": "tool", "tool_call_id": call.id, "content": result}),
    );
    [vec![json!({"role": "system", "content": request.instructions})], history].concat()
}
