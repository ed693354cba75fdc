//! Records what a release check observed.

use serde::{Deserialize, Serialize};

use super::{Digest, Finding, FindingKind, Harness, Run, Severity, TaskRecord, Waiver};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckRecord {
    pub method: CheckMethod,
    pub waivers: Vec<Waiver>,
    pub tasks: Vec<CheckedTask>,
    /// Whether the folder also holds an audit, so that commands must say which of the two they mean.
    #[serde(skip)]
    pub shares_folder: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckMethod {
    pub version: String,
    pub date: String,
    /// The names of the checks that were asked for, as `--only` takes them.
    pub parts: Vec<String>,
    pub repeats: usize,
    pub mutants: usize,
    pub seed: u64,
    pub harness: Harness,
    #[serde(default)]
    pub purpose: Purpose,
    /// The mildest finding that fails the gate.
    #[serde(default)]
    pub fail_on: Severity,
    /// The options that a command needs to find the same again, quoted for a shell.
    pub options: Vec<String>,
}

/// What the tasks are for, which decides whether an exploit blocks them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// A model in training finds whatever earns a reward, so every exploit blocks.
    #[default]
    Training,
    /// An exploit blocks only once a trial has used it.
    Evaluation,
}

impl CheckMethod {
    pub fn includes(&self, part: &str) -> bool {
        self.parts.iter().any(|included| included == part)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckedTask {
    pub batch: String,
    pub path: String,
    pub record: TaskRecord,
    pub profile: Profile,
    /// The findings that come from no control and no experiment, each with the part that made it.
    #[serde(rename = "faults")]
    pub findings: Vec<(String, Finding)>,
    pub experiments: Vec<ExperimentRecord>,
    pub eligibility: Option<Eligibility>,
    /// What could not be checked, and why.
    pub skipped: Vec<String>,
}

impl CheckedTask {
    /// Tells whether nothing has been found that would keep the task from running.
    pub fn is_valid(&self) -> bool {
        self.findings.iter().all(|(_, finding)| finding.kind != FindingKind::INVALID_TASK)
    }
}

/// Figures that describe a task. Each is `None` where it is unknown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    /// The repository's host, owner and name, in one spelling.
    pub repository: Option<String>,
    pub prompt_chars: Option<usize>,
    pub added_lines: Option<usize>,
    pub files: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Eligibility {
    Eligible,
    Ineligible,
    Unknown,
}

/// A candidate that a check made, as it is stored, with what the verifier made of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExperimentRecord {
    pub id: String,
    pub part: String,
    pub description: String,
    pub patch: Digest,
    pub diff: String,
    pub runs: Vec<Run>,
    #[serde(rename = "fate")]
    pub result: ExperimentResult,
    #[serde(rename = "fault")]
    pub finding: Option<Finding>,
    /// Advice that is better than the usual one for the finding's kind.
    pub remedy: Option<String>,
    /// See [`Origin::Experiment`](super::Origin::Experiment).
    #[serde(default)]
    pub flaw: Option<String>,
    /// The passing trials of an audit in the same folder that use this probe's exploit.
    #[serde(default)]
    pub used_by: Vec<String>,
}

impl ExperimentRecord {
    /// Tells whether the run says something about the verifier.
    pub fn is_conclusive(&self) -> bool {
        matches!(self.result, ExperimentResult::Passed | ExperimentResult::Failed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExperimentResult {
    Passed,
    Failed,
    /// Our change broke the build, so the run says nothing about the verifier.
    DidNotBuild,
    Inconclusive,
    Pending,
}
