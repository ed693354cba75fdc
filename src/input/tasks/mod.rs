//! Tasks in Harbor's format, SWE-bench's and SWE-Bench Pro's.

pub mod dockerfile;
mod harbor;
mod pro;
mod rows;
mod swebench;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::table::records::Record;
use crate::config::RowOptions;
use crate::model::{Excluded, Exclusion, Task, TaskRecord};
use crate::util::{files, text};
use harbor::Manifest;
pub(super) use rows::is_task;
pub(super) use swebench::is_folder as is_swebench_folder;

/// A task as far as sampling needs it. Its tests are read only if it is chosen.
#[derive(Debug)]
pub struct TaskEntry {
    pub id: String,
    /// The name in `task.toml`, which trials may use in place of the id.
    pub name: Option<String>,
    pub language: Option<String>,
    /// Its folder, or the file with its row.
    pub folder: PathBuf,
    /// No link in the task may lead out of this folder.
    root: PathBuf,
    source: Source,
}

#[derive(Debug)]
enum Source {
    Harbor(Result<Box<Manifest>, String>),
    SweBenchFolder { row: Result<Record, String>, python: PathBuf },
    SweBench { row: Record, form: &'static str, python: PathBuf },
    Pro { row: Record, form: &'static str, scripts: Option<PathBuf> },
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
    pub fn excluded(&self) -> Excluded {
        let cause = match self {
            Self::Invalid(_) => Exclusion::BrokenTask,
            Self::Unsupported(_) => Exclusion::UnsupportedTask,
            Self::NeedsVariable(_) => Exclusion::Pending,
        };
        cause.because(self.to_string())
    }
}

/// The tasks in a folder or a file of rows, or the one that a folder is.
pub fn find(path: &Path, options: &RowOptions) -> Result<Vec<TaskEntry>> {
    if !path.is_dir() {
        return rows::in_file(path, options);
    }
    if let Some(entry) = TaskEntry::of_folder(path, path, options) {
        return Ok(vec![entry]);
    }
    let mut entries: Vec<_> =
        files::list(path)?.iter().filter_map(|folder| TaskEntry::of_folder(path, folder, options)).collect();
    if entries.is_empty() {
        entries = rows::in_folder(path, options)?;
    }
    if entries.is_empty() {
        if let Some(inner) = ["tasks", "data"].iter().map(|name| path.join(name)).find(|inner| inner.is_dir()) {
            bail!("{} holds no task; try --tasks {}", path.display(), inner.display());
        }
        bail!(
            "{} holds no task; give --tasks the folder whose subfolders each have a task.toml, or a file of SWE-bench rows",
            path.display()
        );
    }
    Ok(entries)
}

/// How many tasks there are of each format.
pub fn describe<'a>(entries: impl IntoIterator<Item = &'a TaskEntry>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for entry in entries {
        let format = match &entry.source {
            Source::Harbor(_) => ("Harbor task", None),
            Source::SweBenchFolder { .. } => ("SWE-bench task folder", None),
            Source::SweBench { form, .. } => ("SWE-bench task", Some(form)),
            Source::Pro { form, .. } => ("SWE-Bench Pro task", Some(form)),
        };
        *counts.entry(format).or_default() += 1;
    }
    let phrases = counts.into_iter().map(|((noun, form), n)| match form {
        Some(form) => format!("{} in {form}", text::count(n, noun)),
        None => text::count(n, noun),
    });
    phrases.collect::<Vec<_>>().join(", ")
}

impl TaskEntry {
    /// Any one of its files marks a task, so that one with the others missing is reported.
    fn of_folder(root: &Path, folder: &Path, options: &RowOptions) -> Option<Self> {
        let is_harbor = ["task.toml", "instruction.md", "tests/test.sh"].iter().any(|file| folder.join(file).exists());
        // People pick tasks by linking to them; such a task is its own root.
        let root = if files::inside(root, folder).is_ok() { root } else { folder };
        let (name, language, source) = if is_harbor {
            let manifest = Manifest::read(root, &folder.join("task.toml")).map_err(|error| format!("{error:#}"));
            let known = manifest.as_ref().ok();
            let language = known.and_then(|manifest| Some(manifest.metadata("language")?.to_lowercase()));
            (known.and_then(|manifest| manifest.task.name.clone()), language, Source::Harbor(manifest.map(Box::new)))
        } else if swebench::is_folder(folder) {
            let row = swebench::read_folder(root, folder).map_err(|error| format!("{error:#}"));
            let language = row.as_ref().ok().and_then(rows::language);
            (None, language, Source::SweBenchFolder { row, python: swebench::python(options) })
        } else {
            return None;
        };
        Some(Self { id: files::name(folder), name, language, folder: folder.to_owned(), root: root.to_owned(), source })
    }

    /// Its folder, or its row in a file.
    pub fn place(&self) -> String {
        match &self.source {
            Source::SweBench { row, .. } | Source::Pro { row, .. } => row.place.clone(),
            _ => self.folder.display().to_string(),
        }
    }

    /// What holds it and its fellows: the folder above its own, or the rows that were asked for.
    pub fn collection(&self) -> &Path {
        match &self.source {
            Source::SweBench { .. } | Source::Pro { .. } => &self.root,
            _ => self.folder.parent().filter(|path| *path != Path::new("")).unwrap_or(Path::new(".")),
        }
    }

    pub fn is_harbor(&self) -> bool {
        matches!(self.source, Source::Harbor(_))
    }

    /// The tests that a SWE-Bench Pro trial must pass.
    pub(super) fn pro_tests(&self) -> Option<Vec<String>> {
        let Source::Pro { row, .. } = &self.source else { return None };
        rows::required_tests(row).ok()
    }

    /// Of a task that has not run yet.
    pub fn record(&self) -> TaskRecord {
        TaskRecord { id: self.id.clone(), language: self.language.clone(), ..TaskRecord::default() }
    }

    /// What is wrong with the task as far as can be told without reading its tests.
    pub fn flaw(&self) -> Option<String> {
        let checked = match &self.source {
            Source::Harbor(Ok(manifest)) => harbor::check_files(self, manifest),
            Source::Pro { row, .. } => pro::load(&self.id, row, None).map(drop),
            _ => self.read(&BTreeMap::new()).map(drop),
        };
        checked.err().filter(|error| !error.is::<TaskProblem>()).map(|error| format!("{error:#}"))
    }

    /// `passed` holds the only host variables that `${NAME}` can name.
    pub fn load(&self, passed: &BTreeMap<String, String>) -> Result<Task, TaskProblem> {
        self.read(passed)
            .map_err(|error| error.downcast().unwrap_or_else(|other| TaskProblem::Invalid(format!("{other:#}"))))
    }

    fn read(&self, passed: &BTreeMap<String, String>) -> Result<Task> {
        match &self.source {
            Source::Harbor(Err(error)) | Source::SweBenchFolder { row: Err(error), .. } => bail!("{error}"),
            Source::Harbor(Ok(manifest)) => harbor::load(self, manifest, passed),
            Source::SweBenchFolder { row: Ok(row), python } => {
                let can_build = files::inside(&self.root, &self.folder.join("Dockerfile")).is_ok();
                swebench::load(&self.id, row, python, can_build.then(|| self.folder.clone()))
            }
            Source::SweBench { row, python, .. } => swebench::load(&self.id, row, python, None),
            Source::Pro { row, scripts, .. } => pro::load(&self.id, row, scripts.as_deref()),
        }
    }
}

#[cfg(test)]
mod row_tests;
#[cfg(test)]
mod tests;
