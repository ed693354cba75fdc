//! Asking a model: one conversation type for all providers, and the retries that they share.

mod command;
mod connect;
mod conversation;
mod failure;
mod http;
mod plain;
mod prices;
mod server;
#[cfg(test)]
mod tests;
mod throttle;
mod truncation;
mod wire;

use std::time::Duration;

use anyhow::Result;

use crate::model::Usage;
use crate::util::cancel::Cancel;
pub use connect::{Connection, connect};
pub use conversation::{Reply, Request, Tool, ToolCall, Turn};
pub use plain::{objects, squeeze, without_thoughts};
pub use prices::Prices;

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub trait Llm: Send + Sync {
    /// Everything besides the request that could change an answer. It holds no key.
    fn identity(&self) -> String;

    /// How often a call is tried before the model counts as unavailable.
    fn attempts(&self) -> u32;

    /// One try.
    fn call(&self, request: &Request, spent: &mut Usage, cancel: &Cancel) -> Result<Reply>;

    /// Calls the model, waiting longer after each passing failure. Errors are [`LlmError`]s, or
    /// `Cancelled`. All that was billed is added to `spent`, even when the reply is of no use.
    fn ask(&self, request: &Request, spent: &mut Usage, cancel: &Cancel) -> Result<Reply> {
        for retry in 1..self.attempts() {
            let result = self.call(request, spent, cancel);
            let Some(LlmError::Unavailable { wait, is_rate_limit, .. }) =
                result.as_ref().err().and_then(|error| error.downcast_ref())
            else {
                return result;
            };
            // Jitter keeps parallel calls from coming back in step.
            // Rate limits are set by the minute, so those waits must add up to one.
            let growth = if *is_rate_limit { 2.0 * 4_f64.powi(retry as i32 - 1) } else { 2_f64.powi(retry as i32 - 1) };
            let back_off = FIRST_WAIT.mul_f64(growth * (0.75 + fastrand::f64() / 2.0));
            cancel.sleep(wait.unwrap_or(back_off).min(LONGEST_WAIT))?;
        }
        self.call(request, spent, cancel)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum LlmError {
    /// Waiting may help.
    #[error("{message}")]
    Unavailable { message: String, wait: Option<Duration>, is_rate_limit: bool },
    /// No request can succeed: a wrong key, model or command, or no credit.
    #[error("{0}")]
    Rejected(String),
    /// The prompt does not fit the model. A shorter one may.
    #[error("{0}")]
    Overflow(String),
    /// This request cannot succeed, for another reason than its length.
    #[error("{0}")]
    Unanswerable(String),
    /// A refusal, or an answer that is cut off or unreadable. Asking again may help.
    #[error("{0}")]
    BadReply(String),
}

impl LlmError {
    /// Tells whether the model was reached and has no answer to this request, as opposed to being out of reach.
    pub fn is_no_answer(&self) -> bool {
        !matches!(self, Self::Unavailable { .. } | Self::Rejected(_))
    }

    fn unavailable(message: String) -> Self {
        Self::Unavailable { message, wait: None, is_rate_limit: false }
    }
}
