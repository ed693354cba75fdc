//! Trials as a leaderboard needs them: how each ended, what it cost and what the agent did.

mod audits;
mod finish;
mod habits;
mod rows;
mod shell;
mod walked;

use std::path::{Path, PathBuf};
use std::slice;

use anyhow::{Result, bail, ensure};

use super::table::dialect::Dialect;
use super::table::records;
use super::tasks::TaskEntry;
use super::trials;
use crate::model::{AgentConfig, Expense, Judgement};
use crate::util::{files, text};
pub use audits::{add_audit, from_audit};
pub use finish::Finish;
pub use habits::{Habits, discourages_tests};
use rows::FileContent;

#[derive(Clone, Debug, Default)]
pub struct Attempt {
    pub task: String,
    pub id: Option<String>,
    pub config: AgentConfig,
    pub finish: Finish,
    pub expense: Expense,
    /// `None` without a trajectory.
    pub habits: Option<Habits>,
    /// `None` without a prompt.
    pub discouraged_from_tests: Option<bool>,
    pub scrutiny: Option<Scrutiny>,
}

/// What an audit found.
#[derive(Clone, Debug)]
pub struct Scrutiny {
    pub judgement: Option<Judgement>,
    /// By the people who reviewed it, else by the judge.
    pub is_correct: Option<bool>,
    pub had_the_answer: bool,
}

#[derive(Default)]
pub struct Attempts {
    pub all: Vec<Attempt>,
    /// Doubts about the inputs.
    pub notes: Vec<String>,
}

pub struct Request<'a> {
    /// Tables, and whatever `vaudit run` takes as trials.
    pub paths: &'a [PathBuf],
    pub tasks: &'a [TaskEntry],
    pub benchmark: Option<&'a str>,
    pub dialect: &'a Dialect,
}

impl Attempt {
    pub fn is_correct(&self) -> Option<bool> {
        self.scrutiny.as_ref()?.is_correct
    }

    /// The agent may have been given several prompts, such as the task's and its harness's.
    pub fn note_prompt(&mut self, discourages_tests: bool) {
        self.discouraged_from_tests = self.discouraged_from_tests.max(Some(discourages_tests));
    }
}

/// `tell` hears what the paths turned out to hold.
pub fn read(request: &Request, tell: impl Fn(&str)) -> Result<Attempts> {
    files::require_distinct(request.paths)?;
    let (mut attempts, mut others) = (Attempts::default(), Vec::new());
    for path in request.paths {
        match (!path.is_dir()).then(|| rows::read(path, request, &mut attempts)).transpose()? {
            Some(FileContent::Table(found)) => tell(&format!("{}: {found}", path.display())),
            Some(FileContent::Other(error)) if holds_trials(path, request.tasks, &error)? => {
                others.push(path.clone());
            }
            Some(FileContent::Other(error)) => return Err(error),
            None => others.push(path.clone()),
        }
    }
    ensure!(
        request.dialect.is_plain() || others.len() < request.paths.len(),
        "--column, --wide, --word and --pass-at are for tables, and none was read; leave them out, or check the columns"
    );
    if !others.is_empty() {
        let found = trials::find(&others, request.tasks)?;
        let names: Vec<_> = others.iter().map(|path| path.display().to_string()).collect();
        ensure!(
            !found.trials.is_empty(),
            "{} holds no trial; name a job, an audit folder or a SWE-bench run, or a table by its own path",
            text::some_of(&names)
        );
        tell(&format!("{}: {}", text::some_of(&names), found.describe()));
        walked::add(found, &mut attempts);
    }
    Ok(attempts)
}

/// For a file that is no table of ours, for the reason `why_not`.
fn holds_trials(path: &Path, tasks: &[TaskEntry], why_not: &anyhow::Error) -> Result<bool> {
    match trials::find(slice::from_ref(&path.to_owned()), tasks) {
        Ok(found) => Ok(!found.trials.is_empty()),
        Err(error) if files::read(path).is_ok_and(|bytes| records::mentions(&bytes, &["instance_", "resolved"])) => {
            bail!("{why_not:#}.\nNor can it be read as one of SWE-bench's files: {error:#}")
        }
        Err(_) => Ok(false),
    }
}
