//! The folder that holds a command's sandboxes. One that a killed command left is removed by the next.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::util::files;

const PREFIX: &str = "vaudit-scratch-";
/// Appears once its folder's owner holds the lock on it.
const LOCK: &str = "lock";
/// With less than this, a test that fails may have failed for want of disk.
const MIN_FREE_BYTES: u64 = 8 << 20;

/// Closed to other users, whatever a sandbox does inside it.
pub struct Scratch {
    folder: Folder,
    _lock: File,
}

/// Removed when dropped.
pub struct Folder(pub PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        sweep(&std::env::temp_dir());
        let make = || {
            let folder = Folder::new(&std::env::temp_dir(), PREFIX)?;
            let lock = tempfile::NamedTempFile::new_in(&folder.0)?;
            // A file system without locks is still one to work on, but there no folder may look abandoned.
            let lock =
                if lock.as_file().try_lock().is_ok() { lock.persist(folder.0.join(LOCK))? } else { lock.into_file() };
            anyhow::Ok(Self { folder, _lock: lock })
        };
        make().context("cannot make a temporary folder; check TMPDIR")
    }

    pub fn require_room(&self) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.folder.0)?;
        let is_full = disk.f_bavail.saturating_mul(disk.f_frsize) < MIN_FREE_BYTES;
        ensure!(!is_full, "the disk of {} is full; free some room or set TMPDIR", std::env::temp_dir().display());
        Ok(())
    }

    pub fn folder(&self) -> Result<Folder> {
        Folder::new(&self.folder.0, "").context("cannot make a temporary folder; check TMPDIR")
    }
}

fn sweep(temporary: &Path) {
    let is_ours = |path: &Path| {
        path.symlink_metadata()
            .is_ok_and(|folder| folder.is_dir() && folder.uid() == rustix::process::getuid().as_raw())
    };
    for path in files::list(temporary).unwrap_or_default() {
        if files::name(&path).starts_with(PREFIX)
            && is_ours(&path)
            && File::open(path.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            drop(Folder(path));
        }
    }
}

impl Folder {
    fn new(parent: &Path, prefix: &str) -> Result<Self> {
        Ok(Self(
            tempfile::Builder::new()
                .prefix(prefix)
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent)?
                .keep(),
        ))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Tests, Go's module cache and overlays leave closed folders, which only root can empty as they are.
        if fs::remove_dir_all(&self.0).is_err() {
            let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(&self.0).output();
            let _ = fs::remove_dir_all(&self.0);
        }
    }
}
