use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::context::CommandContext;
use super::destination::Destination;
use super::logs::Logs;
use super::options::CheckOptions;
use super::{Exit, dry_run};
use crate::api::{EndedCheck, ReleaseCheck, inputs};
use crate::report;

const EXAMPLES: &str = "Examples:
  vaudit check --static tasks
  vaudit check tasks --out check --mutants 40
  vaudit check tasks --judge openai/MODEL --dry-run
  vaudit check tasks --judge openai/MODEL --out check --budget 50
  vaudit check tasks --purpose evaluation --examples examples
  vaudit check tasks --out check --waivers waivers.toml --junit junit.xml
  vaudit check tasks --changed-since origin/main --sarif check.sarif
  vaudit check tasks --shard 1/4 --out shard-1

Exit codes: 0 passed, 1 a task fails the gate, 2 unusable input, 3 unfinished, 130 interrupted.";

/// Gate a batch of tasks before release, by experiment; needs no trials, and a judge is optional
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Check the tasks, images, one control and any judge, and estimate the work; write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: CheckOutput,
    #[command(flatten)]
    options: CheckOptions,
}

impl Check {
    pub fn execute(self, logs: &Logs) -> Result<Exit> {
        let settings = self.options.resolve()?;
        let inputs = &inputs::of_check(&settings);
        self.output.check(inputs)?;
        let context =
            CommandContext::new(logs, settings.out.as_deref().filter(|_| !self.dry_run), &[&settings.sandbox])?;
        let check = ReleaseCheck { settings, own_checks: Vec::new() };
        if self.dry_run {
            let questions = "the chosen parts, at a guess of each task's requirements and survivors";
            return dry_run::show(&check.dry_run(&context.supervisor)?, questions, self.output.json);
        }
        self.output.write(&check.run_under(&context.supervisor)?, inputs, &context)
    }
}

/// The forms in which `check` and `join` give their result.
#[derive(Args)]
pub struct CheckOutput {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the findings as SARIF, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
}

impl CheckOutput {
    /// Fails before any work is done if a file may not be written.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let [junit, sarif] = self.destinations(inputs);
        if let Some((junit, sarif)) =
            junit.as_ref().and_then(Destination::file).zip(sarif.as_ref().and_then(Destination::file))
        {
            ensure!(junit != sarif, "--junit and --sarif both name {}; give each its own file", junit.display());
        }
        junit.iter().try_for_each(|junit| junit.check(report::JUNIT_OPENING))?;
        sarif.iter().try_for_each(|sarif| sarif.check(report::SARIF_OPENING))
    }

    pub fn write(&self, check: &EndedCheck, inputs: &[PathBuf], context: &CommandContext) -> Result<Exit> {
        let ([junit, sarif], summary) = (self.destinations(inputs), &check.ended.summary);
        context.print_result(summary, self.json, report::check_brief)?;
        junit.iter().try_for_each(|junit| junit.write(&report::junit(summary)))?;
        sarif.iter().try_for_each(|sarif| sarif.write(&report::sarif(summary, &check.record)?))?;
        Ok(context.end(&check.ended, summary.finished, summary.failing().next().is_some()))
    }

    fn destinations<'a>(&'a self, inputs: &'a [PathBuf]) -> [Option<Destination<'a>>; 2] {
        let files = [(&self.junit, "--junit"), (&self.sarif, "--sarif")];
        files.map(|(path, option)| path.as_deref().map(|path| Destination { path, option, inputs }))
    }
}
