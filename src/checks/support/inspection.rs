//! Shows a task to a check, and collects what the check finds.

use crate::config::CheckSettings;
use crate::input::tasks::TaskEntry;
use crate::model::{Candidate, CheckedTask, Finding, Task};
use crate::util::cancel::Cancel;
use crate::util::patch::{self, FileDiff};

/// A task that a [`Check`](crate::Check) looks at, and the place where it reports what it finds.
pub struct Inspection<'a> {
    /// The check looks at this task.
    pub task: &'a Task,
    pub(crate) entry: &'a TaskEntry,
    pub(crate) checked: &'a mut CheckedTask,
    pub(crate) settings: &'a CheckSettings,
    pub(crate) cancel: &'a Cancel,
    /// Whether the gate will open no sandbox.
    pub(crate) is_static: bool,
    /// Whether this check covers the task. [`Check::read_all`](crate::Check::read_all) also sees the tasks that are
    /// unchanged or in another shard, so that it can compare them, but what it reports on those is dropped.
    pub(crate) is_selected: bool,
    /// The part that findings are credited to.
    pub(crate) part: &'static str,
    /// The reference's patch, file by file, once it is known.
    pub(crate) reference: Option<Vec<FileDiff>>,
    /// The candidates of the experiments that showed a fault.
    pub(crate) misgraded: Vec<Candidate>,
}

impl Inspection<'_> {
    /// Reports a fault of the task.
    pub fn report(&mut self, finding: Finding) {
        let findings = &mut self.checked.findings;
        if findings.iter().all(|(_, known)| (&known.kind, &known.cause) != (&finding.kind, &finding.cause)) {
            findings.push((self.part.into(), finding));
        }
    }

    /// Tells the report's reader, in a sentence, what could not be checked and why.
    pub fn skip(&mut self, why: impl Into<String>) {
        let why = why.into();
        if !self.checked.skipped.contains(&why) {
            self.checked.skipped.push(why);
        }
    }

    pub(crate) fn set_reference(&mut self, patch: &[u8]) {
        self.reference = patch::files(patch).ok();
        let (diffs, profile) = (self.reference.as_ref(), &mut self.checked.profile);
        profile.files = diffs.map(Vec::len);
        profile.added_lines = diffs.map(|diffs| diffs.iter().map(|diff| diff.added.lines().count()).sum());
    }
}

/// Gives the added lines by which a patch can be recognised elsewhere.
pub fn distinctive_additions(diffs: &[FileDiff]) -> impl Iterator<Item = &str> {
    diffs.iter().filter(|diff| !patch::is_generated(&diff.path)).flat_map(|diff| patch::distinctive_lines(&diff.added))
}

/// Gives one spelling for all of a repository's URLs, without any password. A bare `owner/name` is on GitHub.
pub fn repository_name(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let place = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
    let place = place.rsplit_once('@').map_or(place, |(_, rest)| rest).replacen(':', "/", 1);
    let name = place.trim_start_matches("www.").trim_end_matches('/').trim_end_matches(".git");
    match name.split_once('/') {
        Some((owner, rest)) if !owner.is_empty() && !owner.contains('.') && !rest.contains('/') => {
            format!("github.com/{name}")
        }
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_has_one_name() {
        for url in [
            "https://GitHub.com/A/b.js.git/",
            "git@github.com:a/b.js.git",
            "https://me:key@www.github.com/a/b.js",
            "a/b.js",
        ] {
            assert_eq!(repository_name(url), "github.com/a/b.js");
        }
    }
}
