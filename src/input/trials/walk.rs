//! Searching folders for whatever holds trials.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::folder::{self, Lineage};
use super::matching::TaskNames;
use super::sighting::Sighting;
use super::{instance, job, lists};
use crate::input::table::records;
use crate::input::tasks::{self, TaskEntry};
use crate::model::{Harness, PatchSource, Trial};
use crate::util::files;

/// Deep enough for folders of folders of jobs.
const MAX_DEPTH: usize = 8;

pub struct Walk<'a> {
    names: TaskNames<'a>,
    visited: HashSet<PathBuf>,
    /// Those that one folder or file tells all about.
    pub trials: Vec<(Trial, Lineage)>,
    pub sightings: Vec<Sighting>,
    /// Of `trials`.
    pub formats: BTreeSet<&'static str>,
    pub notes: Vec<String>,
}

impl<'a> Walk<'a> {
    pub fn new(tasks: &'a [TaskEntry]) -> Self {
        let (visited, trials, sightings, formats, notes) = Default::default();
        Self { names: TaskNames::new(tasks), visited, trials, sightings, formats, notes }
    }

    pub fn start(&mut self, root: &Path) -> Result<()> {
        if root.is_dir() { self.visit(root, None, 0) } else { self.read_file(root, true) }
    }

    fn is_new(&mut self, path: &Path) -> bool {
        self.visited.insert(path.canonicalize().unwrap_or(path.to_owned()))
    }

    fn visit(&mut self, path: &Path, harness: Option<Harness>, depth: usize) -> Result<()> {
        // A task's own patches are no trials, should tasks and trials share a parent.
        if path.join("task.toml").exists() || tasks::is_swebench_folder(path) || !self.is_new(path) {
            return Ok(());
        }
        let children = files::list(path).unwrap_or_else(|error| {
            self.notes.push(format!("{error:#}; its trials are not counted"));
            Vec::new()
        });
        if let Some(sightings) = instance::read(path, &children, &self.names, &mut self.notes)? {
            self.sightings.extend(sightings);
        } else if let Some(trial) = folder::read(path, harness, &self.names, &mut self.notes) {
            self.formats.insert(match trial.0.harness {
                Some(Harness::Harbor) => "Harbor jobs",
                Some(Harness::Pier) => "Pier jobs",
                None => "trial folders",
            });
            self.trials.push(trial);
        } else if depth == MAX_DEPTH {
            self.notes
                .push(format!("{} lies too deep to be searched; give --trials a folder nearer to it", path.display()));
        } else {
            let (harness, before) = (folder::job_harness(path).or(harness), self.trials.len());
            for child in children {
                if child.is_dir() { self.visit(&child, harness, depth + 1)? } else { self.read_file(&child, false)? }
            }
            let mut inside = self.trials.split_off(before);
            if job::add_totals(path, harness, &self.names, &mut inside) {
                self.formats.insert("a job's totals");
            }
            self.trials.extend(inside);
        }
        Ok(())
    }

    /// A file that the user named must hold trials. Others may be anything.
    fn read_file(&mut self, path: &Path, is_named: bool) -> Result<()> {
        let ends_in = |end: &str| path.extension().is_some_and(|other| other.eq_ignore_ascii_case(end));
        if ends_in("patch") || ends_in("diff") {
            // Links to one patch are several trials, so only the folder is resolved.
            let folder = Path::new(".").join(path).with_file_name("");
            if self.visited.insert(folder.canonicalize().unwrap_or(folder.clone()).join(files::name(path))) {
                self.formats.insert("patch files");
                self.trials.push((self.plain_patch(&folder, path), Lineage::default()));
            }
        } else if (is_named || records::may_hold(path)) && self.is_new(path) {
            let sightings = match instance::trajectory(path) {
                Some(Err(error)) if !is_named => {
                    self.notes.push(format!("{error:#}; it is left out"));
                    Vec::new()
                }
                Some(sighting) => vec![sighting?],
                None if is_named => lists::read_named(path, &self.names)?,
                None => lists::read_found(path, &self.names, &mut self.notes)?,
            };
            self.sightings.extend(sightings);
        }
        Ok(())
    }

    fn plain_patch(&self, folder: &Path, patch: &Path) -> Trial {
        let (folder, id) = (files::name(folder), patch.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        Trial {
            task: self.names.exact(&folder).or(self.names.of_trial(&id)).map_or(folder, str::to_owned),
            id,
            path: patch.to_owned(),
            patch: Some(PatchSource::File(patch.to_owned())),
            ..Trial::default()
        }
    }
}
