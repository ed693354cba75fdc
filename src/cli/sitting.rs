//! What the commands that run verifiers share: a store, progress, signals and the way they end.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::progress::Progress;
use super::{Exit, tell};
use crate::report::Page;
use crate::runner::{RunContext, Slots};
use crate::store::Store;
use crate::util::cancel::Cancel;
use crate::util::files;

pub struct Sitting<'a> {
    /// Without one, nothing is kept.
    out: Option<&'a Path>,
    store: Store,
    progress: Progress,
    cancel: Cancel,
}

impl<'a> Sitting<'a> {
    /// `steps` says what the progress counts.
    pub fn open(command: &str, out: Option<&'a Path>, steps: &'static str, cancel: Cancel) -> Result<Self> {
        let store = out.map_or_else(Store::temporary, Store::create)?;
        store.reserve_for(command)?;
        Ok(Self { out, store, progress: Progress::new(steps), cancel })
    }

    pub fn context(&self, slots: Slots, retry_broken: bool) -> RunContext<'_> {
        RunContext {
            store: &self.store,
            observer: &self.progress,
            cancel: &self.cancel,
            slots,
            retry_broken,
            fatal: OnceLock::new(),
        }
    }

    /// Ends the progress, and keeps the report and whatever `keep` puts in the store or its folder.
    pub fn save(&self, keep: impl FnOnce(&Store, &Path) -> Result<()>, report: &Page) -> Result<()> {
        self.progress.finish();
        let Some(out) = self.out else { return Ok(()) };
        keep(&self.store, out)?;
        files::write(&out.join("report.md"), report.markdown())
    }

    /// The last words, after the result was printed.
    pub fn close(&self, context: RunContext, saved: Result<()>, finished: bool, gate_failed: bool) -> Exit {
        if let Some(out) = self.out.filter(|_| saved.is_ok()) {
            tell(&format!("\nThe full report is {}", out.join("report.md").display()));
        }
        match context.fatal.into_inner().or(saved.err().map(|error| format!("{error:#}"))) {
            Some(fault) => {
                tell(&format!("error: {fault}. The same command resumes."));
                Exit::Unfinished
            }
            None if self.cancel.check().is_err() => Exit::Interrupted,
            None if !finished => Exit::Unfinished,
            None if gate_failed => Exit::GateFailed,
            None => Exit::Finished,
        }
    }
}

/// A second signal changes nothing: `timeout` and `sudo` send one twice.
pub fn cancel_on_signals() -> Result<Cancel> {
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, cancel.flag())?;
    }
    Ok(cancel)
}
