//! Describes the place where an agent or a verifier works.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::Folder;

/// Everything a sandbox needs to know to stand in for a task's container.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub image: ImageSource,
    pub repository: Repository,
    /// With `None`, the image's own working directory is used.
    pub workdir: Option<String>,
    /// Whether the image's entry point is left out.
    pub skips_entry_point: bool,
    pub user: Option<String>,
    pub variables: BTreeMap<String, String>,
    pub limits: Limits,
    /// This bash runs as the agent when a session starts, and makes the state that the agent found.
    pub setup: Option<String>,
    /// These files are put into the working directory when a session starts.
    pub upload: Folder,
    /// A session is ready once this has passed.
    pub healthcheck: Option<Healthcheck>,
    pub compose: Option<Compose>,
}

/// A Docker Compose file, whose service `main` is the task's own container.
#[derive(Clone, Debug)]
pub struct Compose {
    pub file: PathBuf,
    /// These are the host variables that the user passed and that the file names.
    pub variables: BTreeMap<String, String>,
}

impl Compose {
    pub const MAIN: &str = "main";
}

/// A command that is tried until it succeeds, by Docker's rules for a `HEALTHCHECK`.
#[derive(Clone, Debug)]
pub struct Healthcheck {
    pub command: String,
    pub timeout: Duration,
    pub interval: Duration,
    /// The check fails after this many failures.
    pub retries: u32,
    /// Failures in this first period do not count, and `start_interval` lies between them.
    pub start_period: Duration,
    pub start_interval: Duration,
}

/// How a container engine gets the image: by name, else by building it.
#[derive(Clone, Debug, Default)]
pub struct ImageSource {
    pub name: Option<String>,
    /// A folder with a `Dockerfile`.
    pub context: Option<PathBuf>,
    pub build_timeout: Duration,
}

/// Where a sandbox without images finds the code, and where the image would have put it.
#[derive(Clone, Debug, Default)]
pub struct Repository {
    /// The task's own copy of the repository.
    pub bundled: Option<PathBuf>,
    pub url: Option<String>,
    pub commit: Option<String>,
    /// Whether the agent starts from an empty folder.
    pub starts_empty: bool,
    pub workdir: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub cpus: Option<f64>,
    pub memory_mb: Option<u64>,
    /// Only a cluster reserves this, as under Harbor.
    pub storage_mb: Option<u64>,
    pub network: Network,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Network {
    #[default]
    Public,
    /// The task allows only some hosts. No sandbox filters by host, so this runs with no network.
    Allowlist,
    None,
}
