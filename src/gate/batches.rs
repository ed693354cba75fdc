use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::config::CheckSettings;
use crate::files;
use crate::source::tasks::{self, TaskEntry};

/// The tasks to check, each with the name of its batch. A batch is the folder that a task lies in,
/// so that `tasks/*` is one batch as `tasks` is.
pub fn find(settings: &CheckSettings) -> Result<Vec<(String, TaskEntry)>> {
    let mut entries = Vec::new();
    for path in &settings.tasks {
        entries.extend(tasks::find(path, &settings.rows)?);
    }
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert(std::path::absolute(&entry.folder).ok()));
    let is_left_out = |id: &str| settings.except.as_ref().is_some_and(|except| except.admits(Some(id)));
    entries.retain(|entry| settings.only.admits(Some(&entry.id)) && !is_left_out(&entry.id));
    ensure!(!entries.is_empty(), "no task passes --task and --exclude; loosen them (* is a wildcard)");

    let parent = |entry: &TaskEntry| {
        entry.folder.parent().filter(|path| *path != Path::new("")).unwrap_or(Path::new(".")).to_owned()
    };
    let parents: HashSet<_> = entries.iter().map(parent).collect();
    let names_differ = parents.iter().map(|path| files::name(path)).collect::<HashSet<_>>().len() == parents.len();
    let name = |entry: &TaskEntry| {
        if names_differ { files::name(&parent(entry)) } else { parent(entry).display().to_string() }
    };
    Ok(entries.into_iter().map(|entry| (name(&entry), entry)).collect())
}
