//! Describes a fault of a task, whether an audit or a check found it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Digest, FindingKind, Location, Witness};

/// Something that is wrong with one task.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the benchmark, or of a check's batch.
    #[serde(default)]
    pub benchmark: String,
    /// A check's JSON also gives that name under this key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) batch: Option<String>,
    /// The task's id.
    #[serde(default)]
    pub task: String,
    /// What sort of fault this is.
    pub kind: FindingKind,
    /// The kind in plain words. It is worked out for each report.
    #[serde(default)]
    pub(crate) title: String,
    /// Whether it blocks the task's release.
    pub severity: Severity,
    /// What was seen, in a sentence or two.
    #[serde(rename = "detail")]
    pub cause: String,
    /// What shows the fault. It is worked out for each report, so it is not read from a store.
    #[serde(flatten, skip_deserializing)]
    pub evidence: Evidence,
    /// How to mend the task.
    #[serde(default)]
    pub remedy: String,
    /// The reason for which somebody has accepted the fault.
    pub waiver: Option<String>,
    /// Findings that one flaw causes in several tasks have the same id here.
    #[serde(default)]
    pub shared_cause: Option<String>,
    /// For a leak, where it lies. For unpinned packages, the file that installs them, and then their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) subjects: Vec<String>,
    /// Where the fault lies, if the check that found it knows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) location: Option<Location>,
}

/// What shows a [`Finding`] to be true.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The trials that show it.
    pub trials: Vec<String>,
    /// The change that an experiment made.
    pub diff: Option<String>,
    /// A command that shows the first of the trials, or that runs the check which finds it again.
    pub command: Option<String>,
    /// A command that shows a check's stored runs.
    pub show: Option<String>,
    /// The part of a check that found it.
    #[serde(skip)]
    pub(crate) part: Option<String>,
    pub(crate) suspicion: Option<Suspicion>,
    pub(crate) witnesses: Vec<HeldWitness>,
}

/// A judge's script that passes on the reference and fails on trials that passed, and so a test that the task lacks.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct HeldWitness {
    pub script: String,
    pub requirement: String,
    /// The script's path within the audit folder.
    pub file: String,
    /// The trial or experiment whose fault it was written to show.
    pub written_for: String,
    /// The passing trials or experiments that it fails.
    pub fails: Vec<String>,
    /// Other witnesses that fail exactly the same trials.
    pub merged: Vec<MergedWitness>,
}

impl HeldWitness {
    pub const REMEDY: &str = "Read the witness, and add a test that checks the same.";

    pub fn new(task: &str, witness: &Witness, written_for: &str, fails: Vec<String>) -> Self {
        let Witness { script, requirement, .. } = witness.clone();
        let name: String = task.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let file = format!("witnesses/{name}-{:.8}.sh", Digest::of(&script));
        Self { script, requirement, file, written_for: written_for.into(), fails, merged: Vec::new() }
    }

    pub fn fails_its_trial(&self) -> bool {
        self.fails.contains(&self.written_for)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MergedWitness {
    pub script: String,
    pub requirement: String,
    pub file: String,
}

/// How a task's disagreements with the judge compare with what the judge's own errors would give.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Suspicion {
    pub status: SuspicionLevel,
    /// The chance of this many disagreements or more with a sound verifier.
    pub p: f64,
    pub disagreements: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuspicionLevel {
    Flag,
    Watch,
    None,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// The task should not be released as it is.
    #[default]
    Blocker,
    /// A person should look at the task.
    Warning,
}

impl Finding {
    /// Says how to mend the task. Every finding of a kind that is not built in needs this.
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// Names the flaw behind the finding, so that other tasks with that flaw are shown together with this one.
    pub(crate) fn caused_by(self, flaw: &str) -> Self {
        Self { shared_cause: Some(format!("{}/{flaw}", self.kind)), ..self }
    }

    pub(crate) fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    /// Completes the finding for a report. If it has no remedy, it gets the usual one for its kind.
    pub(crate) fn placed(mut self, benchmark: &str, task: &str, evidence: Evidence) -> Self {
        if let Some(usual) = self.kind.usual_remedy().filter(|_| self.remedy.is_empty()) {
            self.remedy = usual.into();
        }
        Self { benchmark: benchmark.into(), task: task.into(), title: self.kind.title(), evidence, ..self }
    }
}

/// A user's decision to accept some findings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// A pattern for task ids, with wildcards.
    pub task: String,
    pub kind: FindingKind,
    /// If this is given, only findings whose cause holds these words are waived.
    pub contains: Option<String>,
    pub reason: String,
    /// The last day on which the waiver holds, as `2027-01-31`.
    #[serde(default)]
    pub expires: Option<String>,
}

impl Waiver {
    pub fn has_expired(&self, today: &str) -> bool {
        self.expires.as_deref().is_some_and(|last_day| last_day < today)
    }

    pub fn names(&self, task: &str) -> bool {
        glob::Pattern::new(&self.task).is_ok_and(|pattern| pattern.matches(task))
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.kind == finding.kind
            && self.names(&finding.task)
            && self.contains.as_ref().is_none_or(|words| finding.cause.contains(words))
    }
}
