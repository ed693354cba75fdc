use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::config::CheckSettings;
use crate::files;
use crate::source::tasks::{self, TaskEntry};

/// The tasks to check, each with the name of its batch. A batch is the folder that a task lies in,
/// so that `tasks/*` is one batch as `tasks` is, or else a file or a folder of rows.
pub fn find(settings: &CheckSettings) -> Result<Vec<(String, TaskEntry)>> {
    let mut entries = Vec::new();
    for path in &settings.tasks {
        entries.extend(tasks::find(path, &settings.rows)?);
    }
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert((std::path::absolute(&entry.folder).ok(), entry.id.clone())));
    let is_left_out = |id: &str| settings.except.as_ref().is_some_and(|except| except.admits(Some(id)));
    entries.retain(|entry| settings.only.admits(Some(&entry.id)) && !is_left_out(&entry.id));
    ensure!(!entries.is_empty(), "no task passes --task and --exclude; loosen them (* is a wildcard)");

    let collections: HashSet<_> = entries.iter().map(TaskEntry::collection).collect();
    let names_differ =
        collections.iter().map(|path| short_name(path)).collect::<HashSet<_>>().len() == collections.len();
    let name = |entry: &TaskEntry| {
        if names_differ { short_name(entry.collection()) } else { entry.collection().display().to_string() }
    };
    Ok(entries.into_iter().map(|entry| (name(&entry), entry)).collect())
}

fn short_name(path: &Path) -> String {
    files::name(&if path.is_file() { path.with_extension("") } else { path.to_owned() })
}
