//! A whole audit: plan it, run controls, verifiers and the judge, and record what they said.

mod case;
mod controls;
mod dispatch;
mod plan;
mod preflight;
mod station;

use std::sync::OnceLock;

use anyhow::Result;

use crate::cancel::{Cancel, Cancelled};
use crate::config::{Escalate, Settings};
use crate::judge::Judge;
use crate::llm::LlmError;
use crate::model::{Audit, Exclusion, Gap, Method};
use crate::store::{Store, StoreError};
pub use plan::Plan;
pub use preflight::{Preflight, Probe};

/// How the audit tells the command line what is going on.
pub trait Observer: Sync {
    fn note(&self, message: &str);

    /// One task's controls or one trial is done; `worked` is false if it all came from the store.
    fn advance(&self, worked: bool);
}

/// What every job needs.
pub struct Auditor<'a> {
    pub settings: &'a Settings,
    pub judge: &'a Judge,
    pub store: &'a Store,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
    /// Run again the references that have failed twice.
    pub retry_broken: bool,
    /// The fault that made going on pointless.
    pub fatal: OnceLock<String>,
}

impl Auditor<'_> {
    /// After a cancel, what the store holds is still gathered, and the rest is pending.
    pub fn run(&self, plan: &Plan) -> Result<Audit> {
        let benchmarks = dispatch::run(self, plan)?;
        let (settings, prompts) = (self.settings, self.judge.prompts());
        let method = Method {
            version: env!("CARGO_PKG_VERSION").into(),
            date: jiff::Timestamp::now().strftime("%F").to_string(),
            judge: settings.judge.spec.to_string(),
            judge_note: settings.judge.note.clone(),
            informed_on_disagreement_only: prompts.is_some() && settings.judge.escalate == Escalate::Disagreements,
            prompts,
            repeats: settings.repeats,
            interval: settings.interval,
            judge_error: settings.judge.assumed_error,
        };
        Ok(Audit { method, benchmarks })
    }

    /// The one place where a fault becomes an exclusion, so that none can become a result.
    fn exclude(&self, subject: &str, error: &anyhow::Error) -> Gap {
        if error.is::<Cancelled>() {
            return Exclusion::Pending.because("the audit stopped before it got here");
        }
        let message = format!("{error:#}");
        let unrecorded = self.store.record_fault(subject, &message).err();
        let is_fatal = error.is::<StoreError>() || matches!(error.downcast_ref(), Some(LlmError::Rejected(_)));
        match unrecorded.map(|error| error.to_string()).or(is_fatal.then(|| message.clone())) {
            Some(fatal) => {
                self.fatal.get_or_init(|| fatal);
                self.cancel.cancel();
            }
            None if error.is::<LlmError>() => self.observer.note(&message),
            None => self.observer.note(&format!("{subject}: {message}")),
        }
        match error.downcast_ref() {
            Some(LlmError::BadReply(_) | LlmError::Unanswerable(_)) => Exclusion::JudgeError.because(message),
            _ => Exclusion::Pending.because(message),
        }
    }
}
