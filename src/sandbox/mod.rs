//! Runs untrusted code. A backend turns an environment into an [`Image`], and an image into
//! fresh [`Session`]s. Every error here is a fault of the sandbox, never a result,
//! except [`OutOfMemory`].

pub mod archive;
#[cfg(test)]
mod conformance;
mod container;
mod kube;
mod local;
mod outages;
mod session;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::config::SandboxSettings;
use crate::model::{Environment, Task};
use crate::util::cancel::Cancel;
use crate::util::host::Capacity;
pub use container::{OwnImage, engines};
pub use local::workspace_at_hand;
pub use outages::is_outage;
pub use session::{MAX_ARCHIVE_BYTES, Script, Session, is_root, unpacking};

const NO_IMAGE: &str = "the task has no docker_image and no Dockerfile; add one, or use --sandbox local";

pub trait Sandbox: Send + Sync {
    fn name(&self) -> &'static str;

    /// Returns how many sessions to run at once by default, if they run on other machines.
    fn remote_jobs(&self) -> Option<usize> {
        None
    }

    /// Returns the cores and memory that its sessions share, if those are not this machine's own.
    fn capacity(&self) -> Option<Capacity> {
        None
    }

    /// Tells whether it can start the services of a Docker Compose file.
    fn runs_compose(&self) -> bool {
        false
    }

    /// Returns what [`Sandbox::prepare`] would have to do, without doing it.
    fn survey(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Option<Need>>;

    /// Downloads early what [`Sandbox::prepare`] will need, if that takes no processor time from the runs.
    fn prefetch(&self, _environment: &Environment, _cancel: &Cancel) {}

    /// Pulls, builds or clones whatever the environment needs.
    fn prepare(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>>;
}

impl dyn Sandbox + '_ {
    /// Returns what it would take to prepare the agent's environment and the verifier's.
    pub fn needs(&self, task: &Task, cancel: &Cancel) -> Result<Vec<Need>> {
        self.require_support(task)?;
        let needs =
            task.environments().filter_map(|environment| self.survey(&task.id, environment, cancel).transpose());
        needs.process_results(|needs| needs.dedup().collect())
    }

    pub fn require_support(&self, task: &Task) -> Result<(), Unsupported> {
        if self.runs_compose() || task.environments().all(|environment| environment.compose.is_none()) {
            return Ok(());
        }
        let name = self.name();
        Err(Unsupported(format!(
            "the {name} sandbox cannot run Docker Compose, which the task needs; use --sandbox docker"
        )))
    }
}

pub trait Image: Send + Sync {
    fn identity(&self) -> &Identity;

    /// Tells whether a process that one script leaves running is still there for the next.
    fn keeps_processes(&self) -> bool {
        true
    }

    /// Tells whether a script that names no user is known to run as root.
    fn runs_as_root(&self) -> bool {
        false
    }

    /// Starts a session that shares no state with any other.
    fn start(&self, cancel: &Cancel) -> Result<Session>;
}

#[derive(Clone, Debug)]
pub struct Identity {
    /// This changes when the image's content does.
    pub id: String,
    /// This changes with the host's programs that sessions use, and is empty if they use none.
    pub toolchain: String,
    pub origin: Origin,
    /// These say how sessions differ from what the environment asks for.
    pub caveats: Vec<String>,
}

/// Where an image's files come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The image that the task names or builds, with whatever that bundles.
    Task,
    /// A folder on the host that replaces the image.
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
    /// Whether the chosen backend is installed but does not answer.
    pub down: bool,
}

/// A backend is installed but does not answer, so that the same command may work later.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
struct Unresponsive(anyhow::Error);

/// The code in the session caused this error, unlike all others, so trying again would not help.
#[derive(Debug, thiserror::Error)]
#[error("The run went over the task's memory limit, and the whole sandbox was killed.")]
pub struct OutOfMemory;

/// The task needs something that this sandbox cannot or will not do, so trying again would not help.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

/// The task's own Dockerfile is at fault, and no registry or network. The text holds the step's error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BuildFails(pub String);

/// One kind of sandbox that `--sandbox` can name.
pub struct Backend {
    pub name: &'static str,
    /// Whether `auto` tries it.
    is_automatic: bool,
    open: fn(&SandboxSettings, &Cancel) -> Result<Box<dyn Sandbox>>,
}

/// Every backend, in the order in which `auto` prefers them.
pub const BACKENDS: &[Backend] = &[container::DOCKER, container::PODMAN, local::BACKEND, kube::BACKEND];

/// Opens the chosen backend or, if none was chosen, all the automatic ones that work on this machine.
pub fn open(settings: &SandboxSettings, cancel: &Cancel) -> Result<Vec<Box<dyn Sandbox>>> {
    let chosen = settings.backend.as_deref();
    let wanted = BACKENDS.iter().filter(|backend| chosen.map_or(backend.is_automatic, |name| name == backend.name));
    let (sandboxes, errors): (Vec<_>, Vec<_>) = wanted.map(|kind| (kind.open)(settings, cancel)).partition_result();
    cancel.check()?;
    let names = BACKENDS.iter().map(|backend| backend.name).join(", ");
    anyhow::ensure!(sandboxes.len() + errors.len() > 0, "there is no such sandbox; choose one of {names}");
    if sandboxes.is_empty() {
        let reasons = errors.iter().map(|error| format!("\n  {error:#}")).collect();
        return Err(NoSandbox { reasons, down: matches!(&errors[..], [only] if only.is::<Unresponsive>()) }.into());
    }
    Ok(sandboxes)
}
