use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use super::sitting::{Sitting, cancel_on_signals};
use super::{Exit, dry_run, json, print, tell};
use crate::audit::{Auditor, Plan};
use crate::calibration::cache;
use crate::config::{AuditFile, Options, Settings};
use crate::judge::Judge;
use crate::model::Exclusion;
use crate::report;
use crate::runner::Slots;
use crate::summary::{self, Summary};
use crate::util::files;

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
    pub options: Options,
}

impl Run {
    pub fn execute(self) -> Result<Exit> {
        let file = self.file.as_deref().map(AuditFile::read).transpose()?;
        let settings = Settings::resolve(self.options, file.unwrap_or_default())?;
        let out = (!self.dry_run)
            .then(|| settings.out.as_deref().context("no audit folder was named; pass --out DIR"))
            .transpose()?;
        let judge = Judge::new(&settings.judge)?;
        let calibration = judge
            .panel()
            .map(|panel| cache::find(settings.judge.calibration.as_deref(), &panel.fingerprint()))
            .transpose()?;
        let cancel = cancel_on_signals()?;
        let plan = Plan::make(&settings, &cancel)?;
        plan.benchmarks.iter().for_each(|planned| tell(&format!("{}: found {}", planned.record.name, planned.found)));
        let sitting = Sitting::open("run", out, "controls and trials", cancel)?;
        let jobs = settings.jobs.or(plan.remote_jobs());
        let context =
            sitting.context(Slots::new(jobs, plan.tasks().map(|(_, planned)| &planned.task)), self.retry_broken);
        let auditor = Auditor { settings: &settings, judge: &judge, context: &context };
        let Some(out) = out else { return dry_run::show(&auditor.preflight(&plan)?, self.json) };

        let left_out = plan
            .benchmarks
            .iter()
            .flat_map(|benchmark| &benchmark.record.tasks)
            .filter_map(|task| task.excluded.as_ref());
        left_out
            .filter(|excluded| excluded.cause != Exclusion::BrokenTask)
            .for_each(|excluded| context.observer.note(&excluded.detail));
        let mut audit = auditor.run(&plan, calibration.flatten())?;
        context.store.attach_reviews(&mut audit)?;
        let mut summary = Summary::of(&audit, Some(&out.to_string_lossy()));
        let saved = sitting.save(
            |store, out| store.save_audit(&audit).and_then(|()| write_witnesses(out, &summary)),
            &report::full(&summary),
        );
        // A gate is no verdict on half an audit.
        if summary.finished {
            summary.gates = summary::check_gates(&summary.benchmarks, settings.gates);
        }
        print(&if self.json { json(&summary)? } else { report::brief(&summary).terminal() })?;
        Ok(sitting.close(context, saved, summary.finished, summary.gates.iter().any(|gate| gate.failed)))
    }
}

/// Each witness that held is a test that its task lacks.
fn write_witnesses(out: &Path, summary: &Summary) -> Result<()> {
    let mut witnesses = summary.findings.iter().flat_map(|finding| &finding.witnesses);
    witnesses.try_for_each(|witness| files::write(&out.join(&witness.file), &witness.script))
}
