//! Searches the subfolders of a folder for tasks that lie deeper.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::swebench;
use crate::config::RowOptions;
use crate::util::files;

const MAX_DEPTH: usize = 8;

/// Lists `path` and the folders below it, without those that are hidden or lie inside a task.
fn folders(path: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(path).max_depth(MAX_DEPTH).follow_links(true).sort_by_file_name().into_iter();
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !files::name(entry.path()).starts_with('.');
    let mut walk = walk.filter_entry(|entry| entry.file_type().is_dir() && is_visible(entry));
    let mut folders = Vec::new();
    while let Some(entry) = walk.next() {
        match entry.map(DirEntry::into_path) {
            Ok(folder) => {
                if may_be_task(&folder) {
                    walk.skip_current_dir();
                }
                folders.push(folder);
            }
            Err(error) if error.io_error().is_some_and(|error| error.kind() == ErrorKind::PermissionDenied) => {
                tracing::warn!("{error}, so any tasks in it are left out.");
            }
            // A link that loops or dangles holds no task.
            Err(_) => {}
        }
    }
    folders
}

fn may_be_task(folder: &Path) -> bool {
    let tasks = super::find_at(folder, &[folder.to_owned()], &RowOptions::default());
    tasks.is_ok_and(|tasks| !tasks.is_empty()) || is_old_task(folder)
}

/// Lists the folders that may be tasks and lie deeper than the subfolders of `path`. Workspaces and logs also have
/// files such as `tests/test.sh`, so a folder counts only if it, or one beside it, is surely a task.
pub fn candidates(path: &Path) -> Vec<PathBuf> {
    let mut deeper: Vec<_> = folders(path).into_iter().skip(1).filter(|folder| folder.parent() != Some(path)).collect();
    let sure = deeper.iter().filter(|folder| folder.join("task.toml").exists() || swebench::is_folder(folder));
    let groups: HashSet<_> = sure.map(|task| task.with_file_name("")).collect();
    deeper.retain(|folder| groups.contains(&folder.with_file_name("")));
    deeper
}

/// Gives `path` if it is a task of Terminal-Bench 1, or else the folder that holds the most of those.
pub fn old_tasks(path: &Path) -> Option<PathBuf> {
    let folders = folders(path);
    let tasks = folders.iter().filter(|folder| is_old_task(folder));
    let counts = tasks.counts_by(|task| task.parent().filter(|_| task != path).unwrap_or(task));
    counts.into_iter().max_by_key(|&(folder, count)| (count, folder)).map(|(folder, _)| folder.to_owned())
}

fn is_old_task(folder: &Path) -> bool {
    ["task.yaml", "run-tests.sh"].iter().all(|file| folder.join(file).exists())
}
