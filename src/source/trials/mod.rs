//! Trials in Harbor and Pier jobs, and in plain folders of patches.

mod folder;
mod matching;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::tasks::TaskEntry;
use crate::model::{AgentConfig, Harness, Rewards, Trial};
use crate::{files, text};
use folder::Lineage;
use matching::TaskNames;

/// Deep enough for folders of folders of jobs.
const MAX_DEPTH: usize = 8;

pub const HOW_TO_SAVE_PATCHES: &str = "Harbor keeps no patch unless the task saves one. Add this to each task.toml, with \
    BASE replaced by the base commit, and run the agents again:\n\n  \
    [[verifier.collect]]\n  \
    command = \"git add -A && git diff --cached --binary BASE > /logs/artifacts/model.patch\"\n\n\
    Or put the patches that you have in a folder, as <task>/<trial>.patch.";

#[derive(Default)]
pub struct Found {
    /// In order of task and id.
    pub trials: Vec<Trial>,
    pub notes: Vec<String>,
}

pub fn find(roots: &[PathBuf], tasks: &[TaskEntry]) -> Found {
    let mut walk =
        Walk { names: TaskNames::new(tasks), visited: HashSet::new(), trials: Vec::new(), notes: Vec::new() };
    for root in roots {
        walk.visit(root, None, 0);
    }
    let Walk { trials, mut notes, .. } = walk;
    let mut trials = without_repeats(trials, &mut notes);
    make_ids_unique(&mut trials);
    trials.sort_by(|a, b| (&a.task, &a.id).cmp(&(&b.task, &b.id)));
    Found { trials, notes }
}

pub fn read_patch(trial: &Trial) -> Result<Vec<u8>> {
    files::read(trial.patch.as_ref().with_context(|| format!("{} holds no model.patch", trial.path.display()))?)
}

struct Walk<'a> {
    names: TaskNames<'a>,
    visited: HashSet<PathBuf>,
    trials: Vec<(Trial, Lineage)>,
    notes: Vec<String>,
}

impl Walk<'_> {
    fn visit(&mut self, path: &Path, harness: Option<Harness>, depth: usize) {
        // A task's own patches are no trials, should tasks and trials share a parent.
        if path.join("task.toml").exists() || !self.visited.insert(path.canonicalize().unwrap_or(path.to_owned())) {
            return;
        }
        if let Some(trial) = folder::read(path, harness, &self.names, &mut self.notes) {
            return self.trials.push(trial);
        }
        if depth == MAX_DEPTH {
            return self
                .notes
                .push(format!("{} lies too deep to be searched; give --trials a folder nearer to it", path.display()));
        }
        let harness = folder::job_harness(path).or(harness);
        let children = files::list(path).unwrap_or_else(|error| {
            self.notes.push(format!("{error:#}; its trials are not counted"));
            Vec::new()
        });
        for child in children {
            if child.is_dir() {
                self.visit(&child, harness, depth + 1);
            } else if child
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("patch") || end.eq_ignore_ascii_case("diff"))
            {
                self.trials.push((self.plain_patch(path, child), Lineage::default()));
            }
        }
    }

    fn plain_patch(&self, folder: &Path, patch: PathBuf) -> Trial {
        let (folder, id) = (files::name(folder), patch.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        Trial {
            task: self.names.exact(&folder).or(self.names.of_trial(&id)).map_or(folder, str::to_owned),
            id,
            path: patch.clone(),
            patch: Some(patch),
            log: None,
            trajectory: None,
            config: AgentConfig::default(),
            harness: None,
            recorded: Rewards::default(),
        }
    }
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
