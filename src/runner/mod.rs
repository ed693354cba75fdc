//! Where sandboxes and the store meet, so that no finished work is done twice.

mod controls;
pub mod harness;
mod sandboxes;
mod scripts;
mod slots;
mod task_runner;

use std::sync::OnceLock;

use crate::llm::LlmError;
use crate::model::{Excluded, Exclusion, Task};
use crate::store::{Store, StoreError};
use crate::util::cancel::{Cancel, Cancelled};
pub use sandboxes::SandboxSet;
pub use scripts::{ScriptJob, ScriptOutput, Solution};
pub use slots::Slots;
pub use task_runner::TaskRunner;

/// How long work tells the command line what is going on.
pub trait Observer: Sync {
    fn note(&self, message: &str);

    /// This many more steps lie ahead, or fewer than was thought.
    fn expect(&self, steps: isize);

    /// So many steps are done. `computed` is [`Store::computed`], which tells real work from stored.
    fn advance(&self, steps: usize, computed: usize);
}

/// What every job needs.
pub struct RunContext<'a> {
    pub store: &'a Store,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
    pub slots: Slots,
    /// Run again the references that have failed twice.
    pub retry_broken: bool,
    /// The fault that made going on pointless.
    pub fatal: OnceLock<String>,
}

impl RunContext<'_> {
    pub fn advance(&self, steps: usize) {
        self.observer.advance(steps, self.store.computed());
    }

    /// Does work in a sandbox once there is room. It gets a second chance, since most faults pass.
    fn in_slot<T>(&self, task: &Task, work: impl Fn() -> anyhow::Result<T>) -> anyhow::Result<T> {
        let _slot = self.slots.take(task);
        work().or_else(|_| {
            self.cancel.check()?;
            work()
        })
    }

    /// The one place where a fault becomes an exclusion, so that none can become a result.
    pub fn exclude(&self, subject: &str, error: &anyhow::Error) -> Excluded {
        if error.is::<Cancelled>() {
            return Exclusion::Pending.because("the work stopped before it got here");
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
            None | Some(LlmError::Unavailable { .. } | LlmError::Rejected(_)) => Exclusion::Pending.because(message),
            Some(_) => Exclusion::JudgeError.because(message),
        }
    }
}
