//! Tells whether a file or folder, or anything that its links lead to, has changed since a commit.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::util::cancel::Cancel;
use crate::util::files;
use crate::util::git::WorkingTree;

/// The changes in the repositories that hold the tasks. All paths are absolute, and lead through no link.
#[derive(Default)]
pub struct Changes {
    tops: Vec<PathBuf>,
    changed: BTreeSet<PathBuf>,
    tracked: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Unchanged,
    /// Git cannot tell, because the path is ignored or lies outside the repository.
    Unknown,
    Changed,
}

impl Changes {
    /// Compares the working trees that hold `paths` with their merge base of `reference` and `HEAD`.
    pub fn since(reference: &str, paths: &[PathBuf], cancel: &Cancel) -> Result<Self> {
        let mut changes = Self::default();
        for path in paths {
            let (links, real) = files::follow(path);
            let around =
                |path: &Path| WorkingTree::around(if path.is_dir() { path } else { files::folder_of(path) }, cancel);
            // A link in a repository may lead to tasks that lie in none.
            let tree =
                around(&real).or_else(|error| links.iter().find_map(|it| around(it.parent()?).ok()).ok_or(error));
            let tree = tree.with_context(|| {
                format!(
                    "git finds no repository at {} (leave out --changed-since, or put the tasks in one)",
                    path.display()
                )
            })?;
            if !changes.tops.contains(&tree.top) {
                changes.changed.extend(tree.changed_since(&tree.merge_base(reference)?)?);
                changes.tracked.extend(tree.tracked()?);
                changes.tops.push(tree.top);
            }
        }
        Ok(changes)
    }

    /// Looks at the path, at all that lies under it, and at every link on the way to any of that.
    pub fn state_of(&self, path: &Path) -> State {
        let (mut state, mut waiting, mut seen) = (State::Unchanged, vec![path.to_owned()], HashSet::new());
        while let Some(path) = waiting.pop() {
            let (links, real) = files::follow(&path);
            let is_inside = self.tops.iter().any(|top| real.starts_with(top));
            if links.iter().chain(is_inside.then_some(&real)).any(|path| overlaps(&self.changed, path)) {
                return State::Changed;
            }
            if real.exists() && !(is_inside && overlaps(&self.tracked, &real)) {
                state = State::Unknown;
            }
            if is_inside && seen.insert(real.clone()) {
                let entries = WalkDir::new(&real).min_depth(1).into_iter().filter_entry(|it| it.file_name() != ".git");
                waiting.extend(entries.flatten().filter(|entry| entry.path_is_symlink()).map(|link| link.into_path()));
            }
        }
        state
    }
}

/// Tells whether one of `paths` is `path`, lies under it, or holds it as a submodule does.
fn overlaps(paths: &BTreeSet<PathBuf>, path: &Path) -> bool {
    let next = paths.range(path.to_owned()..).next();
    next.is_some_and(|next| next.starts_with(path)) || path.ancestors().any(|above| paths.contains(above))
}
