//! Declares the options of an audit.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Deserialize;

use super::judge::JudgeOptions;
use super::one_or_many;
use super::task::TaskOptions;
use crate::config::{Escalate, JudgeSpec, Share};
use crate::model::{Interval, Standard};

/// The options of `vaudit run`. The same names are the keys of an audit file.
#[derive(Clone, Default, Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditOptions {
    /// Harbor-format tasks, or SWE-bench, SWE-Bench Pro or SWE-smith rows
    #[arg(long, value_name = "PATH", help_heading = "Inputs")]
    pub tasks: Option<PathBuf>,
    /// Harbor or Pier jobs, SWE-bench predictions or logs, or a folder of <task>/<trial>.patch or .sh files (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "Inputs")]
    #[serde(deserialize_with = "one_or_many")]
    pub trials: Vec<PathBuf>,
    /// The benchmark's name in reports [default: the name of the tasks folder]
    #[arg(long, value_name = "NAME", help_heading = "Inputs")]
    #[serde(alias = "name")]
    pub benchmark: Option<String>,
    /// Take each trial's recorded result and run no verifier
    #[arg(long, help_heading = "Inputs")]
    pub recorded: bool,
    /// Judge a trial that left only a trajectory from that, against its recorded reward; reports count these apart
    #[arg(long, help_heading = "Inputs")]
    pub from_trajectories: bool,
    #[command(flatten)]
    #[serde(skip)]
    pub shared: TaskOptions,

    /// Audit N tasks [default: all]
    #[arg(long, value_name = "N", help_heading = "Sampling")]
    pub sample_tasks: Option<NonZeroUsize>,
    /// Audit K trials for each task and agent configuration [default: all]
    #[arg(long, value_name = "K", help_heading = "Sampling")]
    pub sample_trials: Option<NonZeroUsize>,
    /// Only trials by this model (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Sampling")]
    #[serde(deserialize_with = "one_or_many")]
    pub model: Vec<String>,
    /// Only tasks in this language (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Sampling")]
    #[serde(deserialize_with = "one_or_many")]
    pub language: Vec<String>,

    /// Runs of the verifier for each patch; a disagreement is always run again [default: 1]
    #[arg(long, value_name = "N", help_heading = "Sandbox")]
    pub repeats: Option<NonZeroUsize>,

    #[command(flatten)]
    #[serde(skip)]
    pub judging: JudgeOptions,
    /// Which trials get the informed stage; disagreements is cheaper and biased low [default: all]
    #[arg(long, help_heading = "Judge")]
    pub escalate: Option<Escalate>,
    /// How long the repository's own tests may run on a passing trial; 0 leaves them out [default: 120]
    #[arg(long, value_name = "SECONDS", help_heading = "Judge")]
    pub suite_timeout: Option<u32>,
    /// Do not judge the tasks' references, which costs as much as one more trial for each task
    #[arg(long, help_heading = "Judge")]
    pub skip_references: bool,

    /// The audit folder; the same command resumes it
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    pub out: Option<PathBuf>,
    /// Which faults make a passing submission incorrect; changing it costs no call [default: material]
    #[arg(long, help_heading = "Results")]
    pub standard: Option<Standard>,
    /// How intervals are computed; the last two ignore that trials share verifiers [default: padded]
    #[arg(long, help_heading = "Results")]
    pub interval: Option<Interval>,
    /// The share of wrong verdicts to allow for when flagging a verifier [default: 5%]
    #[arg(long, value_name = "R", help_heading = "Results")]
    pub judge_error: Option<Share>,
    /// Exit 1 when the false-positive rate is over R, such as 0.05 or 5%; without --standard, the strict rate
    #[arg(long, value_name = "R", help_heading = "Results")]
    pub max_fp: Option<Share>,
    /// Exit 1 when the false-negative rate is over R
    #[arg(long, value_name = "R", help_heading = "Results")]
    pub max_fn: Option<Share>,
    /// Also exit 1 when only a rate's upper limit is over R
    #[arg(long, help_heading = "Results")]
    pub strict: bool,
}

impl AuditOptions {
    /// Takes from `base` whatever is not given here.
    pub fn over(self, base: Self) -> Self {
        merge!(self, base;
            tasks benchmark sample_tasks sample_trials repeats escalate out interval judge_error max_fp max_fn
            suite_timeout standard;
            trials model language;
            strict: self.strict || base.strict,
            skip_references: self.skip_references || base.skip_references,
            recorded: self.recorded || base.recorded,
            from_trajectories: self.from_trajectories || base.from_trajectories,
            shared: self.shared.over(base.shared),
            judging: self.judging.over(base.judging),
        )
    }

    /// Makes relative paths start from `folder`.
    pub fn resolve_paths(&mut self, folder: &Path) {
        let Self { tasks, out, trials, judging, shared, .. } = self;
        let JudgeOptions { prices, calibration, requirements, judge, .. } = judging;
        let TaskOptions { workspaces, cluster, swebench_python, pro_scripts, toolchain, .. } = shared;
        let labels =
            judge.iter_mut().filter_map(|spec| if let JudgeSpec::Labels(path) = spec { Some(path) } else { None });
        let single = [tasks, out, prices, calibration, requirements, workspaces, cluster, swebench_python, pro_scripts];
        for path in single.into_iter().flatten().chain(labels).chain(trials).chain(toolchain) {
            *path = folder.join(&path);
        }
    }
}
