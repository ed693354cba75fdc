//! Asks git which files of a working tree have changed.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::cancel::Cancel;
use super::files;
use super::process::{Child, Output};

const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_OUTPUT_BYTES: usize = 1 << 30;
const FETCH_ALL: &str = "fetch the whole history, with `git fetch --unshallow` or, in GitHub Actions, `fetch-depth: 0`";

pub struct WorkingTree<'a> {
    /// This path is absolute, and has no links in it.
    pub top: PathBuf,
    cancel: &'a Cancel,
}

impl<'a> WorkingTree<'a> {
    /// Finds the working tree that `folder` lies in. A submodule counts as a part of its superproject unless the
    /// current folder is in it, because the user's branches are then the superproject's.
    pub fn around(folder: &Path, cancel: &'a Cancel) -> Result<Self> {
        let (mut tree, current) = (Self { top: folder.into(), cancel }, std::env::current_dir().unwrap_or_default());
        let path = |line: Vec<u8>| Path::new(OsStr::from_bytes(line.strip_suffix(b"\n")?)).canonicalize().ok();
        tree.top = path(tree.ask(&["rev-parse", "--show-toplevel"])?).context("git names no working tree")?;
        while !current.starts_with(&tree.top)
            && let Some(outer) = path(tree.ask(&["rev-parse", "--show-superproject-working-tree"])?)
        {
            tree.top = outer;
        }
        Ok(tree)
    }

    /// Gives the last commit that `reference` and `HEAD` have in common.
    pub fn merge_base(&self, reference: &str) -> Result<String> {
        let (top, is_shallow) = (self.top.display(), self.ask(&["rev-parse", "--is-shallow-repository"])? == b"true\n");
        let revision = format!("{reference}^{{commit}}");
        let Some(commit) = self.commit(&["rev-parse", "--verify", "--quiet", "--end-of-options", &revision])? else {
            let advice = if is_shallow { FETCH_ALL } else { "correct the name, such as origin/main, or fetch it" };
            bail!("the repository {top} has no branch, tag or commit `{reference}`; {advice}");
        };
        self.commit(&["merge-base", &commit, "HEAD"])?.with_context(|| match is_shallow {
            true => {
                format!("{top} is a shallow clone, which lacks the merge base of `{reference}` and HEAD; {FETCH_ALL}")
            }
            false => {
                format!("`{reference}` and HEAD have no commit in common in {top}; name the branch that HEAD left")
            }
        })
    }

    /// Lists what differs from the commit, whether it is committed, staged, unstaged or untracked. A renamed file is
    /// listed under both names.
    pub fn changed_since(&self, commit: &str) -> Result<BTreeSet<PathBuf>> {
        let diff = ["diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=none"];
        let mut changed = self.list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        changed.extend(self.list(&[&diff[..], &[commit, "--"]].concat())?);
        changed.extend(self.list(&[&diff[..], &["--cached", commit, "--"]].concat())?);
        Ok(changed)
    }

    pub fn tracked(&self) -> Result<BTreeSet<PathBuf>> {
        self.list(&["ls-files", "-z"])
    }

    fn commit(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.run(arguments)?;
        let hash = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        Ok((output.succeeded() && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash))
    }

    fn list(&self, arguments: &[&str]) -> Result<BTreeSet<PathBuf>> {
        let names =
            self.ask(arguments).with_context(|| format!("git cannot list the files of {}", self.top.display()))?;
        ensure!(names.len() <= MAX_OUTPUT_BYTES, "{} has too many files to list", self.top.display());
        let names = names.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| self.top.join(OsStr::from_bytes(name))).collect())
    }

    fn ask(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.run(arguments)?.checked()
    }

    fn run(&self, arguments: &[&str]) -> Result<Output> {
        let mut git = Command::new("git");
        // A hook is given these for its own folder, and git would take any other for the top of the working tree.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.arg("-C").arg(&self.top).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
        Child::spawn(&mut git, MAX_OUTPUT_BYTES)?.finish(Vec::new(), TIMEOUT, self.cancel)
    }
}

/// Tells whether `word` has the form of a commit's hash, whole or shortened.
pub fn is_hash(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Finds the top of the repository that the absolute `path` lies in, without running git.
pub fn top_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|step| step.join(".git").exists())
}

/// Gives the path to an existing file from the top of its repository, or else from the current folder. Links are
/// followed if they end in a repository, because git knows a file only under its real path.
pub fn path_in_repository(file: &Path) -> Option<PathBuf> {
    let (real, spelled) = (file.canonicalize().ok()?, std::path::absolute(file).ok()?);
    let from_top = |path: &Path| Some(path.strip_prefix(top_of(path)?).ok()?.to_owned());
    let from_here = || Some(files::relative(&std::env::current_dir().ok()?, &real));
    from_top(&real).or_else(|| from_top(&spelled)).or_else(from_here)
}
