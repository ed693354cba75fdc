use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Harness, Rewards};

/// One attempt at a task, as found on disk.
#[derive(Clone, Debug)]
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
}

#[derive(Clone, Debug)]
pub enum PatchSource {
    File(PathBuf),
    /// From a file that holds more than the patch.
    Bytes(Arc<[u8]>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
