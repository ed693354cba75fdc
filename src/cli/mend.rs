use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::context::CommandContext;
use super::logs::Logs;
use super::options::{JudgeOptions, TaskOptions};
use crate::api::mend::mend;
use crate::config::{CheckSettings, MendSettings};
use crate::report;
use crate::util::files;

const EXAMPLES: &str = "Examples:
  vaudit mend check --tasks tasks --out mended
  vaudit mend audit --tasks tasks --out mended --judge openai/MODEL --budget 20

Exit codes: 0 finished, whatever was left, 2 unusable input, 3 unfinished, 130 interrupted.";
/// The audit or the check has settled these.
const UNUSED: [&str; 4] = ["harness", "requirements", "calibration", "judge_repeats"];

/// Repair what an audit or a check found, and prove each repair; the inputs stay as they are
#[derive(Args)]
#[command(
    after_help = EXAMPLES,
    mut_args = |arg| match arg.get_id().as_str() {
        "seed" => arg.help("Chooses the fresh mutants [default: the check's seed plus 1]"),
        id if UNUSED.contains(&id) => arg.hide(true).conflicts_with("folder"),
        _ => arg,
    }
)]
pub struct Mend {
    /// The --out of a finished audit or check, or of both
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The tasks that were audited or checked
    #[arg(long, value_name = "PATH")]
    tasks: PathBuf,
    /// Gets the mended tasks, mends.patch and the report; the same command resumes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Runs of each known submission on a mended verifier
    #[arg(long, value_name = "N", default_value = "2")]
    repeats: NonZeroUsize,
    /// Fresh mutants to try on each mended verifier
    #[arg(long, value_name = "N", default_value_t = 10)]
    mutants: usize,
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shared: TaskOptions,
    #[command(flatten)]
    judging: JudgeOptions,
}

impl Mend {
    pub fn execute(self, logs: &Logs) -> Result<Exit> {
        let Self { folder, tasks, out, repeats, mutants, json, shared, judging } = self;
        let tasks = CheckSettings { repeats: repeats.get(), mutants, ..shared.check_settings("--tasks", vec![tasks])? };
        let judge = (!judging.judge.is_empty()).then(|| judging.settings());
        run(MendSettings { folder, out, tasks, seed: shared.seed, judge }, json, logs)
    }
}

pub fn run(settings: MendSettings, as_json: bool, logs: &Logs) -> Result<Exit> {
    // An output folder that is refused for being the input must not get a log either.
    let log_folder = Some(settings.out.as_path()).filter(|out| !files::are_same(out, &settings.folder));
    let context = CommandContext::new(logs, log_folder, &[&settings.tasks.sandbox])?;
    let ended = mend(settings, &context.supervisor)?;
    context.print_result(&ended.summary, as_json, report::mend)?;
    Ok(context.end(&ended, ended.summary.finished, false))
}
