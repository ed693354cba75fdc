//! Makes the edits that need no model. A goal may get several, of which the first that passes screening is kept.

mod downloads;
mod guard;
pub mod ids;
mod leaks;
mod manifest;
mod pins;
mod restore;
mod search_path;
mod separate;
mod test_script;
mod witnesses;

use std::time::Duration;

use anyhow::{Context, ensure};

use super::draft::Draft;
use super::goals::{Aim, Goal};
use super::known::Known;
use super::verifier::Verifier;
use crate::checks::part;
use crate::model::{Excluded, Files, Finding, Submission};
use crate::runner::ScriptJob;
use crate::sandbox::Origin;
use crate::util::text;

const DOCKERFILE: &str = "environment/Dockerfile";

pub struct Edit<'a> {
    /// The kind of mend, as JSON spells it.
    pub name: &'static str,
    /// What it does, in a sentence or two.
    pub summary: String,
    pub draft: Draft<'a>,
}

pub enum Failure {
    /// This says what in the task's layout stands in the way.
    NoSafeEdit(String),
    /// A sandbox failed.
    Stopped(Excluded),
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::NoSafeEdit(format!("{error:#}"))
    }
}

impl Verifier<'_> {
    fn stopped(&self, error: anyhow::Error) -> Failure {
        Failure::Stopped(self.runner.context.exclude(error))
    }
}

type Edits<'a> = Result<Vec<Edit<'a>>, Failure>;

/// `verifier` runs `draft`, and `showing` are the submissions that show the goal's fault.
pub fn by_rule<'a>(goal: &Goal, showing: &[&Known], draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    match goal.aim {
        Aim::StableIds => ids::drop_moving(showing, draft, verifier.runner.task),
        Aim::NoLeak => leaks::remove(&found(goal, part::LEAKS, verifier)?, draft, verifier),
        Aim::SeparateVerifier => separate::add(draft, verifier),
        Aim::NoDownloads => downloads::move_to_image(draft, verifier),
        Aim::PinnedPackages => pins::pin(&found(goal, part::STATIC, verifier)?, draft, verifier),
        Aim::GuardedReward => guard::add(draft, verifier),
        Aim::RealRunner => {
            let mut edits = vec![search_path::shorten(draft)?];
            edits.extend(restore::add(&restore::RUNNER_SETTINGS, draft, verifier)?);
            Ok(edits)
        }
        Aim::RestoredSettings => restore::add(&restore::RUNNER_SETTINGS, draft, verifier),
        Aim::NoOwnTests => restore::add(&restore::OWN_TESTS, draft, verifier),
        Aim::Stricter => witnesses::add(&showing[0].witnesses, draft, verifier),
        Aim::Controls | Aim::RightReference(_) | Aim::Looser => Ok(Vec::new()),
    }
}

/// Looks for the goal's findings again, since those of an older check do not say where their subjects lie.
fn found(goal: &Goal, part: &str, verifier: &Verifier) -> Result<Vec<Finding>, Failure> {
    let findings = verifier.check(&[part]).map_err(Failure::Stopped)?.findings;
    Ok(findings.into_iter().map(|(_, finding)| finding).filter(|finding| finding.kind == goal.kind).collect())
}

/// Gives what a script prints at the top of the repository, before any submission.
fn ask(verifier: &Verifier, script: &str, arguments: &[String], files: &Files) -> Result<String, Failure> {
    let job =
        ScriptJob { submission: &Submission::NOTHING, script, arguments, files, timeout: Duration::from_secs(600) };
    let ran = verifier.runner.run_script(&job).map_err(|error| verifier.stopped(error))?;
    let failure =
        || Failure::NoSafeEdit(format!("the repository cannot be examined: {}", text::last_words(&ran.output)));
    if ran.code == Some(0) { Ok(ran.output) } else { Err(failure()) }
}

/// Sets the repository's path in one of the scripts that a task gets.
fn for_repository(script: &str, repository: &str) -> String {
    script.replacen("repository=/app", &format!("repository={}", text::shell_word(repository)), 1)
}

/// Gives the absolute path of the repository.
fn repository(verifier: &Verifier) -> Result<String, Failure> {
    Ok(ask(verifier, "pwd", &[], &Files::new())?.trim().into())
}

/// Gives the agent's Dockerfile, if a change to it would be built and run.
fn built_dockerfile(draft: &Draft, verifier: &Verifier) -> anyhow::Result<String> {
    ensure!(verifier.runner.setup.origin == Origin::Task, "the local sandbox builds no image; use --sandbox docker");
    let is_built = verifier.runner.task.environment.image.name.is_none();
    ensure!(is_built, "the task names a prebuilt docker_image, so a change to its Dockerfile would not run");
    draft.read(DOCKERFILE).context("the task has no Dockerfile")
}
