//! Manages a temporary folder that one vaudit process works in. If the process is killed, the next one removes it.
//!
//! A folder's lock file is made first and removed last. So whenever a kill comes, it leaves either an empty folder
//! or one whose lock is free.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use rustix::fs::{Access, access};
use rustix::io::Errno;

use crate::util::files;

const PREFIX: &str = "vaudit-scratch-";
const LOCK: &str = "lock";
/// Another process may take a folder that is not locked yet for abandoned, and then a new one is made.
const ATTEMPTS: usize = 10;

/// Other users cannot enter it, whatever a sandbox does inside it. Dropping it removes it.
pub struct Scratch {
    pub path: PathBuf,
    _lock: File,
}

/// Dropping it removes the folder.
pub struct TemporaryFolder(pub PathBuf);

impl Scratch {
    pub fn new(parent: &Path) -> Result<Self> {
        remove_abandoned(parent);
        let made = (0..ATTEMPTS).find_map(|_| Self::try_new(parent).transpose());
        made.unwrap_or(Err(ErrorKind::ResourceBusy.into()))
            .with_context(|| format!("cannot make a temporary folder in {}", parent.display()))
    }

    fn try_new(parent: &Path) -> io::Result<Option<Self>> {
        let path = private_folder(parent, PREFIX)?;
        // The file is executable so that it can show whether the file system allows that.
        let lock = match File::options().write(true).create_new(true).mode(0o700).open(path.join(LOCK)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            lock => lock.inspect_err(|_| drop(fs::remove_dir(&path)))?,
        };
        // On a file system without locks, no other process can take the lock either.
        let is_ours = !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && path.join(LOCK).exists();
        Ok(is_ours.then(|| Self { path, _lock: lock }))
    }

    /// Fails if files cannot be written or run here, which would make a sound verifier fail.
    pub fn require_access(&self) -> Result<()> {
        let problem = match access(self.path.join(LOCK), Access::WRITE_OK | Access::EXEC_OK) {
            Ok(()) => return Ok(()),
            Err(Errno::ACCESS) => "lets no program run (noexec)".into(),
            Err(error) => format!("cannot be used: {error}"),
        };
        bail!("the temporary folder {} {problem}; set TMPDIR to another", files::folder_of(&self.path).display())
    }

    pub fn folder(&self) -> Result<TemporaryFolder> {
        let made = private_folder(&self.path, "").map(TemporaryFolder);
        made.with_context(|| format!("cannot make a temporary folder in {}", self.path.display()))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_scratch(&self.path);
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        remove(&self.0);
    }
}

fn private_folder(parent: &Path, prefix: &str) -> io::Result<PathBuf> {
    let made = tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent);
    // The library's message names a random path, which would make each failure look like a new one.
    Ok(made.map_err(|error| error.kind())?.keep())
}

fn remove_abandoned(parent: &Path) {
    let is_ours = |folder: fs::Metadata| folder.is_dir() && folder.uid() == rustix::process::getuid().as_raw();
    let is_scratch =
        |path: &PathBuf| files::name(path).starts_with(PREFIX) && path.symlink_metadata().is_ok_and(is_ours);
    for path in files::list(parent).unwrap_or_default().into_iter().filter(is_scratch) {
        if fs::remove_dir(&path).is_ok() {
            continue;
        }
        // The folder holds something, so a living owner has made its lock by now.
        match File::options().write(true).open(path.join(LOCK)) {
            Ok(lock) if lock.try_lock().is_ok() => remove_scratch(&path),
            Err(error) if error.kind() == ErrorKind::NotFound => remove_scratch(&path),
            _ => {}
        }
    }
}

fn remove_scratch(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name() != LOCK).for_each(|entry| remove(&entry.path()));
    let _ = fs::remove_dir_all(folder);
}

fn remove(folder: &Path) {
    // Tests, Go's module cache and overlays leave read-only folders, which only root can empty as they are.
    if fs::remove_dir_all(folder).is_err() && folder.is_dir() {
        let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(folder).output();
        let _ = fs::remove_dir_all(folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_a_kill_leaves_is_removed_and_a_folder_in_use_is_not() {
        let parent = tempfile::tempdir().unwrap();
        let first = Scratch::new(parent.path()).unwrap();
        fs::create_dir(parent.path().join(format!("{PREFIX}empty"))).unwrap();
        for file in ["a/lock", "b/lock", "b/session/file", "without-lock/session/file"] {
            files::write(&parent.path().join(format!("{PREFIX}{file}")), "").unwrap();
        }
        drop(Scratch::new(parent.path()).unwrap());
        assert_eq!(files::list(parent.path()).unwrap(), std::slice::from_ref(&first.path));
    }
}
