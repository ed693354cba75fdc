//! Holds the settings of sandboxes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::ClusterSettings;

/// Where verifiers run. By default, each task takes the first of Docker, Podman and `local` that can run it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct SandboxSettings {
    /// Chooses one backend: `docker`, `podman`, `local` or `kubernetes`.
    pub backend: Option<String>,
    /// For the local sandbox, a folder in which `<task>/` is each task's repository at its base commit.
    pub workspaces: Option<PathBuf>,
    /// For the local sandbox, more folders to show read-only. Each one's `bin` goes on `PATH`.
    pub toolchains: Vec<PathBuf>,
    /// The values that `${NAME}` in a `task.toml` may be filled with. They are hidden in logs.
    pub variables: BTreeMap<String, String>,
    /// Every verifier's time limit is multiplied by this.
    pub verifier_timeout_multiplier: Option<f64>,
    pub(crate) cluster: ClusterSettings,
    /// The command's inputs. A task may name a repository on the host only within these.
    pub(crate) inputs: Vec<PathBuf>,
}
