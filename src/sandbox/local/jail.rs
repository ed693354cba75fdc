//! A private root folder on the host, and the bubblewrap command that enters it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::toolchain::{MASKED, Toolchain};
use crate::sandbox::session::Doorway;

/// With less than this, a test that fails may have failed for want of disk.
const MIN_FREE_BYTES: u64 = 8 << 20;
const RESOLVER: &str = "/etc/resolv.conf";

pub struct Jail {
    /// Closed to other users, whatever the sandbox does to the root inside it.
    folder: TempDir,
    toolchain: Arc<Toolchain>,
    workdir: PathBuf,
    online: bool,
}

impl Jail {
    pub fn new(toolchain: &Arc<Toolchain>, workdir: &Path, online: bool) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("vaudit-").permissions(Permissions::from_mode(0o700)).tempdir();
        let folder = folder.context("cannot make a temporary folder; check TMPDIR")?;
        let jail = Self { folder, toolchain: Arc::clone(toolchain), workdir: workdir.to_owned(), online };

        let home = toolchain.home.as_path();
        for folder in ["/etc", "/tmp", "/var/tmp"].iter().chain(MASKED).map(Path::new).chain([home, workdir]) {
            fs::create_dir_all(jail.host_path(folder))?;
        }
        for (file, content) in [
            ("/etc/passwd", format!("root:x:0:0:root:{}:/bin/bash\n", home.display())),
            ("/etc/group", "root:x:0:\n".into()),
            ("/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n".into()),
        ] {
            fs::write(jail.host_path(Path::new(file)), content)?;
        }
        Ok(jail)
    }

    /// Where a path of the sandbox lies on the host.
    pub fn host_path(&self, path: &Path) -> PathBuf {
        self.folder.path().join("root").join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Bubblewrap makes mount points from outside the sandbox, so it must not meet a link that an
    /// earlier script planted.
    fn check_mount_point(&self, path: &Path) -> Result<()> {
        let planted = path.ancestors().any(|step| self.host_path(step).is_symlink());
        ensure!(!planted, "code in the sandbox put a link on the way to {}", path.display());
        Ok(())
    }
}

impl Doorway for Jail {
    /// There is one user, who looks like root and has no privilege.
    fn enter(&self, _user: Option<&str>) -> Result<Command> {
        let disk = rustix::fs::statvfs(self.folder.path())?;
        let free = disk.f_bavail.saturating_mul(disk.f_frsize);
        ensure!(
            free >= MIN_FREE_BYTES,
            "the disk of {} is full; free some room or set TMPDIR",
            self.folder.path().display()
        );

        let mut command = Command::new(&self.toolchain.bubblewrap);
        command.env_clear().envs(&self.toolchain.variables);
        command.args(["--unshare-all", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-drop", "ALL"]);
        // The kernel ends every other process with the first, before bubblewrap returns.
        command.args(["--as-pid-1", "--die-with-parent", "--new-session", "--hostname", "sandbox"]);
        command.args(self.online.then_some("--share-net"));
        command.arg("--bind").arg(self.host_path(Path::new("/"))).arg("/");

        let resolver = self.online.then_some(Path::new(RESOLVER));
        for path in self.toolchain.mounts.iter().map(PathBuf::as_path).chain(resolver) {
            self.check_mount_point(path)?;
            command.arg("--ro-bind-try").args([path, path]);
        }
        for path in MASKED.iter().map(Path::new).filter(|path| path.is_dir()) {
            self.check_mount_point(path)?;
            command.arg("--bind").arg(self.host_path(path)).arg(path);
        }
        for (option, path) in [("--proc", "/proc"), ("--dev", "/dev")] {
            self.check_mount_point(Path::new(path))?;
            command.args([option, path]);
        }
        command.arg("--chdir").arg(&self.workdir).arg("--");
        Ok(command)
    }
}

impl Drop for Jail {
    fn drop(&mut self) {
        // Tests and Go's module cache leave read-only folders, which only root can empty as they are.
        if fs::remove_dir_all(self.folder.path()).is_err() {
            let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(self.folder.path()).output();
        }
    }
}
