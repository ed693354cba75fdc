//! Bubblewrap with the host's toolchain, for a machine with no container engine.

mod jail;
mod toolchain;
mod workspace;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Identity, Image, LocalFolders, Need, Origin, Sandbox, Script, Session};
use crate::cancel::Cancel;
use crate::model::{Environment, Network};
use crate::{files, text};
use jail::Jail;
use toolchain::Toolchain;
use workspace::Workspace;
pub use workspace::workspace_at_hand;

const DEFAULT_WORKDIR: &str = "/app";

pub struct Local {
    toolchain: Arc<Toolchain>,
    workspaces: Option<PathBuf>,
}

impl Local {
    pub fn new(folders: &LocalFolders, cancel: &Cancel) -> Result<Self> {
        let toolchain = Arc::new(Toolchain::of_host(&folders.toolchains));
        let try_it = || {
            Session::new(Jail::new(&toolchain, Path::new(DEFAULT_WORKDIR), false)?, cancel).chore(&Script::new("true"))
        };
        try_it().context(
            "bubblewrap does not work (install the `bubblewrap` package, and allow unprivileged user namespaces)",
        )?;
        Ok(Self { toolchain, workspaces: folders.workspaces.clone() })
    }

    fn workdir(&self, environment: &Environment) -> Result<PathBuf> {
        let named = environment.workdir.as_ref().or(environment.repository.workdir.as_ref());
        let workdir = Path::new(named.map(String::as_str).filter(|path| *path != "/").unwrap_or(DEFAULT_WORKDIR));
        let plain = workdir.is_absolute() && workdir.components().all(|part| part != Component::ParentDir);
        ensure!(
            plain && self.toolchain.leaves_writable(workdir),
            "the working directory {} cannot be made beside the host's toolchain; set another in task.toml, or use a container",
            workdir.display()
        );
        Ok(workdir.to_owned())
    }
}

impl Sandbox for Local {
    fn name(&self) -> &'static str {
        "local"
    }

    fn survey(&self, task: &str, environment: &Environment, _cancel: &Cancel) -> Result<Option<Need>> {
        self.workdir(environment)?;
        Ok(Workspace::locate(self.workspaces.as_deref(), task, &environment.repository)?.need())
    }

    fn prepare(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>> {
        let workdir = self.workdir(environment)?;
        let workspace = Workspace::locate(self.workspaces.as_deref(), task, &environment.repository)?;
        let origin = if matches!(workspace, Workspace::Clone { .. }) { Origin::Clone } else { Origin::Workspace };
        let workspace = workspace.obtain(cancel)?;
        let content = workspace.as_deref().map(files::digest_folder).transpose()?;
        let identity = Identity {
            id: content.map_or("empty workspace".into(), |digest| format!("workspace:{digest}")),
            toolchain: self.toolchain.fingerprint.to_string(),
            origin,
            caveats: unenforced(environment).into_iter().collect(),
        };
        let online = environment.limits.network == Network::Public;
        let mut image = LocalImage { toolchain: Arc::clone(&self.toolchain), identity, workspace, workdir, online };
        if let Some(base) = &environment.repository.commit {
            image.check_commit(base, cancel)?;
        }
        Ok(Box::new(image))
    }
}

fn unenforced(environment: &Environment) -> Option<String> {
    let limits = match (environment.limits.cpus, environment.limits.memory_mb) {
        (Some(_), Some(_)) => "CPU and memory limits",
        (Some(_), None) => "CPU limit",
        (None, Some(_)) => "memory limit",
        (None, None) => return None,
    };
    Some(format!("the local sandbox cannot enforce the task's {limits}"))
}

struct LocalImage {
    toolchain: Arc<Toolchain>,
    identity: Identity,
    workspace: Option<PathBuf>,
    workdir: PathBuf,
    online: bool,
}

impl LocalImage {
    /// A clone left at its newest commit is an easy slip, and would read as a faulty verifier.
    fn check_commit(&mut self, base: &str, cancel: &Cancel) -> Result<()> {
        let Some(workspace) = self.workspace.as_ref().filter(|path| path.join(".git").is_dir()) else { return Ok(()) };
        let script = r#"git rev-parse HEAD; git rev-parse --quiet --verify --end-of-options "$1^{commit}"; true"#;
        let output = self.start(cancel)?.chore(&Script::new(script).arguments(&[base.to_owned()]))?;
        let commits = String::from_utf8_lossy(&output.stdout);
        let mut commits = commits.lines();
        let (head, base_id) = (commits.next().unwrap_or_default(), commits.next());
        ensure!(
            base_id.is_none_or(|id| id == head),
            "{} is at commit {head}, not at the task's base commit; run `git checkout {}` there",
            workspace.display(),
            text::shell_word(base)
        );
        // Verifiers read history too, so the same files at another commit are another image.
        self.identity.id.push_str(&format!(" at {head}"));
        Ok(())
    }
}

impl Image for LocalImage {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn start(&self, cancel: &Cancel) -> Result<Session> {
        let jail = Jail::new(&self.toolchain, &self.workdir, self.online)?;
        if let Some(workspace) = &self.workspace {
            workspace::copy(workspace, &jail.host_path(&self.workdir), cancel)?;
        }
        let session = Session::new(jail, cancel);
        session
            .chore(&Script::new(include_str!("repository.sh")))
            .context("cannot set up the workspace, which needs git")?;
        Ok(session)
    }
}
