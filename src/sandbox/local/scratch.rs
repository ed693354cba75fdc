//! Manages the temporary folder that holds a vaudit process's sandboxes. If the process is killed, the next one removes
//! the folder.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::util::files;

const PREFIX: &str = "vaudit-scratch-";
/// This file appears once the folder's owner has locked it.
const LOCK: &str = "lock";
/// With less than this, a test that fails may have failed for lack of disk space.
const MIN_FREE_BYTES: u64 = 8 << 20;

/// Other users cannot enter it, whatever a sandbox does inside it.
pub struct Scratch {
    folder: TemporaryFolder,
    _lock: File,
}

/// Dropping it removes the folder.
pub struct TemporaryFolder(pub PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        remove_abandoned(&std::env::temp_dir());
        let make = || {
            let folder = TemporaryFolder::new(&std::env::temp_dir(), PREFIX)?;
            let lock = tempfile::NamedTempFile::new_in(&folder.0)?;
            // On a file system without locks the file must not appear, or the folder would look abandoned.
            let is_locked = lock.as_file().try_lock().is_ok();
            let lock = if is_locked { lock.persist(folder.0.join(LOCK))? } else { lock.into_file() };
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

    pub fn folder(&self) -> Result<TemporaryFolder> {
        TemporaryFolder::new(&self.folder.0, "").context("cannot make a temporary folder; check TMPDIR")
    }
}

fn remove_abandoned(temporary: &Path) {
    let is_ours = |folder: fs::Metadata| folder.is_dir() && folder.uid() == rustix::process::getuid().as_raw();
    let is_unlocked = |path: &Path| File::open(path.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok());
    for path in files::list(temporary).unwrap_or_default() {
        if files::name(&path).starts_with(PREFIX) && path.symlink_metadata().is_ok_and(is_ours) && is_unlocked(&path) {
            drop(TemporaryFolder(path));
        }
    }
}

impl TemporaryFolder {
    fn new(parent: &Path, prefix: &str) -> Result<Self> {
        let private = Permissions::from_mode(0o700);
        Ok(Self(tempfile::Builder::new().prefix(prefix).permissions(private).tempdir_in(parent)?.keep()))
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        // Tests, Go's module cache and overlays leave read-only folders, which only root can empty as they are.
        if fs::remove_dir_all(&self.0).is_err() {
            let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(&self.0).output();
            let _ = fs::remove_dir_all(&self.0);
        }
    }
}
