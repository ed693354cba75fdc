//! Serves scripted answers in each provider's format.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Responses,
    Chat,
    Messages,
    Interactions,
}

#[derive(Clone, Copy, Debug)]
pub struct Provider {
    pub spec: &'static str,
    pub format: Format,
    /// The variable that names its server, or none for `--judge-url`.
    pub base: Option<&'static str>,
    pub key: &'static str,
}

pub const PROVIDERS: [Provider; 5] = [
    Provider { spec: "openai/m", format: Format::Responses, base: Some("OPENAI_BASE_URL"), key: "OPENAI_API_KEY" },
    Provider { spec: "openai/m", format: Format::Chat, base: None, key: "OPENAI_API_KEY" },
    Provider {
        spec: "anthropic/m",
        format: Format::Messages,
        base: Some("ANTHROPIC_BASE_URL"),
        key: "ANTHROPIC_API_KEY",
    },
    Provider {
        spec: "gemini/m",
        format: Format::Interactions,
        base: Some("GOOGLE_GEMINI_BASE_URL"),
        key: "GEMINI_API_KEY",
    },
    Provider { spec: "ollama/m", format: Format::Chat, base: Some("OLLAMA_HOST"), key: "OLLAMA_API_KEY" },
];

impl Provider {
    pub fn connect(&self, mock: &Mock) -> Box<dyn Llm> {
        self.connect_with(mock, Connection::default())
    }

    pub fn connect_with(&self, mock: &Mock, mut connection: Connection) -> Box<dyn Llm> {
        let url = format!("{}{}", mock.url, if self.spec.starts_with("openai") { "/v1" } else { "" });
        match self.base {
            Some(name) => drop(connection.variables.insert(name.into(), url)),
            None => connection.settings.url = Some(url),
        }
        connection.variables.insert(self.key.into(), KEY.into());
        connect(&self.spec.parse().unwrap(), &connection).unwrap()
    }
}

impl Format {
    pub fn says(self, text: &str) -> Value {
        self.reply(match self {
            Self::Responses => json!([{"type": "message", "content": [{"type": "output_text", "text": text}]}]),
            Self::Chat => json!([{"role": "assistant", "content": text, "refusal": null}]),
            Self::Messages => json!([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]),
            Self::Interactions => json!([{"type": "model_output", "content": [{"type": "text", "text": text}]}]),
        })
    }

    /// Returns signed reasoning, and then the calls `a` and `b`, which read files of those names.
    pub fn call_items(self) -> Value {
        let [a, b] = ["a", "b"].map(|id| {
            let (object, string) = (json!({"path": id}), json!({"path": id}).to_string());
            match self {
                Self::Responses => json!({"type": "function_call", "call_id": id, "name": "read", "arguments": string}),
                Self::Chat => json!({"id": id, "type": "function", "function": {"name": "read", "arguments": string}}),
                Self::Messages => json!({"type": "tool_use", "id": id, "name": "read", "input": object}),
                Self::Interactions => json!({"type": "function_call", "id": id, "name": "read", "arguments": object}),
            }
        });
        match self {
            Self::Responses => json!([{"type": "reasoning", "encrypted_content": "c2ln", "summary": []}, a, b]),
            Self::Chat => json!([{"role": "assistant", "content": null, "reasoning": "c2ln", "tool_calls": [a, b]}]),
            Self::Messages => json!([{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}, a, b]),
            Self::Interactions => json!([{"type": "thought", "signature": "c2ln"}, a, b]),
        }
    }

    pub fn calls(self) -> Value {
        let reason = match self {
            Self::Responses => "completed",
            Self::Chat => "tool_calls",
            Self::Messages => "tool_use",
            Self::Interactions => "requires_action",
        };
        self.stopped(self.reply(self.call_items()), reason)
    }

    pub fn stopped(self, mut reply: Value, reason: &str) -> Value {
        let pointer = match self {
            Self::Responses | Self::Interactions => "/status",
            Self::Chat => "/choices/0/finish_reason",
            Self::Messages => "/stop_reason",
        };
        *reply.pointer_mut(pointer).unwrap() = reason.into();
        reply
    }

    pub fn reply(self, items: Value) -> Value {
        match self {
            Self::Responses => json!({"status": "completed", "error": null, "output": items, "usage":
                {"input_tokens": 3000, "input_tokens_details": {"cached_tokens": 2900}, "output_tokens": 50}}),
            Self::Chat => json!({"choices": [{"finish_reason": "stop", "message": items[0]}], "usage":
                {"prompt_tokens": 3000, "prompt_tokens_details": {"cached_tokens": 2900}, "completion_tokens": 50}}),
            Self::Messages => json!({"stop_reason": "end_turn", "content": items, "usage":
                {"input_tokens": 100, "cache_read_input_tokens": 2900, "output_tokens": 50}}),
            Self::Interactions => json!({"status": "completed", "steps": items, "usage": {"total_input_tokens": 3000,
                "total_cached_tokens": 2900, "total_output_tokens": 20, "total_thought_tokens": 30}}),
        }
    }
}

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: String,
}

impl Answer {
    /// It asks for no wait, to keep retries quick.
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: vec![("retry-after-ms", "0")], body: body.to_string() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({"error": {"message": message}}))
    }
}

impl From<Value> for Answer {
    fn from(body: Value) -> Self {
        Self::new(200, body)
    }
}

#[derive(Clone)]
pub struct Seen {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub text: String,
    pub json: Value,
}

pub struct Mock {
    pub url: String,
    server: Arc<tiny_http::Server>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    /// Gives the answers in order, and the last one from then on.
    pub fn new<const N: usize>(answers: [Answer; N]) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let mock = Self { url: format!("http://{}", server.server_addr()), server, seen: Arc::default() };
        let (server, seen) = (Arc::clone(&mock.server), Arc::clone(&mock.seen));
        std::thread::spawn(move || {
            for (index, mut request) in server.incoming_requests().enumerate() {
                let text = std::io::read_to_string(request.as_reader()).unwrap();
                let headers = request.headers().iter();
                let headers = headers.map(|h| (h.field.to_string().to_lowercase(), h.value.to_string())).collect();
                let json = serde_json::from_str(&text).unwrap();
                seen.lock().push(Seen { path: request.url().into(), headers, text, json });

                let answer = &answers[index.min(N - 1)];
                let mut response = tiny_http::Response::from_string(&answer.body).with_status_code(answer.status);
                for &(name, value) in &answer.headers {
                    response.add_header(tiny_http::Header::from_bytes(name, value).unwrap());
                }
                request.respond(response).unwrap();
            }
        });
        mock
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
