use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::progress::Progress;
use super::{Exit, dry_run, json, print, tell};
use crate::cancel::Cancel;
use crate::config::{AuditFile, Options, Settings};
use crate::judge::Judge;
use crate::model::Exclusion;
use crate::report;
use crate::run::{Auditor, Observer, Plan};
use crate::store::Store;
use crate::tally::{self, Summary};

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
        let cancel = cancel_on_signals()?;
        let plan = Plan::make(&settings, &cancel)?;
        let store = out.map_or_else(Store::temporary, Store::create)?;

        let progress = Progress::new(plan.steps());
        let auditor = Auditor {
            settings: &settings,
            judge: &judge,
            store: &store,
            observer: &progress,
            cancel: &cancel,
            retry_broken: self.retry_broken,
            fatal: OnceLock::new(),
        };
        let Some(out) = out else { return dry_run::show(&auditor.preflight(&plan)?, self.json) };

        let left_out =
            plan.benchmarks.iter().flat_map(|benchmark| &benchmark.record.tasks).filter_map(|task| task.gap.as_ref());
        left_out.filter(|gap| gap.cause != Exclusion::BrokenTask).for_each(|gap| progress.note(&gap.detail));
        progress.start();
        let audit = auditor.run(&plan)?;
        progress.finish();

        let mut summary = Summary::of(&audit, &out.to_string_lossy());
        let saved = store.save_audit(&audit).and_then(|()| write_report(out, &summary));
        // A gate is no verdict on half an audit.
        if summary.finished {
            summary.gates = tally::check_gates(&summary.benchmarks, settings.gates);
        }
        print(&if self.json { json(&summary)? } else { report::brief(&summary).terminal() })?;

        let fault = auditor.fatal.into_inner().or(saved.as_ref().err().map(|error| format!("{error:#}")));
        saved.iter().for_each(|path| tell(&format!("\nThe full report is {}", path.display())));
        Ok(match fault {
            Some(fault) => {
                tell(&format!("error: {fault}. The same command resumes."));
                Exit::Unfinished
            }
            None if cancel.check().is_err() => Exit::Interrupted,
            None if !summary.finished => Exit::Unfinished,
            None if summary.gates.iter().any(|gate| gate.failed) => Exit::GateFailed,
            None => Exit::Finished,
        })
    }
}

fn write_report(out: &Path, summary: &Summary) -> Result<PathBuf> {
    let path = out.join("report.md");
    std::fs::write(&path, report::full(summary).markdown())
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// A second signal changes nothing: `timeout` and `sudo` send one twice.
fn cancel_on_signals() -> Result<Cancel> {
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, cancel.flag())?;
    }
    Ok(cancel)
}
