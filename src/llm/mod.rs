//! Asking a model: one file for each wire format, and the retries that they share.

mod chat;
mod command;
mod http;

use std::time::Duration;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::text::Secrets;
pub use chat::ChatCompletions;
pub use command::CommandLlm;

const CALL_TIMEOUT: Duration = Duration::from_secs(600);
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub trait Llm: Send + Sync {
    /// Everything besides the request that could change an answer. It holds no key.
    fn identity(&self) -> String;

    /// How often a call is tried before the model counts as unavailable.
    fn attempts(&self) -> u32;

    /// One try. Errors are [`LlmError`]s, or `Cancelled`.
    fn call(&self, request: &Request, cancel: &Cancel) -> Result<String>;
}

#[derive(Clone)]
pub struct Request {
    pub instructions: String,
    pub input: String,
    /// Of the reply, as JSON text. Models write keys in its order, so reasons can precede a verdict.
    pub schema: &'static str,
}

impl Request {
    /// The whole prompt, for a model that takes only one text.
    pub fn text(&self) -> String {
        format!("{}\n\n{}\n", self.instructions, self.input)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum LlmError {
    /// Waiting may help.
    #[error("{message}")]
    Unavailable { message: String, wait: Option<Duration> },
    /// No request can succeed: a wrong key, model or command.
    #[error("{0}")]
    Rejected(String),
    /// This request cannot succeed, as when it is too long.
    #[error("{0}")]
    Unanswerable(String),
    /// A refusal, or an answer that is cut off or unreadable. Asking again may help.
    #[error("{0}")]
    BadReply(String),
}

impl LlmError {
    fn unavailable(message: String) -> Self {
        Self::Unavailable { message, wait: None }
    }
}

/// Calls the model, waiting longer after each passing failure.
pub fn ask(llm: &dyn Llm, request: &Request, cancel: &Cancel) -> Result<String> {
    for retry in 1..llm.attempts() {
        let result = llm.call(request, cancel);
        let Some(LlmError::Unavailable { wait, .. }) = result.as_ref().err().and_then(|error| error.downcast_ref())
        else {
            return result;
        };
        // Jitter keeps parallel calls from coming back in step.
        let back_off = FIRST_WAIT.mul_f64(f64::from(1 << (retry - 1)) * (0.75 + fastrand::f64() / 2.0));
        cancel.sleep(wait.unwrap_or(back_off).min(LONGEST_WAIT))?;
    }
    llm.call(request, cancel)
}

/// Servers and commands repeat keys in their error messages.
fn host_secrets() -> Secrets {
    let is_secret =
        |name: &str| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.to_uppercase().contains(word));
    let variables = std::env::vars_os().filter(|(name, _)| is_secret(&name.to_string_lossy()));
    Secrets::new(variables.map(|(_, value)| value.to_string_lossy().trim().to_owned()))
}
