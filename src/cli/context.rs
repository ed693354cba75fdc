//! Sets up progress, signals and the log file for the commands that run verifiers, and decides how they end.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::logs::Logs;
use super::{Exit, print_summary, tell};
use crate::api::{Ended, Supervisor};
use crate::config::SandboxSettings;
use crate::report::Page;
use crate::util::cancel::Cancel;

pub struct CommandContext<'a> {
    pub supervisor: Supervisor,
    logs: &'a Logs,
}

impl<'a> CommandContext<'a> {
    /// `out` gets a `debug.log`, in which the variables of `sandboxes` are hidden.
    pub fn new(logs: &'a Logs, out: Option<&Path>, sandboxes: &[&SandboxSettings]) -> Result<Self> {
        logs.start_file(out, sandboxes.iter().flat_map(|sandbox| sandbox.variables.values().cloned()));
        let supervisor = Supervisor { progress: Some(Arc::clone(&logs.progress) as _), cancel: cancel_on_signals()? };
        Ok(Self { supervisor, logs })
    }

    pub fn print_result<T: Serialize>(&self, summary: &T, as_json: bool, page: fn(&T) -> Page) -> Result<()> {
        self.logs.progress.finish();
        print_summary(summary, as_json, page)
    }

    /// Says what is left to say after the result, and chooses the exit code.
    pub fn end<T>(&self, ended: &Ended<T>, finished: bool, gate_failed: bool) -> Exit {
        ended.report_file.iter().for_each(|file| tell(&format!("\nThe full report is {}", file.display())));
        match &ended.fault {
            Some(fault) => {
                tracing::error!("{fault}. The same command resumes.");
                Exit::Unfinished
            }
            None if self.supervisor.cancel.check().is_err() => Exit::Interrupted,
            None if !finished => Exit::Unfinished,
            None if gate_failed => Exit::GateFailed,
            None => Exit::Finished,
        }
    }
}

/// A second signal changes nothing, because `timeout` and `sudo` send one twice.
pub fn cancel_on_signals() -> Result<Cancel> {
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM].into_iter().chain((!ignores_hangups()).then_some(SIGHUP)) {
        signal_hook::flag::register(signal, cancel.flag())?;
    }
    Ok(cancel)
}

/// Under `nohup` the work must go on. A child inherits an ignored signal, which tells us without unsafe code.
fn ignores_hangups() -> bool {
    Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).status().is_ok_and(|status| status.success())
}
