//! Harbor-format tasks.

pub mod dockerfile;
mod harbor;
mod manifest;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::config::RowOptions;
use crate::files;
use crate::model::{Exclusion, Gap, Task, TaskRecord};
use manifest::Manifest;

/// A task as far as sampling needs it. Its tests are read only if it is chosen.
#[derive(Debug)]
pub struct TaskEntry {
    pub id: String,
    /// The name in `task.toml`, which trials may use in place of the id.
    pub name: Option<String>,
    pub language: Option<String>,
    pub folder: PathBuf,
    /// No link in the task may lead out of this folder.
    root: PathBuf,
    manifest: Result<Manifest, String>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum TaskProblem {
    /// The task's fault.
    #[error("{0}")]
    Invalid(String),
    /// Our limit.
    #[error("{0}")]
    Unsupported(String),
    /// The user can supply what is missing and resume.
    #[error("{0}")]
    NeedsVariable(String),
}

impl TaskProblem {
    pub fn gap(&self) -> Gap {
        let cause = match self {
            Self::Invalid(_) => Exclusion::BrokenTask,
            Self::Unsupported(_) => Exclusion::UnsupportedTask,
            Self::NeedsVariable(_) => Exclusion::Pending,
        };
        cause.because(self.to_string())
    }
}

/// The tasks in `folder`, or the one that it is.
pub fn find(folder: &Path, _rows: &RowOptions) -> Result<Vec<TaskEntry>> {
    if is_task(folder) {
        return Ok(vec![TaskEntry::new(folder, folder)]);
    }
    let entries: Vec<_> =
        files::list(folder)?.iter().filter(|path| is_task(path)).map(|path| TaskEntry::new(folder, path)).collect();
    if entries.is_empty() {
        let inner = folder.join("tasks");
        ensure!(!inner.is_dir(), "{} holds no task; try --tasks {}", folder.display(), inner.display());
        bail!("{} holds no task; give --tasks the folder whose subfolders each have a task.toml", folder.display());
    }
    Ok(entries)
}

/// Any one of its files marks a task, so that one with the others missing is reported.
fn is_task(folder: &Path) -> bool {
    ["task.toml", "instruction.md", "tests/test.sh"].iter().any(|file| folder.join(file).exists())
}

impl TaskEntry {
    fn new(root: &Path, folder: &Path) -> Self {
        // People pick tasks by linking to them; such a task is its own root.
        let root = if files::inside(root, folder).is_ok() { root } else { folder };
        let manifest = Manifest::read(root, &folder.join("task.toml")).map_err(|error| format!("{error:#}"));
        let known = manifest.as_ref().ok();
        Self {
            id: files::name(folder),
            name: known.and_then(|manifest| manifest.task.name.clone()),
            language: known.and_then(|manifest| manifest.metadata("language")).map(|language| language.to_lowercase()),
            folder: folder.to_owned(),
            root: root.to_owned(),
            manifest,
        }
    }

    /// Of a task that has not run yet.
    pub fn record(&self) -> TaskRecord {
        TaskRecord { id: self.id.clone(), language: self.language.clone(), ..TaskRecord::default() }
    }

    /// What is wrong with the task as far as can be told without reading its files.
    pub fn flaw(&self) -> Option<String> {
        let check = |manifest| harbor::check_files(self, manifest).err().map(|error| format!("{error:#}"));
        self.manifest.as_ref().map_or_else(|error| Some(error.clone()), check)
    }

    /// `passed` holds the only host variables that `${NAME}` can name.
    pub fn load(&self, passed: &BTreeMap<String, String>) -> Result<Task, TaskProblem> {
        let manifest = self.manifest.as_ref().map_err(|error| TaskProblem::Invalid(error.clone()))?;
        harbor::load(self, manifest, passed)
            .map_err(|error| error.downcast().unwrap_or_else(|other| TaskProblem::Invalid(format!("{other:#}"))))
    }
}

#[cfg(test)]
mod tests;
