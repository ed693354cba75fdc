//! OpenAI's Chat Completions, which most other servers speak too.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::http::Endpoint;
use super::{Llm, LlmError, Request};
use crate::cancel::Cancel;
use crate::text;

const OPENAI: &str = "https://api.openai.com/v1";

pub struct ChatCompletions {
    endpoint: Endpoint,
    model: String,
    is_openai: bool,
    takes_schema: AtomicBool,
}

impl ChatCompletions {
    pub fn new(model: &str, url: Option<&str>) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let (base, key) = (url.map(str::to_owned).or(variable("OPENAI_BASE_URL")), variable("OPENAI_API_KEY"));
        ensure!(
            base.is_some() || key.is_some(),
            "OPENAI_API_KEY is not set; export it, or name another server with --judge-url"
        );

        let mut headers = HeaderMap::new();
        if let Some(key) = key {
            let mut value = HeaderValue::from_str(&format!("Bearer {}", key.trim()))
                .context("OPENAI_API_KEY holds characters that no key has")?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        let endpoint = Endpoint::new(base.as_deref().unwrap_or(OPENAI), "chat/completions", headers)?;
        Ok(Self { endpoint, model: model.to_owned(), is_openai: url.is_none(), takes_schema: true.into() })
    }

    fn body<'a>(&'a self, request: &Request, with_schema: bool) -> Result<Body<'a>> {
        let format = format!(
            r#"{{"type": "json_schema", "json_schema": {{"name": "answer", "strict": true, "schema": {}}}}}"#,
            request.schema
        );
        Ok(Body {
            model: &self.model,
            messages: json!([{"role": "system", "content": request.instructions}, {"role": "user", "content": request.input}]),
            // Some compatible servers reject fields that they do not know.
            store: self.is_openai.then_some(false),
            response_format: with_schema.then(|| RawValue::from_string(format)).transpose()?,
        })
    }
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    store: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Box<RawValue>>,
}

impl Llm for ChatCompletions {
    fn identity(&self) -> String {
        format!("{} at {}", self.model, self.endpoint.address())
    }

    fn attempts(&self) -> u32 {
        5
    }

    fn call(&self, request: &Request, cancel: &Cancel) -> Result<String> {
        let with_schema = self.takes_schema.load(Ordering::Relaxed);
        match self.endpoint.post(&self.body(request, with_schema)?, cancel) {
            Err(error) if with_schema && rejects_schema(&error) => {
                self.takes_schema.store(false, Ordering::Relaxed);
                self.call(request, cancel)
            }
            reply => answer(&reply?),
        }
    }
}

fn rejects_schema(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(LlmError::Unanswerable(said)) if said.contains("response_format") || said.contains("json_schema"))
}

/// Only a normal stop yields an answer.
fn answer(reply: &Value) -> Result<String> {
    let choice = &reply["choices"][0];
    let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    bail!(match (refusal, choice["finish_reason"].as_str(), choice["message"]["content"].as_str()) {
        (Some(refusal), _, _) => LlmError::BadReply(format!("the model refused: {}", text::brief(refusal))),
        (_, None | Some("stop" | "eos" | "end_turn"), Some(content)) => return Ok(content.to_owned()),
        (_, Some(reason), _) =>
            LlmError::BadReply(format!("the model gave no whole answer (finish_reason {})", text::brief(reason))),
        // Gateways report an upstream failure with status 200.
        _ if reply.get("error").is_some() =>
            LlmError::unavailable(format!("the server reported {}", text::brief(&reply["error"].to_string()))),
        _ => LlmError::BadReply("the reply holds no message".into()),
    })
}
