//! Reads the artifacts that Harbor saved from a trial, by the manifest that it wrote beside them.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::input::{folder, json};
use crate::model::{Artifact, Compose, Entry, Folder, Handover, Step, Task};
use crate::util::files;

const MANIFEST: &str = "artifacts/manifest.json";

#[derive(Deserialize)]
struct Listed {
    source: String,
    /// The path starts at the folder of the trial, or of its step.
    destination: PathBuf,
    status: String,
    service: Option<String>,
}

pub fn has_manifest(trial: &Path) -> bool {
    let steps = files::list(&trial.join("steps")).unwrap_or_default();
    steps.iter().map(PathBuf::as_path).chain([trial]).any(|folder| folder.join(MANIFEST).is_file())
}

/// Tells whether the task's verifiers see nothing of an agent's work but its artifacts.
pub fn suffice_for(task: &Task) -> bool {
    task.steps().iter().all(|step| wanted_by(step).is_some())
}

fn wanted_by(step: &Step) -> Option<&[Artifact]> {
    let Handover::Artifacts(artifacts) = &step.verifier.separate.as_ref()?.handover else { return None };
    Some(artifacts)
}

/// Lists the artifacts of each step that the trial reached.
pub fn read(trial: &Path, task: &Task) -> Result<Vec<Vec<Folder>>> {
    let mut steps = Vec::new();
    for step in task.steps() {
        let folder = step.options.name.as_ref().map_or(trial.into(), |name| trial.join("steps").join(name));
        if !steps.is_empty() && !folder.exists() {
            break;
        }
        steps.push(read_step(trial, &folder, wanted_by(step).unwrap_or_default())?);
    }
    Ok(steps)
}

fn read_step(trial: &Path, folder: &Path, wanted: &[Artifact]) -> Result<Vec<Folder>> {
    let manifest = folder.join(MANIFEST);
    let listed: Vec<Listed> = serde_json::from_value(json::read(&files::inside(trial, &manifest)?)?)
        .with_context(|| format!("{} is not a manifest of artifacts", manifest.display()))?;
    for Artifact { path, service, .. } in wanted {
        let service = service.as_deref().unwrap_or(Compose::MAIN);
        let is_it = |it: &Listed| {
            it.source.trim_end_matches('/') == path && it.service.as_deref().unwrap_or(Compose::MAIN) == service
        };
        ensure!(listed.iter().any(is_it), "{} does not list {path}, which the verifier needs", manifest.display());
    }
    let mut artifacts = Vec::new();
    for Listed { source, destination, status, .. } in listed {
        let name: PathBuf =
            Path::new(&source).components().filter(|part| matches!(part, Component::Normal(_))).collect();
        ensure!(name != Path::new(""), "{} lists the whole file system as an artifact", manifest.display());
        match status.as_str() {
            "ok" => artifacts.push(folder::of_artifact(&files::inside(trial, &folder.join(destination))?, &name)?),
            "empty" => artifacts.push(Folder([(name.into(), Entry::Folder)].into())),
            // The trial's own verifier did not get it either.
            _ => {}
        }
    }
    Ok(artifacts)
}
