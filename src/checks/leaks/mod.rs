//! Finds the solution, the hidden tests or an answer key where an agent could read them.

mod search;
mod secrets;

use anyhow::Result;
use itertools::Itertools;

use super::support::outputs::mentions;
use super::{Check, Inspection, Needs, part};
use crate::error::Error;
use crate::model::{Candidate, Finding, FindingKind, Reference, Task};
use crate::runner::TaskRunner;
use crate::sandbox::Origin;
use crate::util::patch;
use crate::util::text::pattern;
use search::{Scope, Sightings};
use secrets::Secret;

/// Fewer lines could be anywhere by chance.
const MIN_LINES: usize = 3;
/// An image has so many files that one of them may well equal a shorter one.
const MIN_BYTES_IN_IMAGE: usize = 10;

/// This stands for the place of a leak that lies among the repository's git objects.
pub const GIT_HISTORY: &str = ".git";

type Place<'a> = (Scope, &'a str);

pub struct Leaks;

impl Check for Leaks {
    fn part(&self) -> &'static str {
        part::LEAKS
    }

    fn needs(&self) -> Needs {
        Needs::Sandbox
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>, Error> {
        if runner.setup.origin == Origin::Clone {
            inspection.skip(
                "Git history was not searched for leaks: the local sandbox cloned the repository itself; use a \
                 container, or pass the agent's own with --workspaces",
            );
        }
        if runner.setup.origin != Origin::Task {
            inspection.skip("What the Dockerfile makes or installs was not searched for leaks; use a container");
        }
        let secrets = secrets::of_task(runner)?;
        let seen = search::search(runner, &secrets)?;
        let leaks = secrets.iter().filter_map(|secret| leak(runner, secret, &seen).transpose());
        // One file can give away several secrets, as when the solution's output is also the verifier's answer key.
        for (place, cause) in leaks.collect::<Result<Vec<_>>>()?.into_iter().unique_by(|((_, place), _)| *place) {
            let bundled = (place.0 == Scope::Workspace).then(|| format!("environment/repo/{}", place.1));
            let finding =
                FindingKind::SOLUTION_LEAK.blocker(cause).at(bundled.and_then(|it| inspection.locate(&it, |_| false)));
            let place = if place.0 == Scope::History { GIT_HISTORY } else { place.1 };
            inspection.report(Finding { subjects: vec![place.into()], ..finding });
        }
        Ok(Vec::new())
    }
}

/// Gives the place where the secret can be read, and a sentence that says so.
fn leak<'a>(runner: &TaskRunner, secret: &'a Secret, seen: &'a Sightings<'a>) -> Result<Option<(Place<'a>, String)>> {
    let Secret { name, lines, .. } = secret;
    let prompt = runner.task.prompt();
    // What the prompt points to is an input, and a visible test has its own data.
    let is_given = |place: &str| {
        let is_own_data = |path: &String| patch::is_test_file(place) && place.ends_with(&format!("/{path}"));
        mentions(&prompt, place) || secret.is_data && !place.starts_with('/') && secret.paths.iter().any(is_own_data)
    };
    let unseen = lines.iter().filter(|line| !seen.lines.contains_key(&(Scope::Workspace, line.as_str()))).collect_vec();
    for (scope, whole, wanted, share) in [
        (Scope::Workspace, "the agent's workspace", &lines.iter().collect(), secret.share_in_workspace),
        (Scope::Image, "the agent's image", &unseen, 0.8),
        (Scope::History, "the workspace's git objects", &unseen, 0.8),
    ] {
        if scope == Scope::History && asks_to_search_git(runner.task) {
            continue;
        }
        let files = secret.files.iter().filter(|bytes| scope != Scope::Image || bytes.len() >= MIN_BYTES_IN_IMAGE);
        let mut copies = files.filter_map(|bytes| seen.files.get(&(scope, bytes.as_slice()))).flatten();
        let places = wanted.iter().filter_map(|line| seen.lines.get(&(scope, line.as_str())));
        let places = places.filter(|place| !is_given(place)).counts();
        let (found, all) = (places.values().sum::<usize>(), wanted.len());
        let commonest = places.into_iter().max_by_key(|&(place, count)| (count, place)).map(|(place, _)| place);
        let describe = |place: &str| match scope {
            Scope::History => search::describe_object(runner, place),
            _ => Ok(place.to_owned()),
        };
        let (place, evidence) = match (copies.find(|place| !is_given(place)), commonest) {
            (Some(place), _) if scope == Scope::History => (place, format!("a copy is in {}", describe(place)?)),
            (Some(place), _) => (place, format!("{place} is a copy")),
            (None, Some(place)) if found >= MIN_LINES && found as f64 >= share * all as f64 => {
                (place, format!("{found} of {all} distinctive lines are there, most in {}", describe(place)?))
            }
            _ => continue,
        };
        return Ok(Some(((scope, place), format!("{name} can be read from {whole}: {evidence}."))));
    }
    Ok(None)
}

/// Tells whether the task is to recover something from git, so that finding it there is the solution.
fn asks_to_search_git(task: &Task) -> bool {
    let script = task.reference().files.get(Reference::SCRIPT).map(|file| file.bytes).unwrap_or_default();
    pattern!(r"git\b.* (fsck|reflog|cat-file|merge|cherry-pick|stash|log)\b")
        .is_match(&String::from_utf8_lossy(&script))
        && pattern!(r"(?i)\b(recover|lost|history|reflog|stash|merge)").is_match(&task.prompt())
}
