//! Looking at a task's repository, and running things there, without the verifier.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::TaskRunner;
use crate::model::{Change, Digest, Files, RepositoryView};
use crate::runner::harness::Subject;
use crate::util::process::Exit;
use crate::util::{patch, text};

/// A script to run at the top of a fresh copy of the agent's repository, with no network.
pub struct ScriptJob<'a> {
    /// What is done to the repository first.
    pub subject: Subject<'a>,
    pub script: &'a str,
    pub arguments: &'a [String],
    /// By their paths from `/`.
    pub files: &'a Files,
    pub timeout: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptOutput {
    /// `None` when the script ran out of time, or its patch did not apply.
    pub code: Option<i32>,
    pub output: String,
}

impl ScriptOutput {
    /// The output of a script of ours that had to succeed at `purpose`.
    pub fn checked(self, purpose: &str) -> Result<String> {
        ensure!(self.code == Some(0), "cannot {purpose}: {}", text::last_words(&self.output));
        Ok(self.output)
    }
}

/// What the reference does to the repository.
#[derive(Serialize, Deserialize)]
pub struct Solution {
    /// In git's form, without renames.
    pub patch: Vec<u8>,
    /// Of its text files.
    pub changes: Vec<Change>,
}

impl TaskRunner<'_> {
    pub fn run_script(&self, errand: &ScriptJob) -> Result<ScriptOutput> {
        let files = errand.files.iter().flat_map(|(path, file)| [path.as_bytes(), &file.bytes]);
        let parts = [Digest::of(errand.script), Digest::of_parts(errand.arguments), Digest::of_parts(files)];
        self.once("errand", errand.subject, Digest::of_parts(parts).as_str(), |prepared| {
            let mut work = prepared.offline_work(self.context.cancel)?;
            if work.perform(errand.subject)?.is_some() {
                return Ok(ScriptOutput { code: None, output: work.log });
            }
            let (exit, output) = work.run(errand.script, errand.arguments, errand.files, errand.timeout)?;
            Ok(ScriptOutput { code: if let Exit::Code(code) = exit { Some(code) } else { None }, output })
        })
    }

    /// The list of the agent's files, and those among `paths`, before any patch.
    pub fn view(&self, paths: &[String]) -> Result<RepositoryView> {
        self.once("view", Subject::Patch(&[]), Digest::of_parts(paths).as_str(), |prepared| {
            let (listing, files) = prepared.work(self.context.cancel)?.view(paths)?;
            Ok(RepositoryView { listing, files: texts(files) })
        })
    }

    /// A view of the files that these patches change.
    pub fn view_for<'p>(&self, patches: impl Iterator<Item = &'p [u8]>) -> Result<RepositoryView> {
        self.view(&Vec::from_iter(patches.flat_map(patch::changed_files).collect::<BTreeSet<_>>()))
    }

    /// The script that the `swebench` package makes for a row, which the task itself may lack.
    pub fn eval_script(&self) -> Result<Option<String>> {
        if self.setup.grader.is_none() {
            return Ok(None);
        }
        self.once("script", Subject::Patch(&[]), "", |prepared| Ok(prepared.eval_script().map(str::to_owned)))
    }

    pub fn solution(&self) -> Result<Solution> {
        self.once("solution", Subject::Reference, "", |prepared| {
            let mut work = prepared.work(self.context.cancel)?;
            let snapshot = work.snapshot()?;
            work.perform(Subject::Reference)?;
            let patch = work.patch_since(snapshot)?;
            let diffs = patch::files(&patch).unwrap_or_default();
            let paths: Vec<_> = diffs.iter().map(|diff| diff.path.clone()).collect();
            let mut after = texts(work.view(&paths)?.1);
            drop(work);
            let mut before = texts(prepared.work(self.context.cancel)?.view(&paths)?.1);
            let changes =
                diffs.into_iter().filter(|diff| patch::is_plain_path(&diff.path)).filter_map(|diff| {
                    let (before, after) = (before.remove(&diff.path), after.remove(&diff.path));
                    (before.is_none() == diff.source.is_none() && after.is_none() == diff.is_deleted)
                        .then_some(Change { path: diff.path, before, after })
                });
            Ok(Solution { changes: changes.collect(), patch })
        })
    }
}

fn texts(files: Files) -> BTreeMap<String, String> {
    let texts = files.into_iter().filter_map(|(path, file)| Some((path, String::from_utf8(file.bytes).ok()?)));
    texts.filter(|(_, text)| !text.contains('\0')).collect()
}
