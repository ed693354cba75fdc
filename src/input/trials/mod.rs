//! Trials in Harbor and Pier jobs, in the files of SWE-bench's harnesses, and in plain folders of patches.

mod folder;
mod instance;
mod job;
mod lists;
mod matching;
mod merge;
mod sighting;
#[cfg(test)]
mod swebench_tests;
#[cfg(test)]
mod tests;
mod ties;
mod walk;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::tasks::TaskEntry;
use crate::model::{Grade, PatchSource, Rewards, Trial};
use crate::util::{files, text};
use folder::Lineage;
use walk::Walk;

pub const HOW_TO_SAVE_PATCHES: &str = "Harbor keeps no patch unless the task saves one. Add this to each task.toml, with \
    BASE replaced by the base commit, and run the agents again:\n\n  \
    [[verifier.collect]]\n  \
    command = \"git add -A && git diff --cached --binary BASE > /logs/artifacts/model.patch\"\n\n\
    Or put the patches that you have in a folder, as <task>/<trial>.patch.";

pub struct Found {
    /// In order of task and id.
    pub trials: Vec<Trial>,
    pub notes: Vec<String>,
    formats: BTreeSet<&'static str>,
}

impl Found {
    /// How many trials there are, in which formats, and what they come with.
    pub fn describe(&self) -> String {
        let with_patch = self.trials.iter().filter(|trial| trial.patch.is_some()).count();
        let recorded = self.trials.iter().filter(|trial| trial.recorded != Rewards::default());
        let grades: Vec<_> = recorded.map(|trial| trial.recorded.grade(trial.harness.unwrap_or_default())).collect();
        let passes = grades.iter().filter(|grade| **grade == Grade::Pass).count();
        format!(
            "{} in {} ({with_patch} with a patch, {} with a recorded result{})",
            text::count(self.trials.len(), "trial"),
            Vec::from_iter(self.formats.iter().copied()).join(", "),
            grades.len(),
            if grades.is_empty() { String::new() } else { format!(", {passes} passing") }
        )
    }
}

/// An error says that the files are ambiguous, or that one of many trials is unreadable.
pub fn find(roots: &[PathBuf], tasks: &[TaskEntry]) -> Result<Found> {
    let mut walk = Walk::new(tasks);
    roots.iter().try_for_each(|root| walk.start(root))?;
    let Walk { trials, sightings, mut notes, mut formats, .. } = walk;
    let mut trials = without_repeats(trials, &mut notes);
    formats.extend(sightings.iter().map(|sighting| sighting.origin.kind.format()));
    trials.extend(merge::trials(sightings, &mut notes)?);
    make_ids_unique(&mut trials);
    trials.sort_by(|a, b| (&a.task, &a.id).cmp(&(&b.task, &b.id)));
    Ok(Found { trials, notes, formats })
}

pub fn read_patch(trial: &Trial) -> Result<Vec<u8>> {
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

/// Drops copies of a trial, and regrades of one that is here itself.
fn without_repeats(mut trials: Vec<(Trial, Lineage)>, notes: &mut Vec<String>) -> Vec<Trial> {
    // Of a trial and its repeats, the first that has a patch stays, and the original if it can.
    trials.sort_by_key(|(trial, lineage)| (trial.patch.is_none(), lineage.is_regrade));
    let mut seen = HashSet::new();
    let (kept, repeats): (Vec<_>, Vec<_>) = trials.into_iter().partition(|(trial, lineage)| {
        lineage.origin.clone().is_none_or(|origin| seen.insert((trial.task.clone(), origin)))
    });
    if !repeats.is_empty() {
        let ids: Vec<_> = repeats.iter().map(|(trial, _)| &trial.id).collect();
        notes.push(format!("copies or regrades of other trials are counted once: {}", text::some_of(&ids)));
    }
    kept.into_iter().map(|(trial, _)| trial).collect()
}

/// Trials that share a name within a task get the nearest part of their paths that differs.
fn make_ids_unique(trials: &mut [Trial]) {
    let mut namesakes: HashMap<(String, String), Vec<&mut Trial>> = HashMap::new();
    for trial in trials {
        namesakes.entry((trial.task.clone(), trial.id.clone())).or_default().push(trial);
    }
    for mut group in namesakes.into_values().filter(|group| group.len() > 1) {
        let parts = |trial: &&mut Trial| -> Vec<String> {
            std::path::absolute(&trial.path).unwrap_or_default().ancestors().map(files::name).collect()
        };
        let paths: Vec<_> = group.iter().map(parts).collect();
        let differs = |level: usize| paths.iter().any(|path| path.get(level) != paths[0].get(level));
        let mut prefixes = vec![String::new(); group.len()];
        for level in (0..paths.iter().map(Vec::len).max().unwrap_or(0)).filter(|&level| differs(level)) {
            if prefixes.iter().collect::<HashSet<_>>().len() == prefixes.len() {
                break;
            }
            for (prefix, path) in prefixes.iter_mut().zip(&paths) {
                prefix.insert_str(0, &path.get(level).map(|part| format!("{part}/")).unwrap_or_default());
            }
        }
        for (trial, prefix) in group.iter_mut().zip(prefixes) {
            trial.id.insert_str(0, &prefix);
        }
    }
}
