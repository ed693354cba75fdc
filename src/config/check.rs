//! Holds the settings of a release check.

use std::path::PathBuf;

use super::{Filter, JudgeSettings, RowOptions, SandboxSettings};
use crate::model::{Harness, Purpose, Severity, Shard};

#[derive(Default)]
pub struct CheckSettings {
    pub tasks: Vec<PathBuf>,
    pub rows: RowOptions,
    pub task_filter: Filter,
    pub except: Option<Filter>,
    /// Only the tasks that have changed since this branch, tag or commit are checked.
    pub changed_since: Option<String>,
    pub shard: Option<Shard>,
    /// The parts that were asked for. With none, all of them run.
    pub only: Vec<String>,
    /// Whether even a part that would use a sandbox at hand must do without.
    pub forbids_sandbox: bool,
    /// Without a judge, no model is asked.
    pub judge: Option<JudgeSettings>,
    /// The folder with the user's own lists of requirements.
    pub requirements: Option<PathBuf>,
    pub mutants: usize,
    /// At most this many of a task's requirements get a solution that omits them.
    pub omissions: Option<usize>,
    /// A calibration shows mutants to the judge as patches, which wrong outputs are not.
    pub mutates_only_code: bool,
    pub seed: u64,
    pub repeats: usize,
    pub retry_broken: bool,
    /// Whether every candidate gets a run of its own, with no build caches and no shorter time limit.
    pub is_cold: bool,
    pub harness: Harness,
    pub purpose: Purpose,
    pub fail_on: Severity,
    pub examples: Option<PathBuf>,
    pub upstream: Option<PathBuf>,
    pub sandbox: SandboxSettings,
    pub jobs: Option<usize>,
    pub eligibility: Option<EligibilitySettings>,
    pub waivers: Option<PathBuf>,
    pub out: Option<PathBuf>,
    /// The given options that bear on what is found, quoted for a shell.
    pub options: Vec<String>,
}

impl CheckSettings {
    pub fn new(tasks: Vec<PathBuf>) -> Self {
        Self { tasks, mutants: 20, repeats: 3, ..Self::default() }
    }
}

pub struct EligibilitySettings {
    pub facts: Option<PathBuf>,
    pub github: Option<String>,
    pub min_stars: u64,
    pub max_idle_days: u32,
    /// With none, the usual permissive licences are accepted.
    pub licenses: Vec<String>,
}
