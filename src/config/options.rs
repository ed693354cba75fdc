use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::{Escalate, JudgeSpec};
use crate::model::{Harness, Interval};

/// The options of `vaudit run`. The same names are the keys of an audit file.
#[derive(Clone, Debug, Default, Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Harbor-format tasks, or SWE-bench or SWE-Bench Pro rows
    #[arg(long, value_name = "PATH", help_heading = "Inputs")]
    pub tasks: Option<PathBuf>,
    /// Harbor or Pier jobs, SWE-bench predictions or logs, or a folder of <task>/<trial>.patch files (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "Inputs")]
    #[serde(deserialize_with = "one_or_many")]
    pub trials: Vec<PathBuf>,
    /// The benchmark's name in reports [default: the name of the tasks folder]
    #[arg(long, value_name = "NAME", help_heading = "Inputs")]
    #[serde(alias = "name")]
    pub benchmark: Option<String>,
    /// Whose rule picks between two reward files [default: the one that made the trials, else harbor]
    #[arg(long, help_heading = "Inputs")]
    pub harness: Option<Harness>,
    /// For SWE-bench rows: a Python that has the swebench package [default: python3]
    #[arg(long, value_name = "PATH", help_heading = "Inputs")]
    pub swebench_python: Option<PathBuf>,
    /// For SWE-Bench Pro rows: the folder with its run_scripts and dockerfiles [default: beside the rows]
    #[arg(long, value_name = "DIR", help_heading = "Inputs")]
    pub pro_scripts: Option<PathBuf>,
    /// Take each trial's recorded result and run no verifier
    #[arg(long, help_heading = "Inputs")]
    pub recorded: bool,

    /// Audit N tasks [default: all]
    #[arg(long, value_name = "N", help_heading = "Sampling")]
    pub sample_tasks: Option<NonZeroUsize>,
    /// Audit K trials for each task and agent configuration [default: all]
    #[arg(long, value_name = "K", help_heading = "Sampling")]
    pub sample_trials: Option<NonZeroUsize>,
    /// A larger sample with the same seed contains the smaller one [default: 0]
    #[arg(long, value_name = "S", help_heading = "Sampling")]
    pub seed: Option<u64>,
    /// Only tasks with this id; * and ? are wildcards (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Sampling")]
    #[serde(deserialize_with = "one_or_many")]
    pub task: Vec<String>,
    /// Only trials by this model (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Sampling")]
    #[serde(deserialize_with = "one_or_many")]
    pub model: Vec<String>,
    /// Only tasks in this language (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Sampling")]
    #[serde(deserialize_with = "one_or_many")]
    pub language: Vec<String>,

    /// Where verifiers run; auto takes the first that can run each task [default: auto]
    #[arg(long, help_heading = "Sandbox")]
    pub sandbox: Option<SandboxChoice>,
    /// For the local sandbox: DIR/<task>/ is the repository at its base commit
    #[arg(long, value_name = "DIR", help_heading = "Sandbox")]
    pub workspaces: Option<PathBuf>,
    /// For the local sandbox: also show DIR, read-only, and put DIR/bin on PATH (repeatable)
    #[arg(long, value_name = "DIR", help_heading = "Sandbox")]
    #[serde(deserialize_with = "one_or_many")]
    pub toolchain: Vec<PathBuf>,
    /// For the kubernetes sandbox: a YAML file with the context, namespace, registry, images and pod template
    #[arg(long, value_name = "FILE", help_heading = "Sandbox")]
    pub cluster: Option<PathBuf>,
    /// Let ${NAME} in a task.toml be filled from this host variable (repeatable)
    #[arg(long, value_name = "NAME", help_heading = "Sandbox")]
    #[serde(deserialize_with = "one_or_many")]
    pub env: Vec<String>,
    /// Runs of the verifier for each patch; a disagreement is always run again [default: 1]
    #[arg(long, value_name = "N", help_heading = "Sandbox")]
    pub repeats: Option<NonZeroUsize>,
    /// Sandboxes at once [default: as many as the tasks' CPU and memory limits allow; 32 on a cluster]
    #[arg(long, value_name = "N", help_heading = "Sandbox")]
    pub jobs: Option<NonZeroUsize>,

    /// openai/MODEL, anthropic/MODEL, gemini/MODEL, ollama/MODEL, command:CMD or labels:FILE. No default (repeatable)
    #[arg(long, value_name = "SPEC", help_heading = "Judge")]
    #[serde(deserialize_with = "one_or_many")]
    pub judge: Vec<JudgeSpec>,
    /// Ask each judge N times. With several judges or repeats the majority decides, and a tie is unsure [default: 1]
    #[arg(long, value_name = "N", help_heading = "Judge")]
    pub judge_repeats: Option<NonZeroUsize>,
    /// How often the judge may look at the repository or run commands before it answers [default: 8]
    #[arg(long, value_name = "N", help_heading = "Judge")]
    pub judge_steps: Option<usize>,
    /// Base URL of a compatible server, such as http://127.0.0.1:8000/v1; openai/ then speaks Chat Completions
    #[arg(long, value_name = "URL", help_heading = "Judge")]
    pub judge_url: Option<String>,
    /// Reasoning effort in the provider's words, such as low, medium or high [default: the model's]
    #[arg(long, value_name = "LEVEL", help_heading = "Judge")]
    pub judge_effort: Option<String>,
    /// The most tokens in one reply, reasoning included [default: the model's; 20000 for anthropic/]
    #[arg(long, value_name = "N", help_heading = "Judge")]
    pub judge_max_tokens: Option<NonZeroU32>,
    /// How long one call may take before it is tried again [default: 600]
    #[arg(long, value_name = "SECONDS", help_heading = "Judge")]
    pub judge_timeout: Option<NonZeroU32>,
    /// Which trials get the informed stage; disagreements is cheaper and biased low [default: all]
    #[arg(long, help_heading = "Judge")]
    pub escalate: Option<Escalate>,
    /// Judge calls at once [default: 4]
    #[arg(long, value_name = "N", help_heading = "Judge")]
    pub judge_jobs: Option<NonZeroUsize>,
    /// Stop, with exit 3, once the judge has cost this folder so many dollars
    #[arg(long, value_name = "DOLLARS", help_heading = "Judge")]
    pub budget: Option<f64>,
    /// A TOML table of prices that adds to or replaces the built-in ones
    #[arg(long, value_name = "FILE", help_heading = "Judge")]
    pub prices: Option<PathBuf>,
    /// The --out of this judge's `vaudit calibrate` [default: its latest on this machine]
    #[arg(long, value_name = "DIR", help_heading = "Judge")]
    pub calibration: Option<PathBuf>,
    /// A sentence about the judge for every report, such as who made the labels
    #[arg(long, value_name = "TEXT", help_heading = "Judge")]
    pub judge_note: Option<String>,

    /// The audit folder; the same command resumes it
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    pub out: Option<PathBuf>,
    /// How intervals are computed; the last two ignore that trials share verifiers [default: padded]
    #[arg(long, help_heading = "Results")]
    pub interval: Option<Interval>,
    /// The share of wrong verdicts to allow for when flagging a verifier [default: 5%]
    #[arg(long, value_name = "R", help_heading = "Results")]
    pub judge_error: Option<Share>,
    /// Exit 1 when the false-positive rate is over R, such as 0.05 or 5%
    #[arg(long, value_name = "R", help_heading = "Results")]
    pub max_fp: Option<Share>,
    /// Exit 1 when the false-negative rate is over R
    #[arg(long, value_name = "R", help_heading = "Results")]
    pub max_fn: Option<Share>,
    /// Also exit 1 when only a rate's upper limit is over R
    #[arg(long, help_heading = "Results")]
    pub strict: bool,
}

