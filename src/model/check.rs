//! What a release check observed.

use serde::{Deserialize, Serialize};

use super::{Digest, Fault, FindingKind, Harness, Run, TaskRecord};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub method: CheckMethod,
    pub waivers: Vec<Waiver>,
    pub tasks: Vec<CheckedTask>,
}

impl Check {
    /// The task's batch, if another has a task with the same id.
    pub fn ambiguous_batch<'a>(&self, task: &'a CheckedTask) -> Option<&'a str> {
        let is_namesake = |other: &CheckedTask| other.record.id == task.record.id && other.batch != task.batch;
        self.tasks.iter().any(is_namesake).then_some(&task.batch)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckMethod {
    pub version: String,
    pub date: String,
    pub parts: Vec<Part>,
    pub repeats: usize,
    pub mutants: usize,
    pub seed: u64,
    pub harness: Harness,
    /// Those that a command needs to find the same again, quoted for a shell.
    pub options: Vec<String>,
}

/// What a check can do, from the cheapest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Static,
    /// The static checks that need the repository or a reference script's effect.
    Names,
    Controls,
    Leaks,
    Tampering,
    Rewrites,
    Mutants,
}

/// A finding that somebody has decided to live with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// A pattern with wildcards.
    pub task: String,
    pub kind: FindingKind,
    /// Only findings whose detail holds this.
    pub contains: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckedTask {
    pub batch: String,
    pub path: String,
    pub record: TaskRecord,
    pub profile: Profile,
    /// Besides those of the controls and the experiments, each with the part that found it.
    pub faults: Vec<(Part, Fault)>,
    pub experiments: Vec<Experiment>,
    pub eligibility: Option<Eligibility>,
    /// What could not be checked, and why.
    pub skipped: Vec<String>,
}

/// `None` is unknown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    /// Host, owner and name, in one spelling.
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

/// A patch of our own making, and what the verifier made of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Experiment {
    /// Unique within its task.
    pub id: String,
    pub part: Part,
    pub description: String,
    pub patch: Digest,
    /// From the reference, or for a probe from the base.
    pub diff: String,
    pub runs: Vec<Run>,
    #[serde(rename = "fate")]
    pub result: ExperimentResult,
    pub fault: Option<Fault>,
    /// Where there is better advice than that for the fault's kind.
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExperimentResult {
    Passed,
    Failed,
    /// Our fault, so it says nothing of the verifier.
    DidNotBuild,
    Inconclusive,
    Pending,
}
