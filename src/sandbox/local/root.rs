//! Makes a private root folder on the host, and the bubblewrap command that enters it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::disk::{self, LeastRoom};
use super::scratch::{Scratch, TemporaryFolder};
use super::toolchain::{MASKED, Toolchain};
use super::watchdog::Watchdog;
use crate::sandbox::session::{Invocation, Transport};
use crate::util::cancel::Cancel;
use crate::util::process::{Guard, Output};

const RESOLVER: &str = "/etc/resolv.conf";

/// What all local sessions share.
pub struct HostResources {
    pub toolchain: Toolchain,
    /// Without a scratch folder no session can start, but stored results are still of use.
    pub scratch: Result<Scratch>,
}

impl HostResources {
    /// Gives the scratch folder, if sessions can work in it at this moment.
    pub fn usable_scratch(&self) -> Result<&Scratch> {
        let scratch = self.scratch.as_ref().map_err(|error| anyhow!("{error:#}; check TMPDIR"))?;
        scratch.require_access()?;
        LeastRoom::now(&scratch.path).require(&scratch.path)?;
        Ok(scratch)
    }
}

/// What the sessions of one environment share.
#[derive(Clone)]
pub struct RootSettings {
    pub host: Arc<HostResources>,
    pub workdir: PathBuf,
    pub online: bool,
    pub watchdog: Watchdog,
}

pub struct RootFolder {
    folder: TemporaryFolder,
    /// The root whose workspace is the read-only lower layer of this one's overlay.
    below: Option<Arc<RootFolder>>,
    settings: RootSettings,
}

impl RootFolder {
    pub fn new(settings: &RootSettings) -> Result<Self> {
        let RootSettings { host, workdir, .. } = settings;
        let root = Self { folder: host.usable_scratch()?.folder()?, below: None, settings: settings.clone() };
        let home = host.toolchain.home.as_path();
        for folder in ["/etc", "/tmp", "/var/tmp"].iter().chain(MASKED).map(Path::new).chain([home, workdir]) {
            fs::create_dir_all(root.host_path(folder))?;
        }
        let etc = root.host_path(Path::new("/etc"));
        fs::write(etc.join("passwd"), format!("root:x:0:0:root:{}:/bin/bash\n", home.display()))?;
        fs::write(etc.join("group"), "root:x:0:\n")?;
        fs::write(etc.join("hosts"), "127.0.0.1 localhost sandbox\n::1 localhost\n")?;
        // Images are set to UTC, and libraries for dates read this file.
        std::os::unix::fs::symlink("/usr/share/zoneinfo/UTC", etc.join("localtime"))?;
        Ok(root)
    }

    /// Uses the workspace of `below` without copying it, so that its size costs no time.
    pub fn overlay_on(&mut self, below: Arc<RootFolder>) -> Result<()> {
        self.below = Some(below);
        Ok(self.overlay_folders().iter().try_for_each(fs::create_dir)?)
    }

    fn overlay_folders(&self) -> [PathBuf; 2] {
        ["changes", "work"].map(|name| self.folder.0.join(name))
    }

    pub fn workspace(&self) -> PathBuf {
        self.host_path(&self.settings.workdir)
    }

    /// Returns where a path of the sandbox lies on the host.
    fn host_path(&self, path: &Path) -> PathBuf {
        self.folder.0.join("root").join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Bubblewrap makes mount points from outside the sandbox, so it must not meet a link that an
    /// earlier script planted.
    fn check_mount_point(&self, path: &Path) -> Result<()> {
        let planted = path.ancestors().any(|step| self.host_path(step).is_symlink());
        ensure!(!planted, "code in the sandbox put a link on the way to {}", path.display());
        Ok(())
    }
}

impl Transport for Arc<RootFolder> {
    /// The call's user is ignored. There is only one, who looks like root and has no privilege.
    fn run(&self, call: Invocation, cancel: &Cancel) -> Result<Output> {
        let scratch = self.settings.host.usable_scratch()?;
        let RootSettings { host, workdir, online, watchdog } = &self.settings;
        let mut command = Command::new(&host.toolchain.bubblewrap);
        command.env_clear().envs(&host.toolchain.variables);
        command.args(["--unshare-all", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-drop", "ALL"]);
        // The kernel ends every other process with the first, before bubblewrap returns.
        command.args(["--as-pid-1", "--die-with-parent", "--new-session", "--hostname", "sandbox"]);
        command.args(online.then_some("--share-net"));
        command.arg("--bind").arg(self.host_path(Path::new("/"))).arg("/");

        let resolver = online.then_some(Path::new(RESOLVER));
        for path in host.toolchain.mounts.iter().map(PathBuf::as_path).chain(resolver) {
            self.check_mount_point(path)?;
            command.arg("--ro-bind-try").args([path, path]);
        }
        for path in MASKED.iter().map(Path::new).filter(|path| path.is_dir()) {
            self.check_mount_point(path)?;
            command.arg("--bind").arg(self.host_path(path)).arg(path);
        }
        if let Some(below) = &self.below {
            self.check_mount_point(workdir)?;
            command.arg("--overlay-src").arg(below.workspace());
            command.arg("--overlay").args(self.overlay_folders()).arg(workdir);
        }
        for (option, path) in [("--proc", "/proc"), ("--dev", "/dev")] {
            self.check_mount_point(Path::new(path))?;
            command.args([option, path]);
        }
        command.arg("--chdir").arg(workdir).arg("--");
        let run =
            |room| call.run_through(&mut command, Some(Box::new(HostGuard { watchdog: *watchdog, room })), cancel);
        let output = disk::watch(&scratch.path, run)?;
        scratch.require_access().map(|()| output)
    }
}

/// A script is ended as soon as the disk has been full. It can give no result, and it may be what holds the room.
struct HostGuard {
    watchdog: Watchdog,
    room: Arc<LeastRoom>,
}

impl Guard for HostGuard {
    fn reason_to_kill(&self, root: u32) -> Option<String> {
        if self.room.ran_out() { Some("the disk is full".into()) } else { self.watchdog.reason_to_kill(root) }
    }
}
