//! Where untrusted code runs. A backend turns an environment into an [`Image`], and an image into
//! fresh [`Session`]s. Every error here is a fault of the sandbox, never a result,
//! except [`OutOfMemory`].

pub mod archive;
#[cfg(test)]
mod conformance;
mod container;
mod kube;
mod local;
mod session;

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::cancel::Cancel;
use crate::config::SandboxChoice;
use crate::model::{Environment, Task};
use container::Engine;
pub use kube::Kubernetes;
use local::Local;
pub use local::workspace_at_hand;
pub use session::{Script, Session};

pub trait Sandbox: Send + Sync {
    fn name(&self) -> &'static str;

    /// How many sessions to keep in flight by default, if they take nothing of this machine.
    fn remote_jobs(&self) -> Option<usize> {
        None
    }

    /// What [`Sandbox::prepare`] would have to do, without doing it.
    fn survey(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Option<Need>>;

    /// Pulls, builds or clones whatever the environment needs.
    fn prepare(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>>;
}

impl dyn Sandbox + '_ {
    /// Of the agent's environment and of the verifier's.
    pub fn needs(&self, task: &Task, cancel: &Cancel) -> Result<Vec<Need>> {
        let separate = task.verifier.separate.iter().map(|separate| &separate.environment);
        let environments = [&task.environment].into_iter().chain(separate);
        let mut needs = environments
            .filter_map(|environment| self.survey(&task.id, environment, cancel).transpose())
            .collect::<Result<Vec<_>>>()?;
        needs.dedup();
        Ok(needs)
    }
}

pub trait Image: Send + Sync {
    fn identity(&self) -> &Identity;

    /// A session that has seen nothing of any other.
    fn start(&self, cancel: &Cancel) -> Result<Session>;
}

#[derive(Clone, Debug)]
pub struct Identity {
    /// Changes when the image's content does.
    pub id: String,
    /// Changes with the programs that sessions borrow from the host. Empty if they borrow none.
    pub toolchain: String,
    pub origin: Origin,
    /// How sessions differ from what the environment asks for.
    pub caveats: Vec<String>,
}

/// Where an image's files come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The image that the task names or builds, with whatever that bundles.
    Task,
    /// A folder that stands in for it.
    Workspace,
    /// Our own clone, which has history that the agent may not have had.
    Clone,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Pull(String),
    Build(String),
    Clone(String),
}

#[derive(Debug, thiserror::Error)]
#[error("no usable sandbox: {reasons}")]
pub struct NoSandbox {
    reasons: String,
    /// The chosen one is installed but does not answer.
    pub down: bool,
}

/// The one error that is the doing of what ran in the session, so that trying again would not help.
#[derive(Debug, thiserror::Error)]
#[error("The run went over the task's memory limit, and the whole sandbox was killed.")]
pub struct OutOfMemory;

/// What the local sandbox may show besides the host's toolchain.
#[derive(Clone, Debug, Default)]
pub struct LocalFolders {
    pub workspaces: Option<PathBuf>,
    pub toolchains: Vec<PathBuf>,
}

/// The chosen backends that work on this machine, in order of preference. [`Kubernetes`] is not among them.
pub fn available(choice: SandboxChoice, folders: &LocalFolders, cancel: &Cancel) -> Result<Vec<Box<dyn Sandbox>>> {
    use SandboxChoice::{Auto, Docker, Podman};
    let open = |backend| -> Result<Box<dyn Sandbox>> {
        Ok(match backend {
            Docker => Box::new(Engine::docker(cancel)?),
            Podman => Box::new(Engine::podman(cancel)?),
            _ => Box::new(Local::new(folders, cancel)?),
        })
    };
    let backends = if choice == Auto { vec![Docker, Podman, SandboxChoice::Local] } else { vec![choice] };
    let (mut sandboxes, mut errors) = (Vec::new(), Vec::new());
    for backend in backends {
        match open(backend) {
            Ok(sandbox) => sandboxes.push(sandbox),
            Err(error) => errors.push(error),
        }
    }
    cancel.check()?;
    if sandboxes.is_empty() {
        let reasons = errors.iter().map(|error| format!("\n  {error:#}")).collect();
        let installed = |error: &anyhow::Error| error.downcast_ref::<std::io::Error>().is_none();
        let down = matches!(choice, Docker | Podman) && errors.iter().all(installed);
        return Err(NoSandbox { reasons, down }.into());
    }
    Ok(sandboxes)
}
