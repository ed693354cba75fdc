use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::context::CommandContext;
use super::destination::Destination;
use super::logs::Logs;
use super::options::CheckOptions;
use super::{Exit, dry_run};
use crate::api::{ReleaseCheck, inputs};
use crate::report;

const EXAMPLES: &str = "Examples:
  vaudit check --static tasks
  vaudit check tasks --out check --mutants 40
  vaudit check tasks --judge openai/MODEL --dry-run
  vaudit check tasks --judge openai/MODEL --out check --budget 50
  vaudit check tasks --purpose evaluation --examples examples
  vaudit check tasks --out check --waivers waivers.toml --junit junit.xml

Exit codes: 0 passed, 1 a task fails the gate, 2 unusable input, 3 unfinished, 130 interrupted.";

/// Gate a batch of tasks before release, by experiment; needs no trials, and a judge is optional
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Check the tasks, images, one control and any judge, and estimate the work; write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: CheckOptions,
}

impl Check {
    pub fn execute(self, logs: &Logs) -> Result<Exit> {
        let settings = self.options.resolve()?;
        let inputs = &inputs::of_check(&settings);
        let junit = self.junit.as_deref().map(|path| Destination { path, option: "--junit", inputs });
        junit.iter().try_for_each(|junit| junit.check(report::JUNIT_OPENING))?;
        let context =
            CommandContext::new(logs, settings.out.as_deref().filter(|_| !self.dry_run), &[&settings.sandbox])?;
        let check = ReleaseCheck { settings, own_checks: Vec::new() };
        if self.dry_run {
            let questions = "the chosen parts, at a guess of each task's requirements and survivors";
            return dry_run::show(&check.dry_run(&context.supervisor)?, questions, self.json);
        }
        let ended = check.run_under(&context.supervisor)?;
        context.print_result(&ended.summary, self.json, report::check_brief)?;
        junit.iter().try_for_each(|junit| junit.write(&report::junit(&ended.summary)))?;
        Ok(context.end(&ended, ended.summary.finished, ended.summary.failing().next().is_some()))
    }
}
