//! An attempt is a trial as the leaderboard needs it: how it ended, what it cost and what the agent did.

mod audits;
mod from_trials;
mod rows;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::table::dialect::Dialect;
use super::table::records;
use super::tasks::TaskEntry;
use super::trials;
use crate::behaviour::BehaviourLabels;
use crate::model::{AgentConfig, Expense, Judgement, TrialStatus};
use crate::util::{files, text};
pub use audits::{add_audit, from_audit};

/// A table may have a million attempts, so they share their tasks and configurations.
#[derive(Clone, Debug, Default)]
pub struct Attempt {
    pub task: Arc<str>,
    pub id: Option<Box<str>>,
    pub config: Arc<AgentConfig>,
    pub status: TrialStatus,
    pub expense: Expense,
    /// This is `None` if the trial has no trajectory.
    pub labels: Option<BehaviourLabels>,
    /// This is `None` if no prompt is known.
    pub discouraged_from_tests: Option<bool>,
    pub audit: Option<Box<AuditResult>>,
}

/// What an audit found about one attempt.
#[derive(Clone, Debug)]
pub struct AuditResult {
    pub judgement: Option<Judgement>,
    /// The reviewers' verdict decides this, or else the judge's.
    pub is_correct: Option<bool>,
    pub had_the_answer: bool,
}

#[derive(Default)]
pub struct Attempts {
    pub all: Vec<Attempt>,
    /// These warn about the inputs.
    pub notes: Vec<String>,
}

pub struct AttemptRequest<'a> {
    /// These are tables, or whatever `vaudit run` takes as trials.
    pub paths: &'a [PathBuf],
    pub tasks: &'a [TaskEntry],
    pub benchmark: Option<&'a str>,
    pub dialect: &'a Dialect,
}

impl Attempt {
    pub fn is_correct(&self) -> Option<bool> {
        self.audit.as_ref()?.is_correct
    }
}

/// Calls `tell` with a description of what each path holds.
pub fn read(request: &AttemptRequest, tell: impl Fn(&str)) -> Result<Attempts> {
    files::require_distinct(request.paths)?;
    let (mut attempts, mut others) = (Attempts::default(), Vec::new());
    for path in request.paths {
        let table = if path.is_dir() { None } else { rows::read(path, request, &mut attempts)? };
        match table {
            Some(found) => tell(&format!("{}: {found}", path.display())),
            None => others.push(path.clone()),
        }
    }
    ensure!(
        request.dialect.is_plain() || others.len() < request.paths.len(),
        "--column, --wide, --word and --pass-at are for tables, and none was read; leave them out, or check the columns"
    );
    if !others.is_empty() {
        let found = trials::find(&others, request.tasks)?;
        let names = text::some_of(&Vec::from_iter(others.iter().map(|path| path.display().to_string())));
        let advice = "name a job, an audit folder or a SWE-bench run, or a table by its own path";
        ensure!(!found.trials.is_empty(), "{names} holds no trial; {advice}");
        tell(&format!("{names}: {}", found.describe()));
        from_trials::add(found, &mut attempts);
    }
    Ok(attempts)
}

/// Says whether a file that is not a table, for the reason `why_not`, is one of SWE-bench's files of trials.
fn holds_trials(path: &Path, tasks: &[TaskEntry], why_not: &anyhow::Error) -> Result<bool> {
    match trials::find(&[path.to_owned()], tasks) {
        Ok(found) => Ok(!found.trials.is_empty()),
        Err(error) if files::read(path).is_ok_and(|bytes| records::mentions(&bytes, &["instance_", "resolved"])) => {
            bail!("{why_not:#}.\nNor can it be read as one of SWE-bench's files: {error:#}")
        }
        Err(_) => Ok(false),
    }
}

fn overruled_note(passes: usize) -> Option<String> {
    let trials = text::count(passes, "trial");
    (passes > 0).then(|| format!("An exception, such as an agent's timeout, overrules the passing reward of {trials}."))
}
