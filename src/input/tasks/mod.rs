//! Finds and loads tasks. To add a format, write a module with a [`Finder`] and a [`TaskDefinition`],
//! and add the finder to [`FORMATS`].

pub mod dockerfile;
mod harbor;
mod nested;
mod pro;
mod rows;
mod swebench;
mod swesmith;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::config::RowOptions;
use crate::input::table::records::Record;
use crate::model::{Excluded, Exclusion, Task, TaskRecord};
use crate::util::{files, text};
pub(super) use rows::is_task;
pub(super) use swebench::is_folder as is_swebench_folder;

/// The first finder that returns tasks for a path wins. Rows come last, because that finder refuses
/// any other file that the user names.
const FORMATS: &[Finder] = &[harbor::find, swebench::find, rows::find];

/// Returns the tasks of one format that the file or folder `path` holds, which may be none.
/// `root` is the path that the user named: `path` itself, or a folder above it.
type Finder = fn(root: &Path, path: &Path, options: &RowOptions) -> Result<Vec<TaskEntry>>;

/// A definition is what a format remembers about one task in order to load it later.
trait TaskDefinition: Debug + Send + Sync {
    /// `passed` holds the only host variables that the task may read.
    fn load(&self, entry: &TaskEntry, passed: &BTreeMap<String, String>) -> Result<Task, TaskProblem>;

    /// Looks for problems. A format overrides this if loading a task is slow.
    fn check(&self, entry: &TaskEntry) -> Result<(), TaskProblem> {
        self.load(entry, &BTreeMap::new()).map(drop)
    }

    /// Gives the task's fields, if it is a SWE-bench row.
    fn swebench_row(&self) -> Option<&Record> {
        None
    }

    /// Lists the folders outside the task from which it takes scripts.
    fn scripts(&self, _id: &str) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Lists the tests that must pass, if the format's trials record results for single tests only.
    fn required_tests(&self) -> Option<Vec<String>> {
        None
    }
}

/// An entry holds as much of a task as sampling needs. The tests are read only if the task is chosen.
#[derive(Debug)]
pub struct TaskEntry {
    pub id: String,
    /// The name in `task.toml`, which trials may use in place of the id.
    pub name: Option<String>,
    pub language: Option<String>,
    /// The task's folder, or the file that holds its row.
    pub folder: PathBuf,
    /// No link in the task may lead out of this folder.
    root: PathBuf,
    /// What messages call a task of this format, such as "Harbor task".
    noun: &'static str,
    /// For a task that is a row, these are the row's place and the name of its file's format.
    row: Option<(String, &'static str)>,
    definition: Box<dyn TaskDefinition>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum TaskProblem {
    /// The task itself is broken.
    #[error("{0}")]
    Invalid(String),
    /// The task needs something that vaudit cannot do.
    #[error("{0}")]
    Unsupported(String),
    /// The user can supply what is missing and resume.
    #[error("{0}")]
    NeedsVariable(String),
}

impl From<anyhow::Error> for TaskProblem {
    fn from(error: anyhow::Error) -> Self {
        Self::Invalid(format!("{error:#}"))
    }
}

impl TaskProblem {
    pub fn unsupported(task: &str, reason: &str) -> Self {
        Self::Unsupported(format!("{task} {reason}, which vaudit cannot run"))
    }

    pub fn excluded(&self) -> Excluded {
        let cause = match self {
            Self::Invalid(_) => Exclusion::BrokenTask,
            Self::Unsupported(_) => Exclusion::UnsupportedTask,
            Self::NeedsVariable(_) => Exclusion::Pending,
        };
        cause.because(self.to_string())
    }
}

/// Finds the tasks at `path` itself, or else in its subfolders at any depth. Rows in its files count only
/// if no subfolder is itself a task, and then nothing deeper does.
pub fn find(path: &Path, options: &RowOptions) -> Result<Vec<TaskEntry>> {
    let mut entries = find_at(path, &[path.to_owned()], options)?;
    if entries.is_empty() && path.is_dir() {
        let (folders, files): (Vec<_>, Vec<_>) = files::list(path)?.into_iter().partition(|child| child.is_dir());
        entries = find_at(path, &folders, options)?;
        let rows = if entries.is_empty() { find_at(path, &files, options)? } else { Vec::new() };
        entries = if rows.is_empty() { with_deeper(entries, path, options)? } else { rows };
    }
    if entries.is_empty() {
        bail!("{} holds no task; {}", path.display(), advice(path));
    }
    without_repeats(entries)
}

/// A task at the top keeps its name, because a deeper one of that name is usually an old or a repaired copy.
fn with_deeper(mut top: Vec<TaskEntry>, path: &Path, options: &RowOptions) -> Result<Vec<TaskEntry>> {
    let mut deeper = find_at(path, &nested::candidates(path), options)?;
    let taken: HashSet<_> = top.iter().map(|entry| entry.id.as_str()).collect();
    for copy in deeper.extract_if(.., |entry| taken.contains(entry.id.as_str())) {
        tracing::warn!("{} is left out, because {} has its name.", copy.place(), path.join(&copy.id).display());
    }
    top.extend(deeper);
    Ok(top)
}

/// Says what to do about a path that holds no task.
fn advice(path: &Path) -> String {
    if let Some(old) = nested::old_tasks(path) {
        let input = text::shell_word(&old.to_string_lossy());
        // Without these two limits, the Compose files that Harbor writes are invalid.
        let command = format!("harbor task migrate --input {input} --output DIR --cpus 1 --memory-mb 2048");
        return format!("convert its Terminal-Bench 1 tasks with `{command}`, and give --tasks DIR");
    }
    let inner = ["tasks", "data"].iter().map(|name| path.join(name)).find(|inner| inner.is_dir());
    let usual = "give --tasks the folder whose subfolders each have a task.toml, or a file of SWE-bench rows";
    inner.map_or(usual.into(), |inner| format!("try --tasks {}", inner.display()))
}

fn find_at(root: &Path, paths: &[PathBuf], options: &RowOptions) -> Result<Vec<TaskEntry>> {
    let mut entries = Vec::new();
    for path in paths {
        let mut results = FORMATS.iter().map(|find| find(root, path, options));
        entries.extend(results.find(|result| !result.as_ref().is_ok_and(Vec::is_empty)).unwrap_or(Ok(Vec::new()))?);
    }
    Ok(entries)
}

/// SWE-bench Lite and Verified are parts of the full set, so one folder can well hold a task twice.
fn without_repeats(mut entries: Vec<TaskEntry>) -> Result<Vec<TaskEntry>> {
    let content =
        |entry: &TaskEntry| entry.load(&BTreeMap::new()).ok().map(|task| (task.digest().clone(), task.prompt()));
    entries.sort_by(|a, b| a.id.cmp(&b.id));
    if let Some([a, b]) = entries.array_windows().find(|[a, b]| a.id == b.id && content(a) != content(b)) {
        bail!("{} and {} are different tasks with the id {}; keep one", a.place(), b.place(), a.id);
    }
    entries.dedup_by(|a, b| a.id == b.id);
    Ok(entries)
}

/// Says how many tasks there are of each format.
pub fn describe<'a>(entries: impl IntoIterator<Item = &'a TaskEntry>) -> String {
    let in_file = |entry: &TaskEntry| entry.row.as_ref().map_or(String::new(), |(_, format)| format!(" in {format}"));
    let counts = entries.into_iter().counts_by(|entry| (entry.noun, in_file(entry)));
    counts.into_iter().sorted().map(|((noun, in_file), n)| text::count(n, noun) + &in_file).join(", ")
}

/// People pick tasks by linking to them. Such a task is its own root, which its links may not leave.
fn root_of<'a>(root: &'a Path, folder: &'a Path) -> &'a Path {
    if files::inside(root, folder).is_ok() { root } else { folder }
}

impl TaskEntry {
    /// Makes an entry whose id is the last part of `path`.
    fn new(root: &Path, path: &Path, noun: &'static str, definition: Box<dyn TaskDefinition>) -> Self {
        let (folder, root) = (path.to_owned(), root.to_owned());
        Self { id: files::name(path), name: None, language: None, folder, root, noun, row: None, definition }
    }

