//! Records what an audit observed. Rates and findings are derived from these records, and never stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Accuracy, Digest, Harness, Requirements, Run, Spending, Standard, TrialRecord};

#[derive(Clone, Debug)]
pub struct AuditRecord {
    pub method: Method,
    pub benchmarks: Vec<BenchmarkRecord>,
}

impl AuditRecord {
    /// The records hold all that either standard needs, so this changes only how they are read.
    pub fn apply(&mut self, standard: Standard) {
        self.method.standard = standard;
        self.benchmarks
            .iter_mut()
            .flat_map(|benchmark| &mut benchmark.trials)
            .for_each(|trial| trial.standard = standard);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Method {
    pub version: String,
    pub date: String,
    pub judge: String,
    /// What the user wants readers to know about the judge.
    pub judge_note: Option<String>,
    /// The digest of the judge's prompt templates, or `None` for a judge that reads no prompt.
    pub prompts: Option<Digest>,
    /// Whether only disagreements got the informed stage.
    pub informed_on_disagreement_only: bool,
    /// How often the judge could use its tools before it had to answer.
    pub judge_steps: usize,
    #[serde(default)]
    pub standard: Standard,
    /// Whether the judge was asked to describe its faults. If not, both standards give the same verdicts.
    #[serde(default)]
    pub grades_faults: bool,
    /// The ways in which requests to the judge had to do with less than was asked for.
    #[serde(default)]
    pub downgrades: Vec<String>,
    pub spending: Vec<Spending>,
    pub calibration: Option<Accuracy>,
    pub results: Results,
    pub repeats: usize,
    pub interval: Interval,
    /// The share of wrong verdicts that the flagging rule allows for.
    pub judge_error: f64,
}

/// Where the verifiers' results come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Results {
    #[default]
    Rerun,
    /// They are read from the trials' own files.
    Recorded,
    /// They are read from a table that also holds the verdicts.
    Table,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Interval {
    #[default]
    Padded,
    KornGraubard,
    ClopperPearson,
    Wilson,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BenchmarkRecord {
    pub name: String,
    pub sampling: Sampling,
    /// Whether its trials were judged from their trajectories, against their recorded rewards.
    #[serde(default)]
    pub from_trajectories: bool,
    /// Doubts about the inputs.
    pub notes: Vec<String>,
    /// The store keeps the tasks and the trials in tables of their own.
    #[serde(skip)]
    pub tasks: Vec<TaskRecord>,
    #[serde(skip)]
    pub trials: Vec<TrialRecord>,
}

impl BenchmarkRecord {
    pub fn prompt_of(&self, trial: &TrialRecord) -> Option<&Digest> {
        self.tasks.iter().find(|task| task.id == trial.task)?.prompt.as_ref()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Sampling {
    pub seed: u64,
    pub sample_tasks: Option<usize>,
    pub sample_trials: Option<usize>,
    pub task_filter: Vec<String>,
    pub model_filter: Vec<String>,
    pub language_filter: Vec<String>,
    pub tasks_found: usize,
    pub trials_found: usize,
    /// The task sample was drawn from this many tasks, which passed the filters and have a trial.
    pub tasks_eligible: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TaskRecord {
    pub id: String,
    pub language: Option<String>,
    pub digest: Option<Digest>,
    pub prompt: Option<Digest>,
    /// Why its files cannot be used.
    pub invalid: Option<String>,
    /// Why its trials were not run.
    #[serde(rename = "gap")]
    pub excluded: Option<Excluded>,
    pub sandbox: Option<String>,
    pub image: Option<String>,
    /// How its sandbox differs from what the task asks for.
    pub caveats: Vec<String>,
    /// This harness's rule grades the controls.
    pub harness: Harness,
    pub reference: Vec<Run>,
    pub empty: Vec<Run>,
    /// The list that the task's submissions were judged against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requirements: Option<Requirements>,
    /// The reference is judged like a trial that passed, but counts in no rate of the verifier.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged_reference: Option<Box<TrialRecord>>,
}

impl TaskRecord {
    /// Records why the task could not be loaded.
    pub fn leave_out(&mut self, excluded: Excluded) {
        self.invalid = (excluded.cause == Exclusion::BrokenTask).then(|| excluded.detail.clone());
        self.excluded = Some(excluded);
    }

    /// Records why some of the work on the task was not done. Work that is pending outweighs any other cause.
    pub fn exclude(&mut self, why: Excluded) {
        if !self.is_pending() {
            self.excluded = Some(why);
        }
    }

    /// Gives each control's name and runs.
    pub fn controls(&self) -> [(&'static str, &[Run]); 2] {
        [("the reference", &self.reference), ("the empty patch", &self.empty)]
    }

    /// Gives the reward of each control's first run.
    pub fn control_rewards(&self) -> [Option<f64>; 2] {
        self.controls().map(|(_, runs)| runs.first()?.reward(self.harness))
    }

    pub fn is_pending(&self) -> bool {
        self.excluded.as_ref().is_some_and(|excluded| excluded.cause == Exclusion::Pending)
    }

    pub fn passing_reference(&self) -> Option<&Run> {
        self.reference.iter().find(|run| run.passed(self.harness) == Some(true))
    }

    /// Tells whether the reference never passed, in two runs or more.
    pub fn is_broken(&self) -> bool {
        self.reference.len() >= 2 && self.passing_reference().is_none()
    }
}

/// Why a task or a trial was left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excluded {
    pub cause: Exclusion,
    pub detail: String,
    /// Whether the cause is that the task's own Dockerfile fails.
    #[serde(default)]
    pub build_fails: bool,
}

/// Why a trial counts neither for nor against a verifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    BrokenTask,
    UnsupportedTask,
    UnknownTask,
    PatchMissing,
    PatchDoesNotApply,
    /// An outage or a fault of the harness ended the trial, so its recorded reward does not count.
    TrialError,
    VerifierError,
    JudgeUnsure,
    JudgeError,
    /// The work failed again when it was resumed, in a sandbox that otherwise works.
    SandboxError,
    Pending,
}

impl Exclusion {
    pub fn because(self, detail: impl Into<String>) -> Excluded {
        Excluded { cause: self, detail: detail.into(), build_fails: false }
    }
}
