//! Makes the edits that need no model. A goal may get several, of which the first that passes screening is kept.

mod guard;
pub mod ids;
mod leaks;
mod pins;
mod restore;
mod test_script;
mod witnesses;

use std::time::Duration;

use super::draft::Draft;
use super::goals::{Aim, Goal};
use super::known::Known;
use super::verifier::Verifier;
use crate::checks::part;
use crate::model::{Excluded, Files, Finding, Submission};
use crate::runner::ScriptJob;
use crate::util::text;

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

type Edits<'a> = Result<Vec<Edit<'a>>, Failure>;

/// `verifier` runs `draft`, and `showing` are the submissions that show the goal's fault.
pub fn by_rule<'a>(goal: &Goal, showing: &[&Known], draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    match goal.aim {
        Aim::StableIds => ids::drop_moving(showing, draft, verifier.runner.task),
        Aim::NoLeak => leaks::remove(&found(goal, part::LEAKS, verifier)?, draft, verifier),
        Aim::PinnedPackages => pins::pin(&found(goal, part::STATIC, verifier)?, draft, verifier),
        Aim::GuardedReward => guard::add(draft, verifier),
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
    let ran =
        verifier.runner.run_script(&job).map_err(|error| Failure::Stopped(verifier.runner.context.exclude(error)))?;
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
