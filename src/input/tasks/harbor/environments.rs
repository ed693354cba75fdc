//! Works out where a task's agent and verifier work, and how the work gets from one to the other.

use std::time::Duration;

use anyhow::{Context, Result};
use toml::Value;

use super::manifest::{EnvironmentTable, Mode, NetworkMode};
use super::{DEFAULT_SECONDS, Loader, compose_file, plain};
use crate::input::tasks::{TaskProblem, dockerfile};
use crate::model::{Artifact, Environment, Files, Handover, Hook, ImageSource, Limits, Network, Repository, Separate};

const PATCH_ARTIFACT: &str = "/logs/artifacts/model.patch";

impl Loader<'_> {
    pub fn agent_environment(&self) -> Result<Environment, TaskProblem> {
        let table = &self.manifest.environment;
        let dockerfile = self.text("environment/Dockerfile")?.unwrap_or_default();
        let repository = Repository {
            bundled: self.path("environment/repo")?.filter(|path| path.is_dir()),
            url: self.manifest.metadata("repository_url"),
            commit: self.manifest.metadata("base_commit_hash"),
            starts_empty: table.docker_image.is_none() && !dockerfile::adds_files(&dockerfile),
            workdir: dockerfile::workdir(&dockerfile),
        };
        let environment = self.environment(table, "environment", repository)?;
        Ok(Environment { user: self.manifest.agent.user.as_ref().map(plain), ..environment })
    }

    fn environment(
        &self,
        table: &EnvironmentTable,
        folder: &str,
        repository: Repository,
    ) -> Result<Environment, TaskProblem> {
        let no_size = |size| self.in_manifest(format!("memory = {size:?} is no size; write it like \"2G\""));
        let old_memory = table.memory.as_deref().map(|size| megabytes(size).with_context(|| no_size(size)));
        let old_network = if table.allow_internet == Some(false) { Network::None } else { Network::Public };
        Ok(Environment {
            image: ImageSource {
                name: table.docker_image.clone().filter(|name| !name.is_empty()),
                context: self.build_context(folder)?,
                build_timeout: self.seconds(table.build_timeout_sec, DEFAULT_SECONDS)?,
            },
            repository,
            workdir: table.workdir.clone(),
            services: compose_file(&self.entry.folder.join(folder)),
            variables: self.variables(&table.env)?,
            limits: Limits {
                cpus: table.cpus.filter(|cpus| *cpus > 0.0),
                memory_mb: table.memory_mb.or(old_memory.transpose()?).filter(|megabytes| *megabytes > 0),
                network: table.network_mode.map_or(old_network, Network::from),
            },
            ..Environment::default()
        })
    }

    pub fn separate(&self, agent: &Environment, tests: &Files) -> Result<Option<Separate>, TaskProblem> {
        let verifier = &self.manifest.verifier;
        if !verifier.environment_mode.map_or(verifier.environment.is_some(), |mode| mode == Mode::Separate) {
            return Ok(None);
        }
        let table = verifier.environment.as_ref().unwrap_or(&self.manifest.environment);
        let mut environment = self.environment(table, "tests", agent.repository.clone())?;
        if verifier.environment.is_none() {
            environment.image.name = None;
        }
        let bundles_tests = environment.image.name.is_some() || environment.image.context.is_some();
        if !bundles_tests {
            environment.image = agent.image.clone();
        }
        environment.repository.workdir = environment.repository.workdir.or(agent.workdir.clone());
        environment.limits.network = verifier.network_mode.map_or(environment.limits.network, Network::from);
        Ok(Some(Separate { environment, bundles_tests, handover: self.handover(tests)? }))
    }

    fn handover(&self, tests: &Files) -> Result<Handover> {
        let no_source = |value| self.in_manifest(format!("the artifact {value} names no source"));
        let artifacts = self.manifest.artifacts.iter().map(|value| artifact(value).with_context(|| no_source(value)));
        let mut artifacts = artifacts.collect::<Result<Vec<_>>>()?;
        let lists_only_patch = matches!(artifacts.as_slice(), [only] if only.path == PATCH_ARTIFACT);
        // Harnesses hand over `/logs/artifacts` whether or not the task lists it.
        let lists_nothing = artifacts.iter().all(|artifact| artifact.path.trim_end_matches('/') == "/logs/artifacts");
        let mut test_texts = tests.values().map(|file| String::from_utf8_lossy(&file.bytes));
        if lists_only_patch || lists_nothing && test_texts.any(|text| text.contains("model.patch")) {
            return Ok(Handover::Patch);
        }
        artifacts.push(Artifact { path: "/logs/artifacts".into(), exclude: Vec::new() });

        let mut hooks = Vec::new();
        if let Some(command) = self.text("pre_artifacts.sh")? {
            hooks.push(Hook { command, user: None, timeout: Duration::from_secs(300) });
        }
        for collect in &self.manifest.verifier.collect {
            let timeout = self.seconds(collect.timeout_sec, 60.0)?;
            hooks.push(Hook { command: collect.command.clone(), user: collect.user.as_ref().map(plain), timeout });
        }
        Ok(Handover::Artifacts { hooks, artifacts })
    }
}

impl From<NetworkMode> for Network {
    fn from(mode: NetworkMode) -> Self {
        match mode {
            NetworkMode::Public => Self::Public,
            NetworkMode::NoNetwork => Self::None,
            NetworkMode::Allowlist => Self::Allowlist,
        }
    }
}

fn artifact(value: &Value) -> Option<Artifact> {
    let path = value.as_str().or_else(|| value.get("source")?.as_str())?;
    let exclude = value.get("exclude").and_then(Value::as_array).into_iter().flatten().map(plain).collect();
    Some(Artifact { path: path.to_owned(), exclude })
}

fn megabytes(size: &str) -> Option<u64> {
    let size = size.trim().to_uppercase();
    let units = [('G', 1024.0), ('M', 1.0), ('K', 1.0 / 1024.0)];
    units.iter().find_map(|&(unit, scale)| Some((size.strip_suffix(unit)?.parse::<f64>().ok()? * scale) as u64))
}