impl Options {
    /// The keys that can differ between the benchmarks of one audit.
    pub const PER_BENCHMARK: &[&str] = &[
        "name",
        "tasks",
        "trials",
        "harness",
        "swebench_python",
        "pro_scripts",
        "sample_tasks",
        "sample_trials",
        "seed",
        "task",
        "model",
        "language",
        "sandbox",
        "workspaces",
        "toolchain",
        "cluster",
        "env",
    ];

    /// Takes from `base` whatever is not given here.
    pub fn over(self, base: Self) -> Self {
        macro_rules! merge {
            ($($single:ident)*; $($list:ident)*) => {
                Self {
                    $($single: self.$single.or(base.$single),)*
                    $($list: if self.$list.is_empty() { base.$list } else { self.$list },)*
                    strict: self.strict || base.strict,
                    recorded: self.recorded || base.recorded,
                }
            };
        }
        merge!(
            tasks benchmark harness swebench_python pro_scripts
            sample_tasks sample_trials seed sandbox workspaces cluster repeats jobs judge_repeats judge_steps judge_url
            budget prices calibration
            judge_effort judge_max_tokens judge_timeout escalate judge_jobs judge_note out interval judge_error max_fp max_fn;
            judge trials task model language toolchain env
        )
    }

    /// Makes relative paths start from `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        let labels =
            self.judge.iter_mut().filter_map(|spec| if let JudgeSpec::Labels(path) = spec { Some(path) } else { None });
        let single = [
            &mut self.tasks,
            &mut self.workspaces,
            &mut self.cluster,
            &mut self.out,
            &mut self.swebench_python,
            &mut self.pro_scripts,
            &mut self.prices,
            &mut self.calibration,
        ];
        for path in single.into_iter().flatten().chain(labels).chain(&mut self.trials).chain(&mut self.toolchain) {
            *path = folder.join(&path);
        }
    }
}

fn one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let items = if value.is_array() { value } else { toml::Value::Array(vec![value]) };
    items.try_into().map_err(serde::de::Error::custom)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxChoice {
    #[default]
    Auto,
    Docker,
    Podman,
    Local,
    Kubernetes,
}

/// A number from 0 to 1, written as `0.05` or `5%`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Share(pub f64);

impl FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // An exponent, unlike a division, gives the very number that `0.07` would.
        let number =
            text.trim().strip_suffix('%').map_or(text.trim().to_owned(), |percent| format!("{}e-2", percent.trim()));
        let share = number.parse().ok().filter(|share| (0.0..=1.0).contains(share));
        share.map(Self).ok_or("give a share from 0 to 1, such as 0.05, or a percentage, such as 5%")
    }
}

impl TryFrom<toml::Value> for Share {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        value.as_str().map_or(value.to_string(), str::to_owned).parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_fractions_or_percentages() {
        assert_eq!("0.011".parse(), Ok(Share(0.011)));
        assert_eq!("1.1 %".parse(), Ok(Share(0.011)));
        for bad in ["5", "-1%", "101%", "nan", "", "five"] {
            assert!(bad.parse::<Share>().is_err(), "{bad}");
        }
    }
}
