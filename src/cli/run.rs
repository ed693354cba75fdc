use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::context::CommandContext;
use super::logs::Logs;
use super::options::{AuditFile, AuditOptions};
use super::{Exit, dry_run};
use crate::api::Audit;
use crate::config::AuditSettings;
use crate::report;

const EXAMPLES: &str = "Examples:
  vaudit run --tasks tasks --trials jobs --judge openai/MODEL --dry-run
  vaudit run --tasks tasks --trials jobs --judge openai/MODEL --out audit --sample-trials 3
  vaudit run audit.toml --max-fp 5% --max-fn 5%

Exit codes: 0 finished, 1 a gate failed, 2 unusable input, 3 unfinished, 130 interrupted.";

/// Sample trials, re-run their verifiers, judge them and tally; the same command resumes
#[derive(Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// A file with these options, for one benchmark or several; flags override it
    #[arg(value_name = "AUDIT.toml")]
    pub file: Option<PathBuf>,
    /// Check patches, images, one control and the judge, and estimate the work; write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Run again the references that failed twice, after mending their environment
    #[arg(long)]
    pub retry_broken: bool,
    /// Print the result as one JSON document
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub options: AuditOptions,
}

impl Run {
    pub fn execute(self, logs: &Logs) -> Result<Exit> {
        let file = self.file.as_deref().map(AuditFile::read).transpose()?.unwrap_or_default();
        let settings = AuditSettings { retry_broken: self.retry_broken, ..self.options.resolve(file)? };
        ensure!(self.dry_run || settings.out.is_some(), "no audit folder was named; pass --out DIR");
        let sandboxes: Vec<_> = settings.benchmarks.iter().map(|benchmark| &benchmark.sandbox).collect();
        let context = CommandContext::new(logs, settings.out.as_deref().filter(|_| !self.dry_run), &sandboxes)?;
        let audit = Audit { settings, own_judge: None };
        if self.dry_run {
            return dry_run::show(
                &audit.dry_run(&context.supervisor)?,
                "the requirements and the two stages",
                self.json,
            );
        }
        let ended = audit.run_under(&context.supervisor)?;
        context.print_result(&ended.summary, self.json, report::brief)?;
        Ok(context.end(&ended, ended.summary.finished, ended.summary.gates.iter().any(|gate| gate.failed)))
    }
}
