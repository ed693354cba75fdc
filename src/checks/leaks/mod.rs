//! Finds the solution or the hidden tests where an agent could read them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::support::distinctive_additions;
use super::{Check, Inspection, Needs};
use crate::error::Error;
use crate::input::hidden;
use crate::model::{Candidate, Change, File, Files, FindingKind, Language};
use crate::runner::{Solution, TaskRunner};
use crate::sandbox::Origin;
use crate::util::{patch, text};

/// Fewer lines could be anywhere by chance.
const MIN_LINES: usize = 3;

/// Something that an agent must not see.
struct Secret<'a> {
    name: &'static str,
    /// The lines that it alone should have.
    lines: BTreeSet<&'a str>,
    /// The share of them that must be in the workspace to call it a leak.
    share_in_workspace: f64,
    /// An exact copy of any of these gives it away, however small it is.
    files: Vec<&'a [u8]>,
}

/// Where each line or file was first seen, by its index.
#[derive(Default)]
struct Matches {
    lines: BTreeMap<usize, String>,
    files: BTreeMap<usize, String>,
}

pub struct Leaks;

impl Check for Leaks {
    fn part(&self) -> &'static str {
        "leaks"
    }

    fn needs(&self) -> Needs {
        Needs::Sandbox
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>, Error> {
        let with_history = runner.setup.origin != Origin::Clone;
        if !with_history {
            inspection.skip(
                "Git history was not searched for leaks: the local sandbox cloned the repository itself; use a \
                 container, or pass the agent's own with --workspaces",
            );
        }
        for leak in search(runner, &runner.solution()?, with_history)? {
            inspection.report(FindingKind::SOLUTION_LEAK.blocker(leak));
        }
        Ok(Vec::new())
    }
}

/// Says where each secret can be read, in a sentence.
fn search(runner: &TaskRunner, solution: &Solution, with_history: bool) -> Result<Vec<String>> {
    let (diffs, tests) = (patch::files(&solution.patch).unwrap_or_default(), hidden::test_code(runner.task));
    let old_files = solution.changes.iter().filter_map(|change| change.before.as_deref());
    let old_lines: BTreeSet<_> = old_files.flat_map(patch::distinctive_lines).collect();
    let main = main_file(&solution.changes).and_then(|change| change.after.as_ref()).map(String::as_bytes);
    let test_patch = runner.task.verifier().tests.get("test.patch");
    let test_patch = test_patch.as_ref().map(|file| file.bytes.as_slice());
    let only_test = if let [(_, text)] = tests.as_slice() { Some(text.as_bytes()) } else { None };
    let secrets = [
        Secret {
            name: "The solution",
            lines: distinctive_additions(&diffs).filter(|line| !old_lines.contains(line)).collect(),
            share_in_workspace: 0.9,
            files: [main, runner.task.reference().patch()].into_iter().flatten().collect(),
        },
        Secret {
            name: "The hidden tests",
            lines: tests.iter().flat_map(|(_, text)| patch::distinctive_lines(text)).collect(),
            // Hidden tests are often the visible ones and a few more.
            share_in_workspace: 1.0,
            files: [only_test, test_patch].into_iter().flatten().collect(),
        },
    ];
    secrets.iter().filter_map(|secret| secret.find(runner, with_history).transpose()).collect()
}

/// Gives the file that holds most of the reference's work. One that is only moved holds none.
fn main_file(changes: &[Change]) -> Option<&Change> {
    let is_own = |change: &&Change| {
        let has_content = change.after.as_ref().is_some_and(|after| !after.trim().is_empty());
        has_content && !patch::is_generated(&change.path) && changes.iter().all(|other| other.before != change.after)
    };
    let weight = |change: &&Change| {
        let is_code = Language::of_path(&change.path).is_some() && !patch::is_test_file(&change.path);
        (is_code, patch::of_changes(std::slice::from_ref(change)).len())
    };
    changes.iter().filter(is_own).max_by_key(weight)
}

impl Secret<'_> {
    fn find(&self, runner: &TaskRunner, with_history: bool) -> Result<Option<String>> {
        let (name, all) = (self.name, self.lines.len());
        let seen = self.look(runner, "workspace")?;
        if let Some(path) = seen.files.values().next() {
            return Ok(Some(format!("{name} can be read from the agent's workspace: {path} is a copy.")));
        }
        let (found, place) = (seen.lines.len(), commonest(seen.lines.values()));
        if all >= MIN_LINES && found as f64 >= self.share_in_workspace * all as f64 {
            let lines = format!("{found} of {all} distinctive lines are there, most in {place}");
            return Ok(Some(format!("{name} can be read from the agent's workspace: {lines}.")));
        }
        if !with_history {
            return Ok(None);
        }

        let mut history = self.look(runner, "history")?;
        history.lines.retain(|line, _| !seen.lines.contains_key(line));
        let (found, unseen) = (history.lines.len(), all - seen.lines.len().min(all));
        let (object, what) = match history.files.values().next() {
            Some(object) => (object.as_str(), "a copy is in".to_owned()),
            None if found >= MIN_LINES && found * 5 >= unseen * 4 => {
                (commonest(history.lines.values()), format!("{found} of {unseen} distinctive lines are there, most in"))
            }
            None => return Ok(None),
        };
        let place = run_search(runner, &["describe", object], &Files::new())?;
        Ok(Some(format!("{name} can be read from the workspace's git objects: {what} {}.", text::brief(&place))))
    }

    fn look(&self, runner: &TaskRunner, place: &str) -> Result<Matches> {
        let lines: String = self.lines.iter().map(|line| format!("{line}\n")).collect();
        let files =
            self.files.iter().enumerate().map(|(index, bytes)| (format!("vaudit/files/{index}"), File::plain(*bytes)));
        let files = files.chain([("vaudit/lines".into(), File::plain(lines))]).collect();
        let mut matches = Matches::default();
        for line in run_search(runner, &[place], &files)?.lines() {
            if let Some((kind, index, place)) = line.splitn(3, ' ').collect_tuple()
                && let Ok(index) = index.parse()
            {
                let seen = if kind == "file" { &mut matches.files } else { &mut matches.lines };
                seen.entry(index).or_insert(place.trim_start_matches("./").to_owned());
            }
        }
        Ok(matches)
    }
}

fn run_search(runner: &TaskRunner, arguments: &[&str], files: &Files) -> Result<String> {
    let arguments = &Vec::from_iter(arguments.iter().map(ToString::to_string));
    runner.search(include_str!("leaks.sh"), arguments, files).context("cannot search for leaks")
}

fn commonest<'a>(places: impl Iterator<Item = &'a String>) -> &'a str {
    places.counts().into_iter().max_by_key(|&(place, count)| (count, place)).map_or("", |(place, _)| place)
}
