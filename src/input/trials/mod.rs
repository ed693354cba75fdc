//! Finds and reads trials. No other module knows which files a trial has, or what they hold.

mod artifacts;
mod fragment;
mod harbor;
mod instance;
mod job;
mod lists;
mod matching;
mod merge;
mod patch_file;
mod runs;
mod submission;
#[cfg(test)]
mod swebench_tests;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::tasks::TaskEntry;
use super::trajectory::{self, Trajectory};
use crate::model::{Grade, PatchSource, Trial, TrialStatus};
use crate::util::{files, text};
pub use artifacts::suffice_for as artifacts_suffice_for;
pub use harbor::read_result;
pub use matching::without_suffix;
pub use submission::{clean_patch, read_script, read_submission};
use walk::{Reader, Walk};

/// The walk offers each folder or file to these readers in order, until one takes it.
const FOLDER_READERS: &[Reader] = &[instance::read_folder, harbor::read_folder, job::read_folder];
const FILE_READERS: &[Reader] = &[patch_file::read_file, instance::read_file];

pub const HOW_TO_SAVE_PATCHES: &str = "Harbor keeps no patch unless the task saves one, and its artifacts are enough \
    only for a separate verifier. Pass --from-trajectories to judge such trials from their trajectories, against their \
    recorded rewards.\n\n\
    To have the verifiers re-run, add this to each task.toml, with BASE replaced by the base commit, and run the \
    agents again:\n\n  \
    [[verifier.collect]]\n  \
    command = \"git add -A && git diff --cached --binary BASE > /logs/artifacts/model.patch\"\n\n\
    Or put the patches that you have in a folder, as <task>/<trial>.patch, or scripts as <task>/<trial>.sh.";

pub struct Found {
    /// The trials are sorted by task and id.
    pub trials: Vec<Trial>,
    pub notes: Vec<String>,
    formats: BTreeSet<&'static str>,
}

impl Found {
    /// Says how many trials there are, in which formats, and what they come with.
    pub fn describe(&self) -> String {
        let with_patch = self.trials.iter().filter(|trial| trial.patch.is_some()).count();
        let grades = self.trials.iter().filter_map(Trial::recorded_grade).collect_vec();
        let passes = grades.iter().filter(|grade| **grade == Grade::Pass).count();
        let passing = if grades.is_empty() { String::new() } else { format!(", {passes} passing") };
        let (trials, formats) = (text::count(self.trials.len(), "trial"), self.formats.iter().join(", "));
        let with_other = self.trials.iter().filter(|trial| trial.can_be_rerun()).count() - with_patch;
        let other = if with_other == 0 { String::new() } else { format!("{with_other} with a script or artifacts, ") };
        format!(
            "{trials} in {formats} ({with_patch} with a patch, {other}{} with a recorded result{passing})",
            grades.len()
        )
    }
}

/// Fails if the files are ambiguous, or if a file that holds many trials is unreadable.
pub fn find(roots: &[PathBuf], tasks: &[TaskEntry]) -> Result<Found> {
    let mut walk = Walk { names: matching::TaskNames::new(tasks), ..Walk::default() };
    for root in roots {
        walk.root.clone_from(root);
        walk.visit(root, 0, None)?;
    }
    let Walk { trials, fragments, mut notes, mut formats, .. } = walk;
    let mut trials = without_repeats(trials, &mut notes);
    formats.extend(fragments.iter().map(|fragment| fragment.source.kind.format()));
    trials.extend(merge::trials(fragments, &mut notes)?);
    make_ids_unique(&mut trials);
    trials.sort_by(|a, b| (&a.task, &a.id).cmp(&(&b.task, &b.id)));
    Ok(Found { trials, notes, formats })
}

/// Reads the trial's patch in its clean form.
pub fn read_patch(trial: &Trial) -> Result<Vec<u8>> {
    Ok(clean_patch(&read_saved_patch(trial)?).with_context(|| trial.path.display().to_string())?.0)
}

fn read_saved_patch(trial: &Trial) -> Result<Vec<u8>> {
    read_source(trial.patch.as_ref().with_context(|| no_patch(trial))?)
}

fn read_source(patch: &PatchSource) -> Result<Vec<u8>> {
    match patch {
        PatchSource::File(path) => files::read(path),
        PatchSource::Bytes(bytes) => Ok(bytes.to_vec()),
    }
}

pub fn no_patch(trial: &Trial) -> String {
    format!("{} holds no patch for this trial", trial.path.display())
}

/// Reads the trial's trajectory, if it has one, and fills in an exception or an expense that only that records.
pub fn read_trajectory(trial: &mut Trial) -> Result<Option<Trajectory>> {
    let Some(path) = &trial.trajectory else { return Ok(None) };
    let trajectory = trajectory::read(path)?;
    let exception = trajectory.exit_status.clone().filter(|status| TrialStatus::by_name(status).is_some());
    trial.exception = trial.exception.take().or(exception);
    trial.expense = trial.expense.or(trajectory.expense);
    Ok(Some(trajectory))
}

/// Keeps one of a trial, its copies and its regrades. It prefers one with a patch, and then the original.
fn without_repeats(mut trials: Vec<Trial>, notes: &mut Vec<String>) -> Vec<Trial> {
    trials.sort_by_key(|trial| (!trial.can_be_rerun(), trial.patch.is_none(), trial.is_regrade));
    let mut seen = HashSet::new();
    let is_repeat =
        |trial: &mut Trial| trial.original_id.clone().is_some_and(|id| !seen.insert((trial.task.clone(), id)));
    let ids = trials.extract_if(.., is_repeat).map(|trial| trial.id).collect_vec();
    if !ids.is_empty() {
        notes.push(format!("copies or regrades of other trials are counted once: {}", text::some_of(&ids)));
    }
    trials
}

/// Gives trials of one task that share an id a prefix: the nearest parts of their paths that differ.
fn make_ids_unique(trials: &mut [Trial]) {
    let by_id = trials.iter_mut().into_group_map_by(|trial| (trial.task.clone(), trial.id.clone()));
    for mut group in by_id.into_values().filter(|group| group.len() > 1) {
        let paths = group.iter().map(|trial| std::path::absolute(&trial.path).unwrap_or_default());
        let paths = paths.map(|path| path.ancestors().map(files::name).collect_vec()).collect_vec();
        for level in 0..paths.iter().map(Vec::len).max().unwrap_or(0) {
            let parts = paths.iter().map(|path| path.get(level));
            if !parts.clone().all_equal() && !group.iter().map(|trial| &trial.id).all_unique() {
                for (trial, part) in group.iter_mut().zip(parts) {
                    trial.id.insert_str(0, &part.map(|part| format!("{part}/")).unwrap_or_default());
                }
            }
        }
    }
}
