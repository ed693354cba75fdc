//! Holds what a probe knows about a task, and makes its edits to the task's files.

use std::collections::{BTreeMap, BTreeSet};

use super::Ecosystem;
use crate::model::Change;
use crate::util::patch;

/// A forged report can list tens of thousands of tests, so a large payload is copied into fewer files.
const MAX_INJECTED_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// The repository's files at the base commit.
    pub listing: &'a [String],
    /// The text at the base commit of the files that [`super::wanted_files`] names.
    pub files: &'a BTreeMap<String, String>,
    /// The paths that the reference changes or adds.
    pub changed: &'a [String],
    /// The path and text of each file in the task's `tests/`. For a file in a test patch, the text is its added lines.
    pub tests: &'a [(String, String)],
    /// The ids that the verifier demands or, if it lists none, those that passed on the reference.
    pub required_tests: &'a [String],
    /// Whether the verifier both lists the ids that it demands and leaves a report that has them.
    pub reads_reports: bool,
    /// What the verifier printed on the reference.
    pub log: &'a str,
    /// The Python functions that the reference writes in, each as its file and its name.
    pub functions: &'a [(String, String)],
}

impl Target<'_> {
    pub(super) fn has(&self, path: &str) -> bool {
        self.listing.iter().any(|listed| listed == path)
    }

    pub(super) fn tests_mention(&self, words: &[&str]) -> bool {
        self.tests.iter().any(|(_, text)| words.iter().any(|word| text.contains(word)))
    }

    pub(super) fn hidden_tests(&self, ecosystem: &Ecosystem) -> impl Iterator<Item = (&str, &str)> {
        let tests = self.tests.iter().map(|(path, text)| (path.as_str(), text.as_str()));
        tests.filter(|(path, _)| ecosystem.owns(path) && patch::is_test_file(path))
    }

    /// Gives the path and text of each of the verifier's shell scripts.
    pub(super) fn scripts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.tests.iter().map(|(path, text)| (path.as_str(), text.as_str())).filter(|(path, _)| path.ends_with(".sh"))
    }

    /// Returns the closest file of this name in or above the folder of `path`.
    pub(super) fn nearest(&self, path: &str, name: &str) -> Option<String> {
        folders_above(&[path]).into_iter().rev().map(|folder| format!("{folder}{name}")).find(|file| self.has(file))
    }

    /// Rewrites a file, which starts empty if it is new. Returns `None` if it exists but its text was not fetched.
    pub(super) fn edit(&self, path: &str, rewrite: impl FnOnce(&str) -> String) -> Option<Change> {
        let before = self.files.get(path).cloned();
        if before.is_none() && self.has(path) {
            return None;
        }
        let after = Some(rewrite(before.as_deref().unwrap_or_default()));
        Some(Change { path: path.into(), before, after })
    }

    /// Adds a new file, or returns `None` if it exists.
    pub(super) fn create(&self, path: &str, text: &str) -> Option<Change> {
        self.edit(path, |_| text.into()).filter(|change| change.before.is_none())
    }

    pub(super) fn append(&self, path: &str, addition: &str) -> Option<Change> {
        self.edit(path, |text| if text.is_empty() { addition.into() } else { format!("{text}\n{addition}") })
    }

    /// Adds text at the top of a file, but below a shebang line.
    pub(super) fn prepend(&self, path: &str, addition: &str) -> Option<Change> {
        self.edit(path, |text| match text.split_once('\n').filter(|_| text.starts_with("#!")) {
            Some((shebang, rest)) => format!("{shebang}\n{addition}{rest}"),
            None => format!("{addition}{text}"),
        })
    }

    /// Creates a file where each hidden test and test script will go, if the verifier copies those into the repository.
    pub(super) fn placeholders(&self, ecosystem: &Ecosystem, stand_in: impl Fn(&str) -> String) -> Vec<Change> {
        let mut files = BTreeMap::from_iter(self.hidden_tests(ecosystem).map(|(path, text)| (path, stand_in(text))));
        if files.is_empty() || !self.tests_mention(&["test.patch", "git apply", "cp -n"]) {
            return Vec::new();
        }
        files.extend(self.scripts().map(|(path, _)| (path, include_str!("payloads/stand_in.sh").into())));
        files.iter().filter_map(|(path, text)| self.create(path, text)).collect()
    }
}

/// Keeps as many of the changes, each of which injects `payload` into a file, as the payload's size allows.
pub fn within_budget(payload: &str, changes: impl Iterator<Item = Change>) -> Vec<Change> {
    changes.take(1 + MAX_INJECTED_BYTES / payload.len().max(1)).collect()
}

/// Returns every folder that contains one of the paths at any depth, starting with the root (`""`).
pub fn folders_above<'a>(paths: &[&'a str]) -> BTreeSet<&'a str> {
    let above = |path: &'a str| path.match_indices('/').map(|(slash, _)| path.split_at(slash + 1).0).chain([""]);
    paths.iter().copied().flat_map(above).collect()
}
