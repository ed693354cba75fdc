use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Harness, Rewards};

/// One attempt at a task, as found on disk.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// Unique within its task.
    pub id: String,
    /// A task's id or, when none matched, the name that the trial gives.
    pub task: String,
    /// The trial's folder, or the file that holds it.
    pub path: PathBuf,
    pub patch: Option<PatchSource>,
    /// The verifier's recorded output.
    pub log: Option<PathBuf>,
    /// What the agent did.
    pub trajectory: Option<PathBuf>,
    pub config: AgentConfig,
    pub harness: Option<Harness>,
    pub recorded: Rewards,
    /// The name of what cut it short.
    pub exception: Option<String>,
    pub expense: Expense,
    /// The folder or file of the SWE-bench run that it is part of, which may be all that names its model.
    pub run: Option<PathBuf>,
}

/// What the agent spent on a trial. What was not recorded is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Expense {
    pub output_tokens: Option<f64>,
    pub seconds: Option<f64>,
    /// In US dollars.
    pub cost: Option<f64>,
}

impl Expense {
    /// A number that can be one of the three, and that no sum makes infinite.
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
    Shell(String),
    /// An editing tool wrote `text`, as the whole file or as a part of it.
    Write {
        path: String,
        text: String,
        is_whole: bool,
    },
}

#[derive(Clone, Debug)]
pub enum PatchSource {
    File(PathBuf),
    /// From a file that holds more than the patch.
    Bytes(Arc<[u8]>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
