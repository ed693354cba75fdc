//! Reads what a trial's agent left, in the best form that the trial has it.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{artifacts, read_saved_patch};
use crate::input::{folder, trajectory};
use crate::model::{Excluded, Exclusion, Folder, SavedWork, Submission, Task, Trial};
use crate::util::{files, patch, text};

const AGENT_LOGS: &str = "logs/agent";
/// What a command printed matters less to a judge than the commands themselves.
const OUTPUT_BYTES: usize = 2000;

/// Gives the submission, with a sentence about the form in which it was saved if that was not the usual one.
pub fn read_submission(trial: &Trial, task: &Task) -> Result<(Submission, Option<String>), Excluded> {
    let missing = |error: anyhow::Error| Exclusion::PatchMissing.because(format!("{error:#}"));
    if trial.patch.is_none() {
        return read_other_work(trial, task).map(|submission| (submission, None)).map_err(missing);
    }
    let (patch, note) = clean_patch(&read_saved_patch(trial).map_err(missing)?)
        .map_err(|error| Exclusion::PatchDoesNotApply.because(format!("{}: {error:#}", trial.path.display())))?;
    let submission = match agent_logs(trial, task).map_err(missing)? {
        // Every empty patch shares the runs of the control.
        _ if patch::is_empty(&patch) => Submission::NOTHING,
        Some(logs) => {
            Submission::Saved(SavedWork::new(patch, vec![vec![logs]]).map_err(|error| missing(error.into()))?)
        }
        None => Submission::Patch(patch),
    };
    Ok((submission, note))
}

/// Undoes what saving did to a patch, and says what that was.
pub fn clean_patch(saved: &[u8]) -> Result<(Vec<u8>, Option<String>)> {
    let (patch, forms) = patch::clean(saved)?;
    let risk = "In that form, the benchmark's own harness may refuse it or apply it wrongly.";
    let note = format!("The patch was saved {}, and vaudit undid that. {risk}", forms.iter().join(" and "));
    Ok((patch, (!forms.is_empty()).then_some(note)))
}

/// Reads a script. It could not start with the byte-order mark or the line ends that some editors give it.
pub fn read_script(path: &Path) -> Result<Submission> {
    let bytes = files::read(path)?;
    let has_mark = encoding_rs::Encoding::for_bom(&bytes).is_some();
    let has_returns = bytes.iter().take_while(|&&byte| byte != b'\n').any(|&byte| byte == b'\r');
    let clean = || text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n").into();
    let script = if has_mark || has_returns { clean() } else { bytes };
    Ok(if script.trim_ascii().is_empty() { Submission::NOTHING } else { Submission::Script(script) })
}

fn read_other_work(trial: &Trial, task: &Task) -> Result<Submission> {
    if let Some(script) = &trial.script {
        return read_script(script);
    }
    if trial.has_artifacts {
        return Ok(Submission::Saved(SavedWork::new(Vec::new(), artifacts::read(&trial.path, task)?)?));
    }
    let path = trial.trajectory.as_ref().with_context(|| super::no_patch(trial))?;
    let steps = trajectory::read(path)?.steps;
    anyhow::ensure!(!steps.is_empty(), "{} records no action of the agent", path.display());
    let describe = |(index, step): (usize, &trajectory::Step)| {
        format!(
            "== Action {} ==\n{}\n== Its result ==\n{}\n",
            index + 1,
            step.command,
            text::clip(&step.output, OUTPUT_BYTES)
        )
    };
    Ok(Submission::Trajectory(steps.iter().enumerate().map(describe).collect()))
}

/// Lists the trial's `agent` folder, if its verifier can see that folder and looks there.
fn agent_logs(trial: &Trial, task: &Task) -> Result<Option<Folder>> {
    let (logs, verifier) = (trial.path.join("agent"), task.verifier());
    let is_wanted = logs.is_dir() && verifier.separate.is_none() && verifier.tests.mentions(AGENT_LOGS);
    is_wanted.then(|| folder::of_artifact(&files::inside(&trial.path, &logs)?, Path::new(AGENT_LOGS))).transpose()
}
