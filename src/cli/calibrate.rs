use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::Exit;
use super::context::CommandContext;
use super::logs::Logs;
use super::options::AuditOptions;
use crate::api::calibration::calibrate;
use crate::calibration::{self, Calibrator};
use crate::config::CheckSettings;
use crate::judge::Panel;
use crate::report;

/// These options of `vaudit run` mean nothing here.
const UNUSED: &str = "tasks benchmark recorded from_trajectories sample_tasks sample_trials model language repeats \
    escalate calibration judge_note interval judge_error max_fp max_fn strict requirements skip_references";

/// Score a judge on cases with known answers; later reports by the same judge quote the result
#[derive(Args)]
#[command(
    after_help = "Examples:\n  vaudit calibrate tasks --judge openai/MODEL --out calibration\n  \
        vaudit calibrate tasks --judge openai/MODEL --trials jobs --labels reviewed.csv",
    mut_args = |arg| if UNUSED.split(' ').any(|id| arg.get_id() == id) { arg.hide(true).conflicts_with("batches") } else { arg }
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
    options: AuditOptions,
}

impl Calibrate {
    pub fn execute(self, logs: &Logs) -> Result<Exit> {
        let (judge, AuditOptions { shared, trials, out, .. }) = (self.options.judge(None), self.options);
        let panel = &Panel::of_models(&judge)?;
        let settings = CheckSettings { out, ..shared.check_settings("`vaudit calibrate`", self.batches)? };
        ensure!(
            self.labels.is_some() || trials.is_empty(),
            "trials are cases only with their true answers; pass --labels FILE"
        );
        let labelled =
            self.labels.map_or(Ok(Vec::new()), |path| calibration::read_labelled(&path, &trials, &settings))?;
        let context = CommandContext::new(logs, settings.out.as_deref(), &[&settings.sandbox])?;
        let calibrator = Calibrator { panel, judge: &judge, cases: self.cases.into(), labelled: &labelled };
        let ended = calibrate(&calibrator, settings, &context.supervisor)?;
        context.print_result(&ended.summary, self.json, report::calibration)?;
        Ok(context.end(&ended, ended.summary.finished, false))
    }
}