    /// Names the task's folder, or its row in a file.
    pub fn place(&self) -> String {
        self.row.as_ref().map_or_else(|| self.folder.display().to_string(), |(place, _)| place.clone())
    }

    /// Gives the line on which the task's row starts, if it is a row of a file that has lines.
    pub fn row_line(&self) -> Option<usize> {
        self.row.as_ref()?.0.rsplit_once(", line ")?.1.parse().ok()
    }

    /// Lists the folders outside the task from which it takes scripts.
    pub fn scripts(&self) -> Vec<PathBuf> {
        self.definition.scripts(&self.id)
    }

    /// Returns the path that holds all the tasks: the folder above its own, or the rows that the user named.
    pub fn collection(&self) -> &Path {
        match self.row {
            Some(_) => &self.root,
            None => files::folder_of(&self.folder),
        }
    }

    pub fn is_harbor(&self) -> bool {
        self.noun == harbor::NOUN
    }

    pub fn swebench_row(&self) -> Option<&Record> {
        self.definition.swebench_row().filter(|_| self.row.is_some())
    }

    /// Lists the tests that a SWE-Bench Pro trial must pass.
    pub(super) fn required_tests(&self) -> Option<Vec<String>> {
        self.definition.required_tests()
    }

    /// Makes the record of a task that has not run yet.
    pub fn record(&self) -> TaskRecord {
        TaskRecord { id: self.id.clone(), language: self.language.clone(), ..TaskRecord::default() }
    }

    /// Says what is wrong with the task, as far as that shows without reading its tests.
    pub fn flaw(&self) -> Option<String> {
        let Err(TaskProblem::Invalid(flaw)) = self.definition.check(self) else { return None };
        Some(flaw)
    }

    /// Loads the task. `passed` holds the only host variables that `${NAME}` can name.
    pub fn load(&self, passed: &BTreeMap<String, String>) -> Result<Task, TaskProblem> {
        self.definition.load(self, passed)
    }
}

#[cfg(test)]
mod nested_tests;
#[cfg(test)]
mod row_tests;
#[cfg(test)]
mod tests;
