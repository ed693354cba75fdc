//! Works out where a task's agent and verifier work, and how the work gets from one to the other.

use std::time::Duration;

use anyhow::{Context, Result};
use toml::Value;

use super::manifest::{EnvironmentTable, HealthcheckTable, Mode, NetworkMode, StepTable, VerifierTable};
use super::{DEFAULT_SECONDS, Loader, plain};
use crate::input::tasks::{TaskProblem, dockerfile};
use crate::model::{
    Artifact, Compose, Environment, Folder, Handover, Healthcheck, ImageSource, Limits, Network, Repository, Separate,
};

const ARTIFACTS: &str = "/logs/artifacts";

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
        let mut environment = self.environment(table, "environment", repository)?;
        environment.user = self.manifest.agent.user.as_ref().map(plain);
        environment.healthcheck = table.healthcheck.as_ref().map(|table| self.healthcheck(table)).transpose()?;
        // With nothing to build, the folder's files can reach the image in no other way.
        if environment.image.name.is_some() && environment.image.context.is_none() && environment.compose.is_none() {
            environment.upload = self.folder("environment")?;
        }
        Ok(environment)
    }

    fn environment(
        &self,
        table: &EnvironmentTable,
        folder: &str,
        repository: Repository,
    ) -> Result<Environment, TaskProblem> {
        let size = |key, megabytes: Option<u64>, old: &Option<String>| {
            let no_size = |size| self.in_manifest(format!("{key} = {size:?} is no size; write it like \"2G\""));
            let old = old.as_deref().map(|size| in_megabytes(size).with_context(|| no_size(size))).transpose()?;
            anyhow::Ok(megabytes.or(old).filter(|megabytes| *megabytes > 0))
        };
        let old_network = if table.allow_internet == Some(false) { Network::None } else { Network::Public };
        Ok(Environment {
            image: ImageSource {
                name: table.docker_image.clone().filter(|name| !name.is_empty()),
                context: self.build_context(folder)?,
                build_timeout: self.seconds(table.build_timeout_sec, DEFAULT_SECONDS)?,
            },
            repository,
            workdir: table.workdir.clone(),
            compose: self.compose(folder)?,
            variables: self.variables(&table.env)?,
            limits: Limits {
                cpus: table.cpus.filter(|cpus| *cpus > 0.0),
                memory_mb: size("memory", table.memory_mb, &table.memory)?,
                storage_mb: size("storage", table.storage_mb, &table.storage)?,
                network: table.network_mode.map_or(old_network, Network::from),
            },
            ..Environment::default()
        })
    }

    /// Harbor reads only a file with this very name.
    fn compose(&self, folder: &str) -> Result<Option<Compose>> {
        let name = format!("{folder}/docker-compose.yaml");
        let Some((file, text)) = self.path(&name)?.zip(self.text(&name)?) else { return Ok(None) };
        let mut variables = self.passed.clone();
        variables.retain(|name, _| text.contains(name));
        Ok(Some(Compose { file, variables }))
    }

    pub fn healthcheck(&self, table: &HealthcheckTable) -> Result<Healthcheck> {
        let wait =
            |seconds: Option<f64>, default| Duration::try_from_secs_f64(seconds.unwrap_or(default)).unwrap_or_default();
        Ok(Healthcheck {
            command: table.command.clone(),
            timeout: self.seconds(table.timeout_sec, 30.0)?,
            interval: wait(table.interval_sec, 5.0),
            retries: table.retries.unwrap_or(3),
            start_period: wait(table.start_period_sec, 0.0),
            start_interval: wait(table.start_interval_sec, 5.0),
        })
    }

    pub fn separate(
        &self,
        step: &StepTable,
        agent: &Environment,
        tests: &Folder,
    ) -> Result<Option<Separate>, TaskProblem> {
        // What the step says comes before what the task says.
        let places = [(&step.verifier, step.own("tests")), (&self.manifest.verifier, "tests".into())];
        let places = &places[usize::from(step.name.is_none())..];
        let verifiers = || places.iter().map(|(verifier, _)| *verifier);
        let mode = |it: &VerifierTable| it.environment_mode.or(it.environment.as_ref().map(|_| Mode::Separate));
        if verifiers().find_map(mode) != Some(Mode::Separate) {
            return Ok(None);
        }
        let table = verifiers().find_map(|it| it.environment.as_ref()).unwrap_or(&self.manifest.environment);
        let mut own = None;
        for (verifier, folder) in places {
            let mut environment = self.environment(table, folder, agent.repository.clone())?;
            environment.image.name = verifier.environment.as_ref().and_then(|it| it.docker_image.clone());
            environment.image.name.take_if(|name| name.is_empty());
            let Environment { image, compose, .. } = &environment;
            let is_defined = image.name.is_some() || image.context.is_some() || compose.is_some();
            own = own.or(is_defined.then_some(environment));
        }
        let bundles_tests = own.is_some();
        let like_the_agents = || {
            let environment = self.environment(table, "environment", agent.repository.clone());
            environment.map(|it| Environment { image: agent.image.clone(), upload: agent.upload.clone(), ..it })
        };
        let mut environment = own.map_or_else(like_the_agents, Ok)?;
        environment.repository.workdir = environment.repository.workdir.or(agent.workdir.clone());
        let network = &mut environment.limits.network;
        let stated = verifiers().find_map(|it| it.network_mode);
        *network = stated.map_or(*network, Network::from);
        let pier_network = stated.or(self.manifest.environment.network_mode).map_or(*network, Network::from);
        Ok(Some(Separate { environment, bundles_tests, handover: self.handover(step, tests)?, pier_network }))
    }

    fn handover(&self, step: &StepTable, tests: &Folder) -> Result<Handover> {
        let no_source = |value| self.in_manifest(format!("the artifact {value} names no source"));
        let values = self.manifest.artifacts.iter().chain(&step.artifacts);
        let mut artifacts: Vec<_> =
            values.map(|value| artifact(value).with_context(|| no_source(value))).collect::<Result<_>>()?;
        let is_usual = |artifact: &Artifact| artifact.path == ARTIFACTS && artifact.service.is_none();
        let lists_only_patch = matches!(artifacts.as_slice(), [only] if only.path == Handover::PATCH_PATH);
        if lists_only_patch || artifacts.iter().all(is_usual) && tests.mentions("model.patch") {
            return Ok(Handover::Patch);
        }
        // Harnesses hand this folder over whether or not the task lists it.
        if !artifacts.iter().any(is_usual) {
            artifacts.insert(0, Artifact { path: ARTIFACTS.into(), exclude: Vec::new(), service: None });
        }
        Ok(Handover::Artifacts(artifacts))
    }
}

/// Gives the name of a Compose service, unless it is the task's own container.
pub fn other_service(name: Option<&str>) -> Option<String> {
    name.filter(|name| *name != Compose::MAIN).map(str::to_owned)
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
    let service = other_service(value.get("service").and_then(Value::as_str));
    Some(Artifact { path: path.trim_end_matches('/').to_owned(), exclude, service })
}

fn in_megabytes(size: &str) -> Option<u64> {
    let size = size.trim().to_uppercase();
    let units = [('G', 1024.0), ('M', 1.0), ('K', 1.0 / 1024.0)];
    units.iter().find_map(|&(unit, scale)| Some((size.strip_suffix(unit)?.parse::<f64>().ok()? * scale) as u64))
}
