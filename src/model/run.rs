use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Digest;

/// One finished run of a verifier. A fault of the sandbox is an error, never a `Run`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub ending: Ending,
    pub seconds: f64,
    pub log: Digest,
    /// A JSON list of [`TestResult`].
    pub tests: Digest,
    /// What was odd about how the harness came to this result, a sentence each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quirks: Vec<String>,
    /// Whether another sandbox of ours ran at any moment of this run.
    #[serde(default)]
    pub shared_machine: bool,
    /// The seconds that the verifier was allowed.
    #[serde(default)]
    pub time_limit: Option<f64>,
    /// What `solve.sh` or a trial's script printed, if it succeeded. If it failed, that is in the log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script_log: Option<Digest>,
    #[serde(default)]
    pub diagnosis: Diagnosis,
    /// Whether it started with the build caches of the empty patch's run.
    #[serde(default)]
    pub is_warm: bool,
    /// The ids of the candidates that it ran as one patch, if there were several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
}

/// What a run's log and report say about its result. Findings quote this, since they are worked out without a store.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Diagnosis {
    /// Why the run did not pass, in a sentence.
    pub cause: Option<String>,
    /// How the test report contradicts the reward, as a clause.
    pub contradiction: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished(Rewards),
    TimedOut,
    PatchRejected,
}

/// Both reward files are kept, because harnesses differ in which one they read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewards {
    pub json: Option<Reward>,
    pub txt: Option<Reward>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reward {
    Value(f64),
    Unusable(String),
    /// The harness gives a verdict and writes no reward file.
    Verdict(Grade),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Harness {
    #[default]
    Harbor,
    Pier,
}

/// What a verifier made of a submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Grade {
    /// It gave the full reward.
    Pass,
    /// It gave less, or ran out of time.
    Fail,
    /// It gave no usable reward.
    Error,
}

impl Run {
    /// The quirk of a run that took the place of one that shared the machine and ended otherwise.
    pub const DIFFERED_UNDER_LOAD: &str = "A run beside other sandboxes ended otherwise, so only its repeat with the \
        machine to itself counts; a lower --jobs may avoid this.";

    /// Wraps a result that was recorded elsewhere, without its log or tests.
    pub fn recorded(rewards: Rewards) -> Self {
        Self {
            ending: Ending::Finished(rewards),
            seconds: 0.0,
            log: Digest::of(""),
            tests: Digest::of("[]"),
            quirks: Vec::new(),
            shared_machine: false,
            time_limit: None,
            script_log: None,
            diagnosis: Diagnosis::default(),
            is_warm: false,
            candidates: Vec::new(),
        }
    }

    pub fn grade(&self, harness: Harness) -> Option<Grade> {
        self.ending.grade(harness)
    }

    /// Tells whether the submission passed, if this run shows that.
    pub fn passed(&self, harness: Harness) -> Option<bool> {
        self.grade(harness).and_then(Grade::passed)
    }

    pub fn differed_under_load(&self) -> bool {
        self.quirks.iter().any(|quirk| quirk == Self::DIFFERED_UNDER_LOAD)
    }

    /// Gives the number that the verifier wrote, if it wrote one.
    pub fn reward(&self, harness: Harness) -> Option<f64> {
        let Ending::Finished(rewards) = &self.ending else { return None };
        if let Reward::Value(value) = rewards.preferred(harness)? { Some(*value) } else { None }
    }

    /// Gives the reward if it is more than nothing and less than a pass.
    pub fn partial_reward(&self, harness: Harness) -> Option<f64> {
        self.reward(harness).filter(|reward| 0.0 < *reward && *reward < 1.0)
    }
}

impl Ending {
    /// Gives `None` when the patch never reached the tests. A timeout is a fail, since trials run only
    /// where the reference met the limit.
    pub fn grade(&self, harness: Harness) -> Option<Grade> {
        match self {
            Self::Finished(rewards) => Some(rewards.grade(harness)),
            Self::TimedOut => Some(Grade::Fail),
            Self::PatchRejected => None,
        }
    }
}

impl Grade {
    pub(crate) fn of(passed: bool) -> Self {
        if passed { Self::Pass } else { Self::Fail }
    }

    pub(crate) fn passed(self) -> Option<bool> {
        (self != Self::Error).then_some(self == Self::Pass)
    }
}

impl Rewards {
    pub fn verdict(grade: Grade) -> Self {
        Self { json: Some(Reward::Verdict(grade)), txt: None }
    }

    /// Each harness prefers one file. If that one is unusable, neither falls back to the other.
    fn preferred(&self, harness: Harness) -> Option<&Reward> {
        match harness {
            Harness::Harbor => self.json.as_ref().or(self.txt.as_ref()),
            Harness::Pier => self.txt.as_ref().or(self.json.as_ref()),
        }
    }

    pub fn grade(&self, harness: Harness) -> Grade {
        match self.preferred(harness) {
            Some(Reward::Value(value)) if *value >= 1.0 => Grade::Pass,
            Some(Reward::Value(_)) => Grade::Fail,
            Some(Reward::Verdict(grade)) => *grade,
            Some(Reward::Unusable(_)) | None => Grade::Error,
        }
    }

    pub fn conflict(&self) -> bool {
        self.grade(Harness::Harbor) != self.grade(Harness::Pier)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TimedOut => f.write_str("the time limit was exceeded"),
            Self::PatchRejected => f.write_str("the patch did not apply"),
            Self::Finished(Rewards { json, txt }) => match (json, txt) {
                (None, None) => f.write_str("no reward file was written"),
                (Some(verdict @ Reward::Verdict(_)), _) => write!(f, "the harness {verdict}"),
                (Some(json), None) => write!(f, "reward.json {json}"),
                (None, Some(txt)) => write!(f, "reward.txt {txt}"),
                (Some(json), Some(txt)) => write!(f, "reward.json {json} and reward.txt {txt}"),
            },
        }
    }
}

impl fmt::Display for Reward {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "is {value}"),
            Self::Unusable(why) => f.write_str(why),
            Self::Verdict(Grade::Pass) => f.write_str("says resolved"),
            Self::Verdict(Grade::Fail) => f.write_str("says unresolved"),
            Self::Verdict(Grade::Error) => f.write_str("gives no verdict"),
        }
    }
}

/// One test in a verifier's report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestResult {
    /// The test's id in the report.
    pub name: String,
    /// This says how the test ended.
    pub status: TestStatus,
    /// What the report says about a failure.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

impl TestResult {
    pub(crate) fn new(name: &str, status: TestStatus) -> Self {
        Self { name: name.into(), status, message: String::new() }
    }
}

/// How a test ended, in order from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TestStatus {
    /// It ran and passed.
    Passed,
    /// The suite chose not to run it.
    Skipped,
    /// The verifier requires it, and the suite did not report it.
    Missing,
    /// It failed or crashed.
    Failed,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_harness_reads_its_own_file_and_never_falls_back() {
        let both = Rewards { json: Some(Reward::Value(0.0)), txt: Some(Reward::Value(1.0)) };
        assert_eq!(both.grade(Harness::Harbor), Grade::Fail);
        assert_eq!(both.grade(Harness::Pier), Grade::Pass);
        assert!(both.conflict());

        let bad_preferred = Rewards { json: Some(Reward::Unusable("is empty".into())), ..both };
        assert_eq!(bad_preferred.grade(Harness::Harbor), Grade::Error);

        let partial = Rewards { json: None, txt: Some(Reward::Value(0.9)) };
        assert_eq!(partial.grade(Harness::Harbor), Grade::Fail);
        assert!(!partial.conflict());
    }
}
