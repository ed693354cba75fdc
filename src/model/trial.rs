use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Grade, Harness, Overrides, Rewards, TrialStatus};

/// One attempt at a task, as found on disk.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// The id is unique within its task.
    pub id: String,
    /// A task's id or, when none matched, the name that the trial gives.
    pub task: String,
    /// The trial's folder, or the file that holds it.
    pub path: PathBuf,
    pub patch: Option<PatchSource>,
    /// A script that does the agent's work.
    pub script: Option<PathBuf>,
    /// Whether the trial's folder has a manifest of saved artifacts.
    pub has_artifacts: bool,
    pub overrides: Overrides,
    /// The verifier's recorded output.
    pub log: Option<PathBuf>,
    /// The file that records what the agent did.
    pub trajectory: Option<PathBuf>,
    pub config: AgentConfig,
    pub harness: Option<Harness>,
    pub recorded: Rewards,
    /// The name of the exception that ended the trial early.
    pub exception: Option<String>,
    /// Whether the reward counts in spite of any exception, if the harness says so.
    pub reward_valid: Option<bool>,
    pub expense: Expense,
    /// The folder or file of the SWE-bench run that it is part of, which may be all that names its model.
    pub run: Option<PathBuf>,
    /// The harness's id for the agent's work, which copies and regrades of a trial share.
    pub original_id: Option<String>,
    pub is_regrade: bool,
}

impl Trial {
    pub fn can_be_rerun(&self) -> bool {
        self.patch.is_some() || self.script.is_some() || self.has_artifacts
    }

    /// Returns the grade that the recorded reward gives, whatever exception there was.
    pub fn recorded_grade(&self) -> Option<Grade> {
        (self.recorded != Rewards::default()).then(|| self.recorded.grade(self.harness.unwrap_or_default()))
    }

    /// Names the trouble outside the agent and the verifier for which the recorded reward does not count.
    pub fn voided_by(&self) -> Option<&str> {
        use TrialStatus::{EnvironmentError, NetworkError, OtherError, ProviderError};
        let is_void = matches!(self.status(), EnvironmentError | NetworkError | OtherError | ProviderError);
        is_void.then(|| self.exception.as_deref().unwrap_or("an error"))
    }

    pub fn status(&self) -> TrialStatus {
        let grade = self.recorded_grade();
        let status = TrialStatus::of(grade, self.exception.as_deref());
        // The harness's own word on a reward counts for more than the name of an exception.
        match (self.reward_valid, status.passed()) {
            (Some(false), Some(_)) if grade.is_some() => TrialStatus::OtherError,
            (Some(true), None) => TrialStatus::of(grade, None),
            _ => status,
        }
    }
}

/// What the agent spent on a trial. What was not recorded is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Expense {
    pub output_tokens: Option<f64>,
    pub seconds: Option<f64>,
    /// The cost is in US dollars.
    pub cost: Option<f64>,
}

impl Expense {
    /// Accepts a number that is not negative, and is small enough that no sum of such numbers is infinite.
    pub fn amount(value: &serde_json::Value) -> Option<f64> {
        value.as_f64().filter(|amount| (0.0..1e15).contains(amount))
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            output_tokens: self.output_tokens.or(other.output_tokens),
            seconds: self.seconds.or(other.seconds),
            cost: self.cost.or(other.cost),
        }
    }
}

/// One thing that an agent did with its tools.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// The agent ran this script.
    Shell(String),
    /// An editing tool wrote `text`, as the whole file or as a part of it.
    Write { path: String, text: String, is_whole: bool },
}

#[derive(Clone, Debug)]
pub enum PatchSource {
    File(PathBuf),
    /// The patch was taken from a file that holds other data too.
    Bytes(Arc<[u8]>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct AgentConfig {
    pub model: Option<String>,
    pub agent: Option<String>,
    pub effort: Option<String>,
}

impl fmt::Display for AgentConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.model.as_deref().unwrap_or("unknown model"))?;
        if let Some(effort) = &self.effort {
            write!(f, " ({effort})")?;
        }
        self.agent.iter().try_for_each(|agent| write!(f, " under {agent}"))
    }
}
