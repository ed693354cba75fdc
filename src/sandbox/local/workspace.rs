//! Gets the repository that a local session starts from.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use walkdir::WalkDir;

use super::remote;
use super::scratch::Scratch;
use crate::config::SandboxSettings;
use crate::model::{Digest, Repository};
use crate::sandbox::Need;
use crate::util::cancel::{Cancel, Cancelled};
use crate::util::{files, git, process};

const CLONE_TIMEOUT: Duration = Duration::from_secs(3600);

pub enum Workspace {
    Folder(PathBuf),
    Clone { url: String, arguments: Vec<String>, commit: String, cached: PathBuf },
    Empty,
}

impl Workspace {
    pub fn locate(settings: &SandboxSettings, task: &str, repository: &Repository) -> Result<Self> {
        let given = settings.workspaces.as_ref().map(|folder| folder.join(task)).filter(|folder| folder.is_dir());
        if let Some(folder) = given.or(repository.bundled.clone()) {
            return Ok(Self::Folder(folder));
        }
        match (repository.url.clone(), repository.commit.clone()) {
            (Some(url), Some(commit)) => {
                // A branch name would let a task copy any repository that the user can read.
                ensure!(git::is_hash(&commit), "base_commit_hash in task.toml is `{commit}`; give the commit's hash");
                let cached = files::cache()?.join("repositories").join(Digest::of_parts([&url, &commit]).as_str());
                let arguments = remote::clone_arguments(&url, &settings.inputs)?;
                Ok(Self::Clone { url: remote::without_login(&url), arguments, commit, cached })
            }
            _ if repository.starts_empty => Ok(Self::Empty),
            _ => bail!(
                "the task has no environment/repo and names no repository; put its code in DIR/{task} and pass --workspaces DIR"
            ),
        }
    }

    pub fn need(&self) -> Option<Need> {
        let Self::Clone { url, cached, .. } = self else { return None };
        (!cached.is_dir()).then(|| Need::Clone(url.clone()))
    }

    pub fn obtain(self, cancel: &Cancel) -> Result<Option<PathBuf>> {
        match self {
            Self::Folder(folder) => Ok(Some(folder)),
            Self::Empty => Ok(None),
            Self::Clone { url, arguments, commit, cached } => {
                if !cached.is_dir() {
                    let advice = || format!("cannot clone {url} at {commit} (or pass a checkout with --workspaces)");
                    tracing::debug!("git clones a repository at {commit} into {}.", cached.display());
                    clone(&arguments, &commit, &cached, cancel).with_context(advice)?;
                }
                Ok(Some(cached))
            }
        }
    }
}

/// Returns the folder of the task's repository, if the host has it without a download.
pub fn workspace_at_hand(settings: &SandboxSettings, task: &str, repository: &Repository) -> Option<PathBuf> {
    match Workspace::locate(settings, task, repository).ok()? {
        Workspace::Folder(folder) | Workspace::Clone { cached: folder, .. } => folder.is_dir().then_some(folder),
        Workspace::Empty => None,
    }
}

/// The clone is moved into place only when it is complete, so that an interrupted one is never used.
fn clone(source: &[String], commit: &str, destination: &Path, cancel: &Cancel) -> Result<()> {
    let cache = destination.parent().unwrap_or(destination);
    fs::create_dir_all(cache)?;
    let scratch = Scratch::new(cache)?;
    let partial = scratch.folder()?;
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command.current_dir(&partial.0).env("GIT_TERMINAL_PROMPT", "0");
        command.args(["-c", "protocol.ext.allow=never", "-c", "core.hooksPath=/dev/null", "-c", "core.autocrlf=false"]);
        process::ask(command.args(arguments), CLONE_TIMEOUT, cancel).map_err(|error| match error.is::<Cancelled>() {
            true => error,
            false => anyhow!(remote::without_login(&format!("{error:#}"))),
        })
    };
    let source: Vec<_> = source.iter().map(String::as_str).collect();
    git(&[&["clone", "--quiet", "--no-checkout", "--no-local"], &source[..], &["."]].concat())?;
    let checkout = ["checkout", "--quiet", "-B", "main", commit];
    if git(&checkout).is_err() {
        // A commit that no branch reaches has to be asked for.
        git(&["fetch", "--quiet", "origin", commit])?;
        git(&checkout)?;
    }
    // A submodule's URL could name any repository on the host.
    git(&["-c", "protocol.file.allow=never", "submodule", "update", "--quiet", "--init", "--recursive"])?;
    match fs::rename(&partial.0, destination) {
        Err(error) if !destination.is_dir() => Err(error.into()),
        _ => Ok(()),
    }
}

/// Makes a writable copy with the same times, so that build tools find their outputs fresh. Links stay
/// links, and so point at nothing of the host's once inside the sandbox.
pub fn copy(from: &Path, to: &Path, cancel: &Cancel) -> Result<()> {
    for entry in WalkDir::new(from).min_depth(1) {
        cancel.check()?;
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        let copy_entry = || {
            if entry.file_type().is_dir() {
                fs::create_dir(&target)?;
            } else if entry.file_type().is_symlink() {
                symlink(entry.path().read_link()?, &target)?;
            } else if entry.file_type().is_file() {
                let (metadata, mut file) = (entry.metadata()?, fs::File::create_new(&target)?);
                std::io::copy(&mut fs::File::open(entry.path())?, &mut file)?;
                file.set_permissions(Permissions::from_mode(metadata.permissions().mode() & 0o777 | 0o600))?;
                file.set_modified(metadata.modified()?)?;
            }
            anyhow::Ok(())
        };
        copy_entry().with_context(|| format!("cannot copy {} into the sandbox", entry.path().display()))?;
    }
    Ok(())
}
