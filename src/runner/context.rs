//! Holds what all the work of one command shares.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use tracing::{info, warn};

use super::Slots;
use super::series::Sharing;
use crate::error::{Error, ErrorKind};
use crate::llm::LlmError;
use crate::model::{Excluded, Exclusion, Task};
use crate::sandbox::{BuildFails, Unsupported};
use crate::store::{Key, Store};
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

/// Marks a fault that resuming has not cured, and that is no outage.
#[derive(Debug, thiserror::Error)]
#[error("it failed again on resuming")]
pub struct Recurring;

pub struct RunContext<'a> {
    pub store: &'a Store,
    pub progress: &'a dyn Progress,
    pub cancel: &'a Cancel,
    pub slots: Slots,
    /// The fault that made it pointless to go on.
    pub fatal: OnceLock<Error>,
    /// This tells the command from those that worked in its folder before.
    pub id: u32,
}

impl<'a> RunContext<'a> {
    pub fn new(store: &'a Store, cancel: &'a Cancel, slots: Slots) -> Self {
        Self { store, progress: &(), cancel, slots, fatal: OnceLock::new(), id: fastrand::u32(..) }
    }

    /// Does work in a sandbox once the machine has room for it, and tells whether it shared the machine. It is tried
    /// twice, since most faults pass. The second try is alone, since another sandbox may have caused the fault.
    pub(super) fn in_slot<T>(
        &self,
        task: &Task,
        mut sharing: Sharing,
        work: impl Fn() -> anyhow::Result<T>,
    ) -> anyhow::Result<(T, bool)> {
        let attempt = || {
            let slot = self.slots.take(task, std::mem::replace(&mut sharing, Sharing::Alone));
            Ok((work()?, slot.was_shared()))
        };
        let next_wait =
            |error: &anyhow::Error, failures| (failures < 2 && !error.is::<Unsupported>()).then_some(Duration::ZERO);
        retry::run("The sandbox failed", self.cancel, attempt, next_wait)
    }

    /// Remembers how long a task's reference took. That still tells much after the task has changed, so only its id counts.
    pub(super) fn note_time(&self, task: &Task, seconds: f64) -> anyhow::Result<()> {
        self.store.put(&Key::new("seconds", &[&task.id]), &seconds)
    }

    pub(super) fn measured_time(&self, task: &Task) -> Option<Duration> {
        Duration::try_from_secs_f64(self.store.get(&Key::new("seconds", &[&task.id])).ok()??).ok()
    }

    /// Remembers under `key` that some work failed. If it failed in an earlier command too, the error is marked as
    /// [`Recurring`], provided that `is_up` finds no outage. An outage stays pending however long it lasts.
    pub fn note_failure(&self, key: &Key, error: anyhow::Error, is_up: impl FnOnce() -> bool) -> anyhow::Error {
        let is_disk_full = error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::StorageFull);
        if is_disk_full || self.cancel.check().is_err() {
            return error;
        }
        match self.store.get::<u32>(key) {
            Ok(Some(command)) if command != self.id && is_up() => error.context(Recurring),
            Ok(Some(_)) => error,
            Ok(None) => self.store.put(key, &self.id).err().unwrap_or(error),
            Err(of_store) => of_store,
        }
    }

    /// Turns a fault of ours, of a sandbox or of a judge into an exclusion, so that it never becomes a result.
    pub fn exclude(&self, error: impl Into<Error>) -> Excluded {
        let error: Error = error.into();
        let (message, of_model) = (error.to_string(), error.cause.downcast_ref().map(LlmError::is_no_answer));
        if let Some(BuildFails(step)) = error.cause.downcast_ref() {
            warn!("{step}");
            return Excluded { build_fails: true, ..Exclusion::BrokenTask.because(step) };
        }
        let cause = match (of_model, error.cause.is::<Recurring>()) {
            (Some(true), _) | (Some(_), true) => Exclusion::JudgeError,
            _ if error.cause.is::<Unsupported>() => Exclusion::UnsupportedTask,
            (None, true) => Exclusion::SandboxError,
            (_, false) => Exclusion::Pending,
        };
        match error.kind() {
            ErrorKind::Interrupted => return Exclusion::Pending.because("the work stopped before it got here"),
            ErrorKind::Store | ErrorKind::Judge => {
                self.fatal.get_or_init(|| error);
                self.cancel.cancel();
                return Exclusion::Pending.because(message);
            }
            // An outage of the judge hits many trials alike, and the terminal shows each note only once.
            _ if of_model.is_some() => info!("{message}"),
            _ => warn!("{message}"),
        }
        cause.because(message)
    }
}
