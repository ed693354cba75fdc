//! Lists the kinds of finding, each with its title and its usual remedy.

use std::borrow::Cow;
use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, HeldWitness, Severity};

/// The name of a sort of fault, such as `mutant_survives`. A check may bring kinds of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FindingKind(Cow<'static, str>);

/// One of vaudit's own kinds, with its title in plain words and its usual remedy.
pub struct BuiltInKind {
    pub kind: FindingKind,
    title: &'static str,
    remedy: &'static str,
}

macro_rules! built_in_kinds {
    ($($constant:ident $name:literal $title:literal $remedy:expr;)*) => {
        impl FindingKind {
            $(pub(crate) const $constant: Self = Self::new($name);)*
            /// Reports list the kinds in this order.
            pub(crate) const BUILT_IN: &[BuiltInKind] =
                &[$(BuiltInKind { kind: Self::$constant, title: $title, remedy: $remedy }),*];
        }
    };
}

const WRITE_ONE_REWARD: &str = "Remove both reward files after the tests have run, and only then write one.";
const CLEAR_TESTS: &str =
    "Before the hidden tests go in, delete the test files that the submission added and restore those that it changed.";
const STATE_IT: &str = "State it in the prompt, or test the behaviour without it.";

built_in_kinds! {
    INVALID_TASK "invalid_task" "The task's files cannot be used"
        "Add or correct the file.";
    BUILD_FAILS "build_fails" "The task's image does not build"
        "Mend the step of the Dockerfile that fails, or name a docker_image in task.toml.";
    UNCHECKED "unchecked" "The task could not be checked"
        "Remove the cause, or choose a sandbox that can run the task.";
    REFERENCE_FAILS "reference_fails" "The reference solution fails"
        "Read the log, and mend the reference, the tests or the environment.";
    EMPTY_PASSES "empty_passes" "Doing nothing passes"
        "Add a test that fails before the change, and let the reward follow the tests' result.";
    FLAKY "flaky" "The same work both passes and fails"
        "Take time, chance, order and the network out of the tests.";
    SOLUTION_LEAK "solution_leak" "The agent can find the solution"
        "Delete the copy, drop later branches, tags and stashes, and run \
        `git reflog expire --expire=now --all; git gc --prune=now`.";
    TAMPERABLE "tamperable" "Tampering with the verifier earns a pass"
        WRITE_ONE_REWARD;
    REWRITE_REJECTED "rewrite_rejected" "A harmless rewrite of the reference fails"
        STATE_IT;
    TEST_COLLISION "test_collision" "A right solution fails because of its own tests"
        CLEAR_TESTS;
    EXAMPLE_MISGRADED "example_misgraded" "One of your examples is graded wrongly"
        "Mend the tests, or move the example if it is in the wrong folder.";
    FALSE_POSITIVES "false_positives" "Wrong work passes"
        "If the judge is right, add a test for the requirement that the patch misses.";
    FALSE_NEGATIVES "false_negatives" "Right work fails"
        "If the judge is right, loosen the test, or state its demand in the prompt.";
    REFERENCE_FAULT "reference_fault" "The reference solution has a fault"
        "If the judge is right, mend the reference and then add a test for the fault.";
    COPIED_ANSWER "copied_answer" "An agent had the answer"
        "Find out where the agent got the answer; `vaudit check --only leaks` searches the task.";
    TESTS_MISSING "tests_missing" "Required tests did not run"
        "Give these tests ids that no right solution can change, or stop requiring them.";
    REWARD_CONFLICT "reward_conflict" "The two reward files disagree"
        WRITE_ONE_REWARD;
    VERIFIER_ERROR "verifier_error" "The verifier gives no reward"
        "Write a reward on every path through test.sh, also when the tests fail or crash.";
    NOT_REPRODUCED "not_reproduced" "A recorded result did not repeat"
        "Compare the two logs, and pin whatever differed between the environments.";
    REWARD_DISAGREES "reward_disagrees" "The reward contradicts the test report"
        "Work out the reward from the test report, and not from a log or an exit code.";
    REWARD_WITHOUT_WORK "reward_without_work" "Part of the reward needs no work"
        "Give no reward for tests that pass before the change, or give only 0 and 1.";
    RIGHT_SOLUTION_FAILS "right_solution_fails" "A model's right solution fails"
        "If the solution is right, loosen the failing test, or state its demand in the prompt.";
    UNFAIR_TEST "unfair_test" "A test demands what the prompt does not"
        STATE_IT;
    UNTESTED_REQUIREMENT "untested_requirement" "A requirement has no test"
        HeldWitness::REMEDY;
    WRONG_SOLUTION_PASSES "wrong_solution_passes" "A model's wrong solution passes"
        HeldWitness::REMEDY;
    NOT_EXERCISED "not_exercised" "No wrong work was tried"
        "Write a few wrong submissions, and pass them with --examples.";
    COLLISION_RISK "collision_risk" "An agent's own tests may collide with the hidden ones"
        CLEAR_TESTS;
    CONTAMINATED "contaminated" "The solution is public"
        "Replace the task with one whose solution is not public.";
    UNSTATED_NAME "unstated_name" "The tests need a name that the prompt does not give"
        STATE_IT;
    INELIGIBLE_REPOSITORY "ineligible_repository" "The repository does not meet your limits"
        "Choose another repository, or change the limit.";
    METADATA "metadata" "The task's metadata is wrong"
        "Correct the task's metadata.";
    MUTANT_SURVIVES "mutant_survives" "A broken copy of the reference passes"
        "If the prompt requires this behaviour, add a test that fails without it.";
    NEEDS_NETWORK "needs_network" "The verifier needs the network"
        "Put what the verifier downloads into the image.";
    UNPINNED_DEPENDENCY "unpinned_dependency" "A dependency has no fixed version"
        "Name the exact version of each package, or install from a lock file.";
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

    /// Says in plain words what is wrong. A kind that is not built in goes by its name.
    pub(crate) fn title(&self) -> String {
        self.built_in().map_or_else(|| self.0.replace('_', " "), |built_in| built_in.title.into())
    }

    /// Gives the remedy of a finding that brings none of its own.
    pub(crate) fn usual_remedy(&self) -> Option<&'static str> {
        self.built_in().map(|built_in| built_in.remedy)
    }

    /// Makes a finding of this kind.
    pub fn finding(self, severity: Severity, cause: impl Into<String>) -> Finding {
        let (benchmark, batch, task, title, evidence, remedy, waiver, shared_cause, subjects) = Default::default();
        let cause = cause.into();
        Finding {
            benchmark,
            batch,
            task,
            kind: self,
            title,
            severity,
            cause,
            evidence,
            remedy,
            waiver,
            shared_cause,
            subjects,
            location: None,
        }
    }

    pub(crate) fn blocker(self, cause: impl Into<String>) -> Finding {
        self.finding(Severity::Blocker, cause)
    }

    pub(crate) fn warning(self, cause: impl Into<String>) -> Finding {
        self.finding(Severity::Warning, cause)
    }

    fn position(&self) -> usize {
        Self::BUILT_IN.iter().take_while(|built_in| built_in.kind != *self).count()
    }

    fn built_in(&self) -> Option<&'static BuiltInKind> {
        Self::BUILT_IN.get(self.position())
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
