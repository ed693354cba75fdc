//! Runs a task whose environment is a Docker Compose project. Each session is a project of its own.

mod confine;
mod definition;
mod tool;

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::cleanup::Cleanup;
use super::{Engine, MAX_PROCESSES, START_TIMEOUT};
use crate::model::{Compose, Digest, Environment};
use crate::sandbox::session::{Invocation, Transport};
use crate::sandbox::{Identity, Image, Need, Origin, Session};
use crate::util::cancel::Cancel;
use crate::util::files;
use crate::util::process::{self, Output};
use confine::{unescaped, values_mut};
use definition::Definition;
use tool::Tool;

/// Names the first image that is still to be pulled or built.
pub fn need(engine: &Engine, environment: &Environment, compose: &Compose, cancel: &Cancel) -> Result<Option<Need>> {
    let images = Definition::read(engine, environment, compose, cancel)?.images;
    images.iter().find_map(|image| engine.need(&image.source, &image.build, cancel).transpose()).transpose()
}

/// Gets the image of every service, so that starting the project pulls and builds nothing.
pub fn prepare(engine: &Engine, environment: &Environment, compose: &Compose, cancel: &Cancel) -> Result<ComposeImage> {
    let Definition { tool, mut project, images, task } = Definition::read(engine, environment, compose, cancel)?;
    let mut caveats = Vec::new();
    for image in images {
        let id = engine.obtain(&image.source, &image.build, &mut caveats, cancel)?;
        let is_emulated = engine.needs_emulation(&id, &mut caveats, cancel)?;
        let Some(service) = project["services"][image.service].as_object_mut() else { continue };
        service.retain(|key, _| key != "build" && key != "platform");
        service.extend(is_emulated.then(|| ("platform".into(), "linux/amd64".into())));
        service.extend([("image".into(), id.into()), ("pids_limit".into(), MAX_PROCESSES.into())]);
        if let Some(cpus) = service.get("cpus").and_then(|cpus| cpus.as_f64().or_else(|| cpus.as_str()?.parse().ok())) {
            service.insert("cpus".into(), engine.available_cpus(cpus, &mut caveats).into());
        }
    }
    let mut parts = vec![Digest::of(project.to_string().replace(&*task.to_string_lossy(), ""))];
    for source in bind_sources(&mut project).map(|source| std::path::PathBuf::from(unescaped(source))) {
        parts.push(if source.is_dir() { files::digest_folder(&source)? } else { Digest::of(files::read(&source)?) });
    }
    let id = format!("compose:{}", Digest::of_parts(parts));
    let identity = Identity { id, toolchain: String::new(), origin: Origin::Task, caveats };
    let timeout = environment.image.build_timeout.max(START_TIMEOUT);
    Ok(ComposeImage { engine: engine.clone(), tool, identity, project, timeout })
}

fn bind_sources(project: &mut Value) -> impl Iterator<Item = &mut Value> {
    let mounts = values_mut(&mut project["services"]).filter_map(|service| service["volumes"].as_array_mut());
    mounts.flatten().filter(|mount| mount["type"] == "bind").map(|mount| &mut mount["source"])
}

pub struct ComposeImage {
    engine: Engine,
    tool: Tool,
    identity: Identity,
    project: Value,
    timeout: Duration,
}

impl Image for ComposeImage {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn start(&self, cancel: &Cancel) -> Result<Session> {
        let (cleanup, mut project) = (Cleanup::new(&self.engine)?, self.project.clone());
        let folder = cleanup.folder()?;
        project["name"] = cleanup.name.as_str().into();
        for kind in ["services", "networks", "volumes"] {
            values_mut(&mut project[kind]).for_each(|item| item["labels"] = json!(BTreeMap::from(cleanup.labels())));
        }
        // Services get copies, so that they cannot change the task. No copy lies within another, where a service
        // could replace it with a link before the next service starts.
        for source in bind_sources(&mut project) {
            let copy = folder.join(Digest::of(unescaped(source)).as_str());
            if !copy.exists() {
                let copied = process::ask(
                    Command::new("cp").arg("-RPp").arg(unescaped(source)).arg(&copy),
                    self.timeout,
                    cancel,
                );
                copied.with_context(|| format!("cannot copy {} for a service", unescaped(source)))?;
            }
            *source = copy.to_string_lossy().replace('$', "$$").into();
        }
        let output = self.tool.up(&self.engine, &project, folder, self.timeout, cancel)?;
        let complaint = || output.complaint().replace(&format!("{}-", cleanup.name), "");
        ensure!(output.succeeded(), "Docker Compose cannot start the task's services: {}", complaint());
        Ok(Session::new(RunningProject { engine: self.engine.clone(), cleanup }, cancel))
    }
}

struct RunningProject {
    engine: Engine,
    cleanup: Cleanup,
}

impl Transport for RunningProject {
    fn run(&self, call: Invocation, cancel: &Cancel) -> Result<Output> {
        let container = format!("{}-{}-1", self.cleanup.name, call.service.unwrap_or(Compose::MAIN));
        self.engine.exec(&container, call, cancel)
    }
}
