//! Walks through folders, and offers each folder and file to the readers of trials.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::fragment::TrialFragment;
use super::matching::TaskNames;
use super::{FILE_READERS, FOLDER_READERS};
use crate::input::tasks;
use crate::model::{Harness, Trial};
use crate::util::files;

/// This is deep enough for folders of folders of jobs.
const MAX_DEPTH: usize = 8;

/// A reader adds what it finds to the walk, and returns whether the path was in its format.
/// The walk does not enter a folder that a reader took.
pub type Reader = fn(&mut Walk, Visit) -> Result<bool>;

/// A folder or file that the walk has reached.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub path: &'a Path,
    pub children: &'a [PathBuf],
    /// A path that the user named has depth 0.
    pub depth: usize,
    /// The harness of the job that the path lies in.
    pub harness: Option<Harness>,
}

#[derive(Default)]
pub struct Walk<'a> {
    pub names: TaskNames<'a>,
    /// The path that the user named, under which the walk now is.
    pub root: PathBuf,
    pub trials: Vec<Trial>,
    /// The parts of trials that are spread over several files.
    pub fragments: Vec<TrialFragment>,
    pub formats: BTreeSet<&'static str>,
    pub notes: Vec<String>,
    pub visited: HashSet<PathBuf>,
}

impl Walk<'_> {
    pub fn add(&mut self, format: &'static str, trial: Trial) {
        self.formats.insert(format);
        self.trials.push(trial);
    }

    /// Turns an error into a note that ends in its `consequence`.
    pub fn or_note<T>(&mut self, result: Result<T>, consequence: &str) -> Option<T> {
        result.map_err(|error| self.notes.push(format!("{error:#}; {consequence}"))).ok()
    }

    pub fn is_new(&mut self, path: &Path) -> bool {
        self.visited.insert(path.canonicalize().unwrap_or(path.to_owned()))
    }

    pub fn enter(&mut self, Visit { path, children, depth, harness }: Visit) -> Result<()> {
        if depth < MAX_DEPTH {
            return children.iter().try_for_each(|child| self.visit(child, depth + 1, harness));
        }
        let advice = "give --trials a folder nearer to it";
        self.notes.push(format!("{} lies too deep to be searched; {advice}", path.display()));
        Ok(())
    }

    pub fn visit(&mut self, path: &Path, depth: usize, harness: Option<Harness>) -> Result<()> {
        let (readers, children) = if !path.is_dir() {
            (FILE_READERS, Vec::new())
        } else if path.join("task.toml").exists() || tasks::is_swebench_folder(path) || !self.is_new(path) {
            // Tasks and trials may share a parent, and a task's own patches are not trials.
            return Ok(());
        } else {
            (FOLDER_READERS, self.or_note(files::list(path), "its trials are not counted").unwrap_or_default())
        };
        let visit = Visit { path, children: &children, depth, harness };
        for read in readers {
            if read(self, visit)? {
                return Ok(());
            }
        }
        if path.is_dir() { self.enter(visit) } else { Ok(()) }
    }
}

/// Returns the first of `names` that is a file in `folder`, and not a link to somewhere else.
pub fn own_file(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|file| file.is_file() && files::inside(folder, file).is_ok())
}

/// Unlike [`Path::parent`], this gives `.` for a bare file name.
pub fn folder_of(file: &Path) -> PathBuf {
    Path::new(".").join(file).with_file_name("")
}
