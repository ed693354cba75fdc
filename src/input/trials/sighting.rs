//! What one file says about one trial. SWE-bench's tools spread a trial over several.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::{Digest, Grade, PatchSource};
use crate::util::files;

/// In the order of merging: those with the best claim to a trial's patch and name come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Predictions,
    Logs,
    ProOutputs,
    Trajectories,
    Summary,
    Results,
}

impl Kind {
    pub fn format(self) -> &'static str {
        match self {
            Self::Predictions => "predictions",
            Self::Logs => "SWE-bench logs",
            Self::ProOutputs => "SWE-Bench Pro outputs",
            Self::Trajectories => "trajectories",
            Self::Summary => "run summaries",
            Self::Results => "lists of results",
        }
    }
}

/// A file of many trials, or a folder that has a folder for each.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub kind: Kind,
    /// Absolute, so that nearness can be told.
    pub path: PathBuf,
    /// `<model>.<run>`, by which the harness names a run's summary.
    pub run: Option<String>,
}

impl Origin {
    pub fn new(kind: Kind, path: &Path) -> Self {
        Self { kind, path: Path::new(".").join(path).canonicalize().unwrap_or(path.to_owned()), run: None }
    }

    /// The folder of the whole run.
    pub fn home(&self) -> &Path {
        let folder = if self.path.is_dir() { &self.path } else { self.path.parent().unwrap_or(&self.path) };
        let is_part = ["logs", "trajs", "results"].contains(&files::name(folder).as_str());
        folder.parent().filter(|_| is_part).unwrap_or(folder)
    }
}

#[derive(Clone, Debug)]
pub struct Sighting {
    pub origin: Origin,
    /// The file or the trial's folder.
    pub path: PathBuf,
    /// That, and where in it.
    pub place: String,
    pub task: String,
    /// Tells a task's trials apart: a model's name, or a prefix.
    pub label: Option<String>,
    pub model: Option<String>,
    pub agent: Option<String>,
    pub patch: Option<PatchSource>,
    /// Of the patch, blind to what saving it as a file may change.
    pub fingerprint: Option<Digest>,
    pub grade: Option<Grade>,
    pub log: Option<PathBuf>,
    pub trajectory: Option<PathBuf>,
}

impl Sighting {
    pub fn new(origin: Origin, path: &Path, place: String, task: &str) -> Self {
        let (label, model, agent, patch, fingerprint, grade, log, trajectory) = Default::default();
        let (path, task) = (path.to_owned(), task.to_owned());
        Self { origin, path, place, task, label, model, agent, patch, fingerprint, grade, log, trajectory }
    }

    pub fn set_patch(&mut self, patch: PatchSource) -> Result<()> {
        let mut bytes = super::read_source(&patch)?;
        bytes.retain(|&byte| byte != b'\r');
        (self.fingerprint, self.patch) = (Some(Digest::of(bytes.trim_ascii())), Some(patch));
        Ok(())
    }

    /// Some gateways put an `@` before a model's name, and only in some of a run's rows.
    pub fn set_model(&mut self, name: &str) {
        self.model = Some(name.trim_start_matches('@').to_owned()).filter(|name| !name.is_empty());
    }

    /// Whether the two name one model, or `None` if either names none.
    pub fn shares_label(&self, other: &Self) -> Option<bool> {
        let as_folder = |label: &str| label.trim_start_matches('@').replace(['/', '\\'], "__");
        let (own, others) = (as_folder(self.label.as_ref()?), as_folder(other.label.as_ref()?));
        // Models and runs both have dots in their names, so a summary's name cannot be split.
        let starts =
            self.origin.kind == Kind::Summary && own.strip_prefix(&others).is_some_and(|run| run.starts_with('.'));
        Some(own == others || starts)
    }
}
