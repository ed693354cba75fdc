//! SWE-bench's tools spread a trial over several files. A fragment is what one file says about one trial.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::{Digest, Grade, PatchSource};
use crate::util::files;

/// Fragments are merged in this order, so the most reliable source of a trial's patch and name comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SourceKind {
    Predictions,
    Logs,
    ProOutputs,
    Trajectories,
    Summary,
    Results,
}

impl SourceKind {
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
pub struct FragmentSource {
    pub kind: SourceKind,
    /// The path is absolute, so that two paths show how near their sources are.
    pub path: PathBuf,
    /// The harness names a run's summary `<model>.<run>`, and this is that name.
    pub run: Option<String>,
}

impl FragmentSource {
    pub fn new(kind: SourceKind, path: &Path) -> Self {
        Self { kind, path: Path::new(".").join(path).canonicalize().unwrap_or(path.to_owned()), run: None }
    }

    /// Returns the folder that the source lies in, or its parent if the folder is one part of a run.
    pub fn folder(&self) -> &Path {
        let folder = if self.path.is_dir() { &self.path } else { self.path.parent().unwrap_or(&self.path) };
        let is_part = ["logs", "trajs", "results"].contains(&files::name(folder).as_str());
        folder.parent().filter(|_| is_part).unwrap_or(folder)
    }
}

#[derive(Clone, Debug)]
pub struct TrialFragment {
    pub source: FragmentSource,
    /// The file or the trial's folder.
    pub path: PathBuf,
    /// The path and the position in it, for messages.
    pub place: String,
    pub task: String,
    /// The model's name or the prefix that tells a task's trials apart.
    pub label: Option<String>,
    pub model: Option<String>,
    pub agent: Option<String>,
    pub patch: Option<PatchSource>,
    /// A digest of the patch that ignores line endings and surrounding space, which saving a file may change.
    pub fingerprint: Option<Digest>,
    pub grade: Option<Grade>,
    pub log: Option<PathBuf>,
    pub trajectory: Option<PathBuf>,
}

impl TrialFragment {
    pub fn new(source: FragmentSource, path: &Path, place: String, task: &str) -> Self {
        let (label, model, agent, patch, fingerprint, grade, log, trajectory) = Default::default();
        let (path, task) = (path.to_owned(), task.to_owned());
        Self { source, path, place, task, label, model, agent, patch, fingerprint, grade, log, trajectory }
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

    /// Says whether the two name the same model, or returns `None` if either names none.
    pub fn shares_label(&self, other: &Self) -> Option<bool> {
        let as_folder = |label: &str| label.trim_start_matches('@').replace(['/', '\\'], "__");
        let (own, others) = (as_folder(self.label.as_ref()?), as_folder(other.label.as_ref()?));
        // Models and runs both have dots in their names, so a summary's name cannot be split.
        let starts = self.source.kind == SourceKind::Summary
            && own.strip_prefix(&others).is_some_and(|run| run.starts_with('.'));
        Some(own == others || starts)
    }
}
