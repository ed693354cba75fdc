//! Records what a release check observed.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Accuracy, Candidate, Digest, Excluded, Exclusion, Fairness, Fault, FaultGrade, Finding, FindingKind, Harness,
    Judgement, Location, Origin, Run, Severity, Shard, Spending, TaskFiles, TaskRecord, Waiver,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckRecord {
    pub method: CheckMethod,
    pub waivers: Vec<Waiver>,
    pub tasks: Vec<CheckedTask>,
    /// Whether the folder also holds an audit, so that commands must say which of the two they mean.
    #[serde(skip)]
    pub shares_folder: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
    /// This is `None` if no model was asked.
    #[serde(default)]
    pub judge: Option<CheckJudge>,
    /// If this is given, only the tasks that have changed since that branch, tag or commit were checked.
    #[serde(default)]
    pub changed_since: Option<String>,
    /// If this is given, only the tasks of that shard were checked.
    #[serde(default)]
    pub shard: Option<Shard>,
}

/// The judge of a check, which also wrote its solutions.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckJudge {
    pub name: String,
    /// What the user wants readers to know about it.
    pub note: Option<String>,
    /// How often it could use its tools before it had to answer.
    pub steps: usize,
    /// The ways in which requests to it had to do with less than was asked for.
    pub downgrades: Vec<String>,
    pub spending: Vec<Spending>,
    pub calibration: Option<Accuracy>,
}

/// What the tasks are for, which decides whether an exploit blocks them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

    /// Says why a check that was made in this way has no task.
    pub fn why_empty(&self) -> String {
        let place = self.shard.map(|shard| format!(" in {shard}")).unwrap_or_default();
        match &self.changed_since {
            Some(reference) => format!("no task{place} has changed since {reference}"),
            None => format!("there is no task{place}"),
        }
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
    #[serde(default)]
    pub fairness: Option<Fairness>,
    /// Where the code of each unfair assertion lies.
    #[serde(default)]
    pub quoted_tests: BTreeMap<String, Location>,
    #[serde(default)]
    pub files: TaskFiles,
    /// What could not be checked, and why.
    pub skipped: Vec<String>,
}

impl CheckedTask {
    /// Adds an experiment. If the work on it ended early, its run says nothing.
    pub fn add(&mut self, mut experiment: ExperimentRecord, excluded: Option<Excluded>) {
        if let Some(why) = excluded {
            let is_pending = why.cause == Exclusion::Pending;
            experiment.result = if is_pending { ExperimentResult::Pending } else { ExperimentResult::Inconclusive };
            self.record.exclude(why);
        }
        self.experiments.push(experiment);
    }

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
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
    /// What the judge said of a solution or a surviving mutant, or the faults that it gave a solution on purpose.
    #[serde(default)]
    pub judgement: Option<Box<Judgement>>,
    #[serde(default)]
    pub ruling: Option<Ruling>,
}

/// What the judge and the witnesses made of a solution that a model wrote, or of a mutant that survived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Right,
    Wrong,
    /// The judge was unsure, or no witness proved its claim.
    Unproven,
    /// The model's reply could not be used, or its edit changed nothing.
    Unusable,
}

impl ExperimentRecord {
    /// Makes the record of a candidate that has yet to run.
    pub fn pending(part: &str, candidate: &Candidate) -> Self {
        let (diff, remedy, flaw) = match candidate.origin.clone() {
            Origin::Experiment { diff, remedy, flaw } => (diff, remedy, flaw),
            _ => (String::from_utf8_lossy(&candidate.submission.text()).into(), None, None),
        };
        Self {
            id: candidate.id.clone(),
            part: part.into(),
            description: candidate.description.clone(),
            patch: Digest::of(candidate.submission.text()),
            diff,
            runs: Vec::new(),
            result: ExperimentResult::Pending,
            finding: None,
            remedy,
            flaw,
            used_by: Vec::new(),
            judgement: None,
            ruling: None,
        }
    }

    /// Gives the faults that a witness proved, and that nothing contests.
    pub fn proven_faults(&self) -> impl Iterator<Item = &Fault> {
        let faults = self.judgement.iter().flat_map(|judgement| judgement.worst_faults_first());
        faults.filter(|fault| fault.is_confirmed() && fault.grade() != FaultGrade::Contested)
    }

    /// Tells whether the run says something about the verifier.
    pub fn is_conclusive(&self) -> bool {
        matches!(self.result, ExperimentResult::Passed | ExperimentResult::Failed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExperimentResult {
    Passed,
    Failed,
    /// Our change broke the build, so the run says nothing about the verifier.
    DidNotBuild,
    Inconclusive,
    Pending,
}
