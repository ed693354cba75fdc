//! Holds what all the work of one command shares.

use std::sync::OnceLock;
use std::time::Duration;

use tracing::{info, warn};

use super::Slots;
use crate::error::{Error, ErrorKind};
use crate::llm::LlmError;
use crate::model::{Excluded, Exclusion, Task};
use crate::store::Store;
use crate::util::cancel::Cancel;
use crate::util::retry;

/// Receives the scheduler's progress. The unit type ignores it.
pub trait Progress: Send + Sync {
    /// This many more steps lie ahead than was thought, or this many fewer.
    fn expect(&self, _steps: isize) {}

    /// Work has started on a task's candidate, or on its preparation.
    fn start(&self, _task: &str, _work: &str) {}

    /// So many steps are done. `computed` is [`Store::computed`], which tells real work from stored results.
    fn advance(&self, _steps: usize, _computed: usize) {}
}

impl Progress for () {}

pub struct RunContext<'a> {
    pub store: &'a Store,
    pub progress: &'a dyn Progress,
    pub cancel: &'a Cancel,
    pub slots: Slots,
    /// The fault that made it pointless to go on.
    pub fatal: OnceLock<Error>,
}

impl<'a> RunContext<'a> {
    pub fn new(store: &'a Store, cancel: &'a Cancel, slots: Slots) -> Self {
        Self { store, progress: &(), cancel, slots, fatal: OnceLock::new() }
    }

    /// Does work in a sandbox once the machine has room for it. It is tried twice, since most faults pass.
    pub(super) fn in_slot<T>(&self, task: &Task, work: impl Fn() -> anyhow::Result<T>) -> anyhow::Result<T> {
        let _slot = self.slots.take(task);
        retry::run("The sandbox failed", self.cancel, work, |_, failures| (failures < 2).then_some(Duration::ZERO))
    }

    /// Turns a fault of ours, of a sandbox or of a judge into an exclusion, so that it never becomes a result.
    pub fn exclude(&self, error: impl Into<Error>) -> Excluded {
        let error: Error = error.into();
        let (message, of_model) = (error.to_string(), error.cause.downcast_ref().map(LlmError::is_no_answer));
        match error.kind() {
            ErrorKind::Interrupted => return Exclusion::Pending.because("the work stopped before it got here"),
            ErrorKind::Store | ErrorKind::Judge => {
                self.fatal.get_or_init(|| error);
                self.cancel.cancel();
            }
            // An outage of the judge hits many trials alike, and the terminal shows each note only once.
            _ if of_model.is_some() => info!("{message}"),
            _ => warn!("{message}"),
        }
        if of_model == Some(true) { Exclusion::JudgeError } else { Exclusion::Pending }.because(message)
    }
}
