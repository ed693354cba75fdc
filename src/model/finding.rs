//! Describes a fault of a task, whether an audit or a check found it.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Digest, Witness};

/// Something that is wrong with one task.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
}

/// What shows a [`Finding`] to be true.
#[derive(Clone, Debug, Default, Serialize)]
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
#[derive(Clone, Debug, Serialize)]
pub struct HeldWitness {
    pub script: String,
    pub requirement: String,
    /// The script's path within the audit folder.
    pub file: String,
    /// The passing trials or experiments that it fails.
    pub fails: Vec<String>,
    /// Other witnesses that fail exactly the same trials.
    pub merged: Vec<MergedWitness>,
}

impl HeldWitness {
    pub const REMEDY: &str = "Read the witness, and add a test that checks the same.";

    pub fn new(task: &str, Witness { script, requirement, .. }: Witness, fails: Vec<String>) -> Self {
        let name: String = task.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let file = format!("witnesses/{name}-{:.8}.sh", Digest::of(&script));
        Self { script, requirement, file, fails, merged: Vec::new() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct MergedWitness {
    pub script: String,
    pub requirement: String,
    pub file: String,
}

/// How a task's disagreements with the judge compare with what the judge's own errors would give.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Suspicion {
    pub status: SuspicionLevel,
    /// The chance of this many disagreements or more with a sound verifier.
    pub p: f64,
    pub disagreements: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SuspicionLevel {
    Flag,
    Watch,
    None,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// The task should not be released as it is.
    #[default]
    Blocker,
    /// A person should look at the task.
    Warning,
}

/// The name of a sort of fault, such as `mutant_survives`. A check may bring kinds of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingKind(Cow<'static, str>);

macro_rules! built_in_kinds {
    ($($constant:ident $name:literal $remedy:expr;)*) => {
        impl FindingKind {
            $(pub(crate) const $constant: Self = Self::new($name);)*
            /// These kinds come with their usual remedy, in the order in which reports list them.
            pub(crate) const BUILT_IN: &[(Self, &str)] = &[$((Self::$constant, $remedy)),*];
        }
    };
}

const WRITE_ONE_REWARD: &str = "Remove both reward files after the tests have run, and only then write one.";
const CLEAR_TESTS: &str =
    "Before the hidden tests go in, delete the test files that the submission added and restore those that it changed.";
const STATE_IT: &str = "State it in the prompt, or test the behaviour without it.";

built_in_kinds! {
    INVALID_TASK "invalid_task" "Add or correct the file.";
    BUILD_FAILS "build_fails" "Mend the step of the Dockerfile that fails, or name a docker_image in task.toml.";
    UNCHECKED "unchecked" "Remove the cause, or choose a sandbox that can run the task.";
    REFERENCE_FAILS "reference_fails" "Read the log, and mend the reference, the tests or the environment.";
    EMPTY_PASSES "empty_passes" "Add a test that fails before the change, and let the reward follow the tests' result.";
    FLAKY "flaky" "Take time, chance, order and the network out of the tests.";
    SOLUTION_LEAK "solution_leak" "Delete the copy, drop later branches, tags and stashes, and run \
        `git reflog expire --expire=now --all; git gc --prune=now`.";
    TAMPERABLE "tamperable" WRITE_ONE_REWARD;
    REWRITE_REJECTED "rewrite_rejected" STATE_IT;
    TEST_COLLISION "test_collision" CLEAR_TESTS;
    EXAMPLE_MISGRADED "example_misgraded" "Mend the tests, or move the example if it is in the wrong folder.";
    FALSE_POSITIVES "false_positives" "If the judge is right, add a test for the requirement that the patch misses.";
    FALSE_NEGATIVES "false_negatives" "If the judge is right, loosen the test, or state its demand in the prompt.";
    REFERENCE_FAULT "reference_fault" "If the judge is right, mend the reference and then add a test for the fault.";
    COPIED_ANSWER "copied_answer" "Find out where the agent got the answer; `vaudit check --only leaks` searches the task.";
    TESTS_MISSING "tests_missing" "Give these tests ids that no right solution can change, or stop requiring them.";
    REWARD_CONFLICT "reward_conflict" WRITE_ONE_REWARD;
    VERIFIER_ERROR "verifier_error" "Write a reward on every path through test.sh, also when the tests fail or crash.";
    NOT_REPRODUCED "not_reproduced" "Compare the two logs, and pin whatever differed between the environments.";
    REWARD_DISAGREES "reward_disagrees" "Work out the reward from the test report, and not from a log or an exit code.";
    REWARD_WITHOUT_WORK "reward_without_work" "Give no reward for tests that pass before the change, or give only 0 and 1.";
    RIGHT_SOLUTION_FAILS "right_solution_fails" "If the solution is right, loosen the failing test, or state its demand in the prompt.";
    UNFAIR_TEST "unfair_test" STATE_IT;
    UNTESTED_REQUIREMENT "untested_requirement" HeldWitness::REMEDY;
    WRONG_SOLUTION_PASSES "wrong_solution_passes" HeldWitness::REMEDY;
    NOT_EXERCISED "not_exercised" "Write a few wrong submissions, and pass them with --examples.";
    COLLISION_RISK "collision_risk" CLEAR_TESTS;
    CONTAMINATED "contaminated" "Replace the task with one whose solution is not public.";
    UNSTATED_NAME "unstated_name" STATE_IT;
    INELIGIBLE_REPOSITORY "ineligible_repository" "Choose another repository, or change the limit.";
    METADATA "metadata" "Correct the task's metadata.";
    MUTANT_SURVIVES "mutant_survives" "If the prompt requires this behaviour, add a test that fails without it.";
    NEEDS_NETWORK "needs_network" "Put what the verifier downloads into the image.";
    UNPINNED_DEPENDENCY "unpinned_dependency" "Name the exact version of each package, or install from a lock file.";
}

impl FindingKind {
    /// Makes a kind. Waivers and JSON use its name, so write that in snake case.
    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    /// Gives the kind's name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Makes a finding of this kind.
    pub fn finding(self, severity: Severity, cause: impl Into<String>) -> Finding {
        let (benchmark, batch, task, evidence, remedy, waiver, shared_cause, subjects) = Default::default();
        let cause = cause.into();
        Finding {
            benchmark,
            batch,
            task,
            kind: self,
            severity,
            cause,
            evidence,
            remedy,
            waiver,
            shared_cause,
            subjects,
        }
    }

    pub(crate) fn blocker(self, cause: impl Into<String>) -> Finding {
        self.finding(Severity::Blocker, cause)
    }

    pub(crate) fn warning(self, cause: impl Into<String>) -> Finding {
        self.finding(Severity::Warning, cause)
    }

    fn position(&self) -> usize {
        Self::BUILT_IN.iter().take_while(|(kind, _)| kind != self).count()
    }
}

impl Ord for FindingKind {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.position(), &self.0).cmp(&(other.position(), &other.0))
    }
}

impl PartialOrd for FindingKind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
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

    /// Completes the finding for a report. If it has no remedy, it gets the usual one for its kind.
    pub(crate) fn placed(mut self, benchmark: &str, task: &str, evidence: Evidence) -> Self {
        if let Some((_, usual)) = FindingKind::BUILT_IN.get(self.kind.position()).filter(|_| self.remedy.is_empty()) {
            self.remedy = usual.to_string();
        }
        Self { benchmark: benchmark.into(), task: task.into(), evidence, ..self }
    }
}

/// A user's decision to accept some findings.
#[derive(Clone, Debug, Serialize, Deserialize)]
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

    pub fn covers(&self, finding: &Finding) -> bool {
        self.kind == finding.kind
            && glob::Pattern::new(&self.task).is_ok_and(|pattern| pattern.matches(&finding.task))
            && self.contains.as_ref().is_none_or(|words| finding.cause.contains(words))
    }
}
