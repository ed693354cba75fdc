//! Looks at a task's repository and runs scripts there, without the verifier. Every result is cached.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::TaskRunner;
use super::harness::PreparedTask;
use crate::error::Error;
use crate::model::{Change, Digest, Files, OutputFile, RepositoryView, Submission};
use crate::util::cancel::Cancelled;
use crate::util::process::Exit;
use crate::util::{patch, text};

pub(super) const NEEDS_NETWORK: &str = "the task's services do not start without a network";
const SEARCH_TIMEOUT: Duration = Duration::from_secs(1800);

/// A script to run at the top of a fresh copy of the agent's repository, with no network.
pub struct ScriptJob<'a> {
    /// The submission that is applied to the repository first.
    pub submission: &'a Submission,
    pub script: &'a str,
    pub arguments: &'a [String],
    /// Files to put into the sandbox, by their paths from `/`.
    pub files: &'a Files,
    pub timeout: Duration,
}

impl ScriptJob<'_> {
    fn digest(&self) -> Digest {
        Digest::of_parts([Digest::of(self.script), Digest::of_parts(self.arguments), Digest::of_files(self.files)])
    }

    fn run(&self, prepared: &PreparedTask) -> Result<ScriptOutput> {
        let Some(mut session) = prepared.start_offline()? else {
            return Ok(ScriptOutput { code: None, output: NEEDS_NETWORK.into() });
        };
        if session.submit(self.submission)?.is_some() {
            return Ok(ScriptOutput { code: None, output: session.log });
        }
        Ok(session.run(self.script, self.arguments, self.files, self.timeout)?.into())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptOutput {
    /// This is `None` when the script ran out of time or could not start, as when the submission did not apply.
    pub code: Option<i32>,
    pub output: String,
}

impl From<(Exit, String)> for ScriptOutput {
    fn from((exit, output): (Exit, String)) -> Self {
        Self { code: if let Exit::Code(code) = exit { Some(code) } else { None }, output }
    }
}

/// What the reference does to the repository.
#[derive(Serialize, Deserialize)]
pub struct Solution {
    /// The patch is in git's form, without renames.
    pub patch: Vec<u8>,
    /// The changes to text files.
    pub changes: Vec<Change>,
}

impl TaskRunner<'_> {
    /// Gives what the reference does to the repository as a patch, also where the reference is a script.
    pub fn reference_patch(&self) -> Result<Vec<u8>, Error> {
        Ok(self.solution().map_err(Error::in_sandbox)?.patch)
    }

    /// Reads a text file of the repository, as it is before any submission.
    pub fn read_file(&self, path: &str) -> Result<Option<String>, Error> {
        Ok(self.view(&[path.into()]).map_err(Error::in_sandbox)?.files.remove(path))
    }

    pub(crate) fn run_script(&self, job: &ScriptJob) -> Result<ScriptOutput> {
        self.once("errand", job.submission, job.digest().as_str(), |prepared| job.run(prepared))
    }

    /// Runs a script of ours that searches the repository before any submission. Its failure is an error, and so is
    /// not stored.
    pub(crate) fn search(&self, script: &str, arguments: &[String], files: &Files) -> Result<String> {
        let job = ScriptJob { submission: &Submission::NOTHING, script, arguments, files, timeout: SEARCH_TIMEOUT };
        self.once("search", job.submission, job.digest().as_str(), |prepared| {
            let ScriptOutput { code, output } = job.run(prepared)?;
            ensure!(code == Some(0), "{}", text::last_words(&output));
            Ok(output)
        })
    }

    /// Tells why a [`ScriptJob`] would not find this submission's work done. A script may need the network for it.
    pub(crate) fn offline_failure(&self, submission: &Submission) -> Result<Option<String>> {
        if matches!(submission, Submission::Patch(_)) {
            return Ok(None);
        }
        self.once("offline", submission, "", |prepared| {
            let Some(mut session) = prepared.start_offline()? else { return Ok(Some(NEEDS_NETWORK.into())) };
            session.submit(submission)?;
            Ok((!session.log.is_empty()).then(|| text::last_words(&session.log)))
        })
    }

    /// Lists the agent's files and reads those among `paths`, before any submission.
    pub(crate) fn view(&self, paths: &[String]) -> Result<RepositoryView> {
        self.once("view", &Submission::NOTHING, Digest::of_parts(paths).as_str(), |prepared| {
            let (listing, files) = prepared.start()?.view(paths)?;
            Ok(RepositoryView { listing, files: texts(files) })
        })
    }

    /// Lists the repository's files, before any submission.
    pub(crate) fn listing(&self) -> Result<Vec<String>> {
        Ok(self.view(&[])?.listing.lines().map(|path| path.trim_start_matches("./").to_owned()).collect())
    }

    /// Describes what a script or artifacts changed anywhere in the agent's environment.
    pub(crate) fn changes_by(&self, submission: &Submission) -> Result<String> {
        self.once("changes", submission, "", |prepared| prepared.start()?.describe(submission))
    }

    /// Gives the files that the reference writes, also outside the repository.
    pub(crate) fn outputs(&self) -> Result<Vec<OutputFile>> {
        self.once("outputs", &Submission::Reference, "", |prepared| prepared.start()?.outputs())
    }

    /// Lets the user work in the agent's environment as the submission leaves it. Nothing of that is kept.
    pub(crate) fn open_shell(&self, submission: &Submission) -> Result<()> {
        let mut session = self.prepared.as_ref().ok_or(Cancelled)?.start()?;
        session.submit(submission)?;
        session.log.lines().for_each(|line| tracing::warn!("{line}"));
        session.open_shell()
    }

    /// Gives a view of the files that these submissions change.
    pub(crate) fn view_for<'s>(&self, submissions: impl Iterator<Item = &'s Submission>) -> Result<RepositoryView> {
        let paths = submissions.flat_map(|submission| patch::changed_files(&submission.text()));
        self.view(&Vec::from_iter(paths.collect::<BTreeSet<_>>()))
    }

    /// Gives the script that the `swebench` package makes for a row, which the task itself may lack.
    pub(crate) fn eval_script(&self) -> Result<Option<String>> {
        if self.setup.grader.is_none() {
            return Ok(None);
        }
        self.once("script", &Submission::NOTHING, "", |prepared| Ok(prepared.eval_script().map(str::to_owned)))
    }

    pub(crate) fn solution(&self) -> Result<Solution> {
        self.once("solution", &Submission::Reference, "", |prepared| {
            let mut session = prepared.start()?;
            let snapshot = session.snapshot()?;
            session.submit(&Submission::Reference)?;
            let patch = session.patch_since(&snapshot)?;
            let diffs = patch::files(&patch).unwrap_or_default();
            let paths: Vec<_> = diffs.iter().map(|diff| diff.path.clone()).collect();
            let mut after = texts(session.view(&paths)?.1);
            drop(session);
            let mut before = texts(prepared.start()?.view(&paths)?.1);
            let changes = diffs.into_iter().filter(|diff| patch::is_plain_path(&diff.path)).filter_map(|diff| {
                let (before, after) = (before.remove(&diff.path), after.remove(&diff.path));
                let is_text = before.is_none() == diff.source.is_none() && after.is_none() == diff.is_deleted;
                is_text.then_some(Change { path: diff.path, before, after })
            });
            Ok(Solution { changes: changes.collect(), patch })
        })
    }
}

fn texts(files: Files) -> BTreeMap<String, String> {
    files.into_iter().filter_map(|(path, file)| Some((path, file.text()?))).collect()
}
