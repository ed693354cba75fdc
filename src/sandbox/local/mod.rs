//! The local sandbox runs the host's toolchain under bubblewrap, on a Linux machine with no container engine.

mod disk;
mod remote;
mod root;
mod scratch;
mod toolchain;
mod watchdog;
mod workspace;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use super::{Backend, Identity, Image, Need, Origin, Sandbox, Script, Session};
use crate::config::SandboxSettings;
use crate::model::{Environment, Network};
use crate::util::cancel::Cancel;
use crate::util::{files, text};
use root::{HostResources, RootFolder, RootSettings};
use scratch::Scratch;
use toolchain::Toolchain;
use watchdog::Watchdog;
use workspace::Workspace;
pub use workspace::workspace_at_hand;

pub const BACKEND: Backend =
    Backend { name: "local", is_automatic: true, open: |settings, cancel| Ok(Box::new(Local::new(settings, cancel)?)) };

const DEFAULT_WORKDIR: &str = "/app";

pub struct Local {
    host: Arc<HostResources>,
    settings: SandboxSettings,
    /// Whether sessions can be overlays on one copy of a workspace. Otherwise each gets its own copy.
    can_overlay: bool,
}

impl Local {
    pub fn new(settings: &SandboxSettings, cancel: &Cancel) -> Result<Self> {
        let is_linux = cfg!(target_os = "linux");
        ensure!(is_linux, "the local sandbox works only on Linux; start Docker and pass --sandbox docker");
        let toolchain = Toolchain::of_host(&settings.toolchains);
        let host = Arc::new(HostResources { toolchain, scratch: Scratch::new(&std::env::temp_dir()) });
        let (workdir, watchdog) = (DEFAULT_WORKDIR.into(), Watchdog::new(None));
        let probe = RootSettings { host: Arc::clone(&host), workdir, online: false, watchdog };
        let works = |overlay: bool| {
            let mut root = RootFolder::new(&probe)?;
            if overlay {
                let original = RootFolder::new(&probe)?;
                std::fs::create_dir(original.workspace().join("folder"))?;
                root.overlay_on(original.into())?;
            }
            // Replacing a folder needs the extended attributes that some file systems lack.
            Session::new(Arc::new(root), cancel).run_checked(&Script::new("rm -rf folder && mkdir folder"))
        };
        let can_overlay = works(true).is_ok();
        // An unusable scratch folder is no fault of bubblewrap, and each task will report it.
        if !can_overlay && host.usable_scratch().is_ok() {
            let advice = "install the `bubblewrap` package, and allow unprivileged user namespaces";
            works(false).with_context(|| format!("bubblewrap does not work ({advice})"))?;
        }
        Ok(Self { host, settings: settings.clone(), can_overlay })
    }

    fn workdir(&self, environment: &Environment) -> Result<PathBuf> {
        let named = environment.workdir.as_ref().or(environment.repository.workdir.as_ref());
        let workdir = Path::new(named.map(String::as_str).filter(|path| *path != "/").unwrap_or(DEFAULT_WORKDIR));
        let plain = workdir.is_absolute() && workdir.components().all(|part| part != Component::ParentDir);
        let is_usable = plain && self.host.toolchain.leaves_writable(workdir);
        let problem = format!("the working directory {} cannot be made beside the host's toolchain", workdir.display());
        ensure!(is_usable, "{problem}; set another in task.toml, or use a container");
        Ok(workdir.to_owned())
    }
}

impl Sandbox for Local {
    fn name(&self) -> &'static str {
        "local"
    }

    fn survey(&self, task: &str, environment: &Environment, _cancel: &Cancel) -> Result<Option<Need>> {
        self.workdir(environment)?;
        Ok(Workspace::locate(&self.settings, task, &environment.repository)?.need())
    }

    fn prepare(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>> {
        let settings = RootSettings {
            host: Arc::clone(&self.host),
            workdir: self.workdir(environment)?,
            online: environment.limits.network == Network::Public,
            watchdog: Watchdog::new(environment.limits.memory_mb),
        };
        let workspace = Workspace::locate(&self.settings, task, &environment.repository)?;
        let origin = if matches!(workspace, Workspace::Clone { .. }) { Origin::Clone } else { Origin::Workspace };
        let workspace = workspace.obtain(cancel)?;
        let content = workspace.as_deref().map(files::digest_folder).transpose()?;
        let identity = Identity {
            id: content.map_or("empty workspace".into(), |digest| format!("workspace:{digest}")),
            toolchain: self.host.toolchain.fingerprint.to_string(),
            origin,
            caveats: unenforced(environment).into_iter().collect(),
        };
        let (base, can_overlay) = (environment.repository.commit.clone(), self.can_overlay);
        Ok(Box::new(LocalImage { settings, identity, workspace, base, can_overlay, original: Mutex::default() }))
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
    settings: RootSettings,
    identity: Identity,
    workspace: Option<PathBuf>,
    base: Option<String>,
    can_overlay: bool,
    /// This holds the workspace as every session first sees it. It is made only once a session needs it.
    original: Mutex<Option<Arc<RootFolder>>>,
}

impl LocalImage {
    fn original(&self, cancel: &Cancel) -> Result<Arc<RootFolder>> {
        let mut original = self.original.lock();
        if let Some(root) = original.as_ref() {
            return Ok(Arc::clone(root));
        }
        let root = Arc::new(RootFolder::new(&self.settings)?);
        if let Some(workspace) = &self.workspace {
            workspace::copy(workspace, &root.workspace(), cancel)?;
        }
        let session = Session::new(Arc::clone(&root), cancel);
        self.check_commit(&session)?;
        let set_up = Script::new(include_str!("repository.sh"));
        session.run_checked(&set_up).context("cannot set up the workspace, which needs git")?;
        Ok(Arc::clone(original.insert(root)))
    }

    /// A clone left at its newest commit is a common mistake, which would look like a faulty verifier.
    fn check_commit(&self, session: &Session) -> Result<()> {
        let clone = self.workspace.as_ref().filter(|path| path.join(".git").is_dir());
        let Some((workspace, base)) = clone.zip(self.base.as_ref()) else { return Ok(()) };
        let script = r#"git rev-parse HEAD; git rev-parse --quiet --verify --end-of-options "$1^{commit}"; true"#;
        let output = session.run_checked(&Script::new(script).arguments(std::slice::from_ref(base)))?;
        let commits = String::from_utf8_lossy(&output.stdout);
        let mut commits = commits.lines();
        let head = commits.next().unwrap_or_default();
        let is_at_base = commits.next().is_none_or(|base_id| base_id == head);
        let advice = format!("run `git checkout {}` there", text::shell_word(base));
        ensure!(is_at_base, "{} is at commit {head}, not at the task's base commit; {advice}", workspace.display());
        Ok(())
    }
}

impl Image for LocalImage {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn keeps_processes(&self) -> bool {
        false
    }

    fn runs_as_root(&self) -> bool {
        true
    }

    fn start(&self, cancel: &Cancel) -> Result<Session> {
        let (original, mut root) = (self.original(cancel)?, RootFolder::new(&self.settings)?);
        if self.can_overlay {
            root.overlay_on(original)?;
        } else {
            workspace::copy(&original.workspace(), &root.workspace(), cancel)?;
        }
        Ok(Session::new(Arc::new(root), cancel))
    }
}
