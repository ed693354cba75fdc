use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::sitting::{Sitting, cancel_on_signals};
use super::{Exit, json, print};
use crate::calibration::{Calibrator, Labelled, cache};
use crate::checks::Gate;
use crate::config::{CheckSettings, JudgeSettings, Options};
use crate::input::labels::Labels;
use crate::input::{tasks, trials};
use crate::judge::{self, Judge};
use crate::report;
use crate::summary::{self, CalibrationSummary};
use crate::util::files;

/// The options of `vaudit run` that mean nothing here.
const UNUSED: &[&str] = &[
    "tasks",
    "benchmark",
    "recorded",
    "sample_tasks",
    "sample_trials",
    "model",
    "language",
    "repeats",
    "escalate",
    "calibration",
    "judge_note",
    "interval",
    "judge_error",
    "max_fp",
    "max_fn",
    "strict",
];

/// Score a judge on cases with known answers; later reports by the same judge quote the result
#[derive(Args)]
#[command(
    after_help = "Examples:\n  vaudit calibrate tasks --judge openai/MODEL --out calibration\n  \
        vaudit calibrate tasks --judge openai/MODEL --trials jobs --labels reviewed.csv",
    mut_args = |arg| if UNUSED.contains(&arg.get_id().as_str()) { arg.hide(true).conflicts_with("batches") } else { arg }
)]
pub struct Calibrate {
    /// Folders of tasks, or single tasks
    #[arg(required = true, value_name = "TASKS")]
    batches: Vec<PathBuf>,
    /// Cases to make from each task's reference, in each of the four cells
    #[arg(long, value_name = "N", default_value_t = 2)]
    cases: u16,
    /// The true answers for --trials: a table of task, trial and human
    #[arg(long, value_name = "FILE", requires = "trials")]
    labels: Option<PathBuf>,
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl Calibrate {
    pub fn execute(self) -> Result<Exit> {
        let judge_settings = JudgeSettings::resolve(&self.options, None)?;
        let judge = Judge::new(&judge_settings)?;
        let panel = judge.panel().context("labels cannot answer new cases; give --judge a model or a command")?;
        let settings = CheckSettings::for_calibration(&self.batches, self.cases.into(), &self.options)?;
        let labelled = self.labelled(&settings)?;
        let cancel = cancel_on_signals()?;
        let gate = Gate::open(&settings, &cancel)?;
        let sitting = Sitting::open("calibrate", self.options.out.as_deref(), "steps", cancel)?;
        let context = sitting.context(gate.slots(), false);
        let calibrator = Calibrator {
            gate: &gate,
            panel,
            context: &context,
            cases: self.cases.into(),
            labelled: &labelled,
            judge_jobs: judge_settings.jobs,
        };
        let answered = calibrator.run()?;
        ensure!(
            !answered.finished || !answered.cases.is_empty(),
            "no case could be made: {}",
            answered.notes.join("; ")
        );

        let summary = CalibrationSummary {
            schema: 1,
            finished: answered.finished,
            accuracy: summary::accuracy(judge_settings.name(), panel.fingerprint(), &answered.cases),
            spending: judge::spending(context.store)?,
            notes: answered.notes,
            cases: answered.cases,
        };
        let (page, document) = (report::calibration(&summary), json(&summary)?);
        let saved = sitting.save(|_, out| files::write(&out.join(cache::FILE_NAME), &document), &page);
        if summary.finished
            && let Err(error) = cache::place(&panel.fingerprint()).and_then(|path| files::write(&path, &document))
        {
            context.observer.note(&format!("{error:#}; pass --calibration to have reports quote this"));
        }
        print(&if self.json { document } else { page.terminal() })?;
        Ok(sitting.close(context, saved, summary.finished, false))
    }

    fn labelled(&self, settings: &CheckSettings) -> Result<Vec<Labelled>> {
        let Some(path) = &self.labels else {
            ensure!(
                self.options.trials.is_empty(),
                "trials are cases only with their true answers; pass --labels FILE"
            );
            return Ok(Vec::new());
        };
        let labels = Labels::read_truth(path)?;
        let mut labelled = Vec::new();
        for batch in &self.batches {
            for trial in trials::find(&self.options.trials, &tasks::find(batch, &settings.rows)?)?.trials {
                let correct = labels.get("", &trial.task, &trial.id).and_then(|label| label.verdict.correct());
                let is_new = !labelled.iter().any(|seen: &Labelled| (&seen.task, &seen.id) == (&trial.task, &trial.id));
                if let Some(correct) = correct.filter(|_| is_new) {
                    labelled.push(Labelled {
                        patch: trials::read_patch(&trial)?,
                        task: trial.task,
                        id: trial.id,
                        correct,
                    });
                }
            }
        }
        ensure!(
            !labelled.is_empty(),
            "{} names none of the trials; its task and trial columns must hold their ids",
            path.display()
        );
        Ok(labelled)
    }
}
