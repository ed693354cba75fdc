//! Defines the library's error type.

use crate::llm::LlmError;
use crate::sandbox::{BuildFails, NoSandbox, Unsupported};
use crate::store::StoreError;
use crate::util::cancel::Cancelled;

/// The result of the library's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done. Its message names the file, the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{cause:#}")]
pub struct Error {
    kind: ErrorKind,
    pub(crate) cause: anyhow::Error,
}

/// What an [`Error`] is about, and so what can be done about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a setting cannot be used, and must be corrected.
    Input,
    /// No sandbox is installed that could do the work.
    NoSandbox,
    /// A sandbox failed or did not answer. The same call may work later.
    Sandbox,
    /// The database in the output folder cannot be read or written.
    Store,
    /// The judge refuses every request, because of a wrong key or model, or a spent budget.
    Judge,
    /// The work was told to stop.
    Interrupted,
}

impl Error {
    /// Makes an error for your own [`Judge`](crate::Judge) or [`Check`](crate::Check) to return.
    pub fn new(message: impl ToString) -> Self {
        Self { kind: ErrorKind::Input, cause: anyhow::Error::msg(message.to_string()) }
    }

    /// Tells what the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Converts an error from work in a sandbox, where a cause of no known type is the sandbox's fault.
    pub(crate) fn in_sandbox(cause: anyhow::Error) -> Self {
        Self::classify(cause, ErrorKind::Sandbox)
    }

    fn classify(cause: anyhow::Error, otherwise: ErrorKind) -> Self {
        cause.downcast().unwrap_or_else(|cause| {
            let kind = match cause.downcast_ref() {
                Some(NoSandbox { down: true, .. }) => ErrorKind::Sandbox,
                Some(_) => ErrorKind::NoSandbox,
                None if cause.is::<Unsupported>() || cause.is::<BuildFails>() => ErrorKind::Input,
                None if cause.is::<StoreError>() => ErrorKind::Store,
                None if matches!(cause.downcast_ref(), Some(LlmError::Rejected(_))) => ErrorKind::Judge,
                None if cause.is::<Cancelled>() => ErrorKind::Interrupted,
                None => otherwise,
            };
            Self { kind, cause }
        })
    }
}

#[doc(hidden)]
impl From<anyhow::Error> for Error {
    fn from(cause: anyhow::Error) -> Self {
        Self::classify(cause, ErrorKind::Input)
    }
}
