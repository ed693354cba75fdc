use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::sitting::{Sitting, cancel_on_signals};
use super::{Exit, json, print, tell};
use crate::checks::Gate;
use crate::config::{self, CheckOptions};
use crate::summary::{CheckSummary, Status};
use crate::util::files;
use crate::{model, report};

const EXAMPLES: &str = "Examples:
  vaudit check --static tasks
  vaudit check tasks --out check --mutants 40
  vaudit check tasks --out check --waivers waivers.toml --junit junit.xml

Exit codes: 0 no blocker, 1 a task is blocked, 2 unusable input, 3 unfinished, 130 interrupted.";

/// Gate a batch of tasks before release, by experiment; needs no trials and no judge
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Keep the results here, so that the next check redoes only changed tasks
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Findings to accept: a TOML file in which each [[waiver]] has a task, a kind and a reason
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run again the references that failed twice, after mending their environment
    #[arg(long)]
    retry_broken: bool,
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: CheckOptions,
}

impl Check {
    pub fn execute(self) -> Result<Exit> {
        let settings = self.options.resolve()?;
        let waivers = self.waivers.as_deref().map(config::read_waivers).transpose()?.unwrap_or_default();
        let cancel = cancel_on_signals()?;
        let gate = Gate::open(&settings, &cancel)?;
        tell(&format!("Found {}", gate.found));
        let sitting = Sitting::open("check", self.out.as_deref(), "steps", cancel)?;
        let context = sitting.context(gate.slots(), self.retry_broken);
        let check = model::Check { method: gate.method(), waivers, tasks: gate.run(&context)? };

        let summary = CheckSummary::of(&check, self.out.as_ref().map(|out| out.to_string_lossy()).as_deref());
        let saved = sitting.save(|store, _| store.save_check(&check), &report::check_full(&summary));
        print(&if self.json { json(&summary)? } else { report::check_brief(&summary).terminal() })?;
        if let Some(path) = &self.junit {
            files::write(path, report::junit(&summary))?;
        }
        Ok(sitting.close(context, saved, summary.finished, summary.count(Status::Blocked) > 0))
    }
}
