//! Finds the tasks to check, and the batch that each belongs to.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};

use crate::config::CheckSettings;
use crate::input::tasks::{self, TaskEntry};
use crate::util::files;

/// Gives each task with the name of its batch. A batch is the folder that a task lies in,
/// so that `tasks/*` is one batch as `tasks` is, or else a file or a folder of rows.
pub fn find(settings: &CheckSettings) -> Result<Vec<(String, TaskEntry)>> {
    let mut entries = Vec::new();
    for path in &settings.tasks {
        entries.extend(tasks::find(path, &settings.rows)?);
    }
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert((std::path::absolute(&entry.folder).ok(), entry.id.clone())));
    let is_left_out = |id: &str| settings.except.as_ref().is_some_and(|except| except.admits(Some(id)));
    entries.retain(|entry| settings.task_filter.admits(Some(&entry.id)) && !is_left_out(&entry.id));
    ensure!(!entries.is_empty(), "no task passes --task and --exclude; loosen them (* is a wildcard)");

    let collections: HashSet<_> = entries.iter().map(TaskEntry::collection).collect();
    let names: HashMap<_, _> =
        collections.iter().map(|&path| (path.to_owned(), files::label(path, collections.iter().copied()))).collect();
    Ok(entries.into_iter().map(|entry| (names[entry.collection()].clone(), entry)).collect())
}
