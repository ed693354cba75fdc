//! From a task's folder to a [`Task`], with Harbor's defaults and order of precedence.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use toml::Value;

use super::manifest::{EnvironmentTable, Manifest, Mode, NetworkMode};
use super::{TaskEntry, TaskProblem, dockerfile};
use crate::files;
use crate::model::{
    Artifact, Digest, Environment, Files, Handover, Hook, ImageSource, Limits, Network, Protocol, Reference,
    Repository, Separate, Task, Verifier,
};

const PATCH_ARTIFACT: &str = "/logs/artifacts/model.patch";
const DEFAULT_SECONDS: f64 = 600.0;

pub fn check_files(entry: &TaskEntry, manifest: &Manifest) -> Result<()> {
    // A task with steps keeps these files elsewhere, and a Windows task has others.
    if unsupported(entry, manifest).is_some() {
        return Ok(());
    }
    let path = |name| entry.folder.join(name);
    for name in ["instruction.md", "tests/test.sh"] {
        ensure!(path(name).is_file(), "{} is missing; every task needs one", path(name).display());
    }
    let solved = ["solution/solve.sh", "solution/solution.patch"].iter().any(|name| path(name).is_file());
    ensure!(
        solved,
        "{} is missing; without a reference, a broken environment cannot be told from a strict verifier",
        path("solution/solve.sh").display()
    );
    Ok(())
}

fn unsupported(entry: &TaskEntry, manifest: &Manifest) -> Option<&'static str> {
    let tables = || [&manifest.environment].into_iter().chain(&manifest.verifier.environment);
    let composed = |folder| {
        ["yaml", "yml"].iter().any(|end| entry.folder.join(folder).join(format!("docker-compose.{end}")).exists())
    };
    [
        (!manifest.steps.is_empty(), "has several steps"),
        (composed("environment") || composed("tests"), "needs Docker Compose"),
        (
            tables().any(|table| table.os.as_ref().is_some_and(|os| !os.eq_ignore_ascii_case("linux"))),
            "needs another system than Linux",
        ),
        (tables().any(|table| table.gpus.is_some_and(|gpus| gpus > 0)), "needs a GPU"),
    ]
    .into_iter()
    .find_map(|(applies, reason)| applies.then_some(reason))
}

pub fn load(entry: &TaskEntry, manifest: &Manifest, passed: &BTreeMap<String, String>) -> Result<Task> {
    if let Some(reason) = unsupported(entry, manifest) {
        bail!(TaskProblem::Unsupported(format!("{} {reason}, which vaudit cannot run", entry.folder.display())));
    }
    check_files(entry, manifest)?;
    let loader = Loader { entry, manifest, passed };
    let tests = loader.folder("tests")?;
    let mut environment = loader.agent_environment()?;
    let separate = loader.separate(&environment, &tests)?;
    if let (None, Some(mode)) = (&separate, manifest.verifier.network_mode) {
        environment.limits.network = mode.into();
    }
    let verifier = Verifier {
        protocol: Protocol::Harbor,
        required_tests: required_tests(&tests),
        tests,
        timeout: loader.seconds(manifest.verifier.timeout_sec, DEFAULT_SECONDS)?,
        user: manifest.verifier.user.as_ref().map(plain),
        variables: loader.variables(&manifest.verifier.env)?,
        separate,
    };
    let reference = Reference {
        files: loader.folder("solution")?,
        variables: loader.variables(&manifest.solution.env)?,
        timeout: loader.seconds(manifest.agent.timeout_sec, DEFAULT_SECONDS)?,
    };
    let digest = loader.digest(&environment, &verifier, &reference)?;
    let prompt = without_canary(&loader.text("instruction.md")?.unwrap_or_default());
    Ok(Task { id: entry.id.clone(), digest, prompt, environment, verifier, reference })
}

struct Loader<'a> {
    entry: &'a TaskEntry,
    manifest: &'a Manifest,
    passed: &'a BTreeMap<String, String>,
}

impl Loader<'_> {
    /// The path of something optional, once it is known to stay among the tasks.
    fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = self.entry.folder.join(name);
        path.exists().then(|| files::inside(&self.entry.root, &path).map(|_| path)).transpose()
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        self.path(name)?.map(|path| files::read_text(&path)).transpose()
    }

    fn folder(&self, name: &str) -> Result<Files> {
        self.path(name)?.map_or(Ok(Files::new()), |path| files::read_folder(&self.entry.root, &path))
    }

    fn build_context(&self, folder: &str) -> Result<Option<PathBuf>> {
        self.path(&format!("{folder}/Dockerfile"))?.map_or(Ok(None), |_| self.path(folder))
    }

    fn in_manifest(&self, problem: String) -> String {
        format!("{}: {problem}", self.entry.folder.join("task.toml").display())
    }

    fn agent_environment(&self) -> Result<Environment> {
        let table = &self.manifest.environment;
        let dockerfile = self.text("environment/Dockerfile")?.unwrap_or_default();
        let repository = Repository {
            bundled: self.path("environment/repo")?.filter(|path| path.is_dir()),
            url: self.manifest.metadata("repository_url"),
            commit: self.manifest.metadata("base_commit_hash"),
            starts_empty: table.docker_image.is_none() && !dockerfile::adds_files(&dockerfile),
            workdir: dockerfile::workdir(&dockerfile),
        };
        let environment = self.environment(table, self.build_context("environment")?, repository)?;
        Ok(Environment { user: self.manifest.agent.user.as_ref().map(plain), ..environment })
    }

    fn environment(
        &self,
        table: &EnvironmentTable,
        context: Option<PathBuf>,
        repository: Repository,
    ) -> Result<Environment> {
        let old_memory = table.memory.as_deref().map(|size| {
            megabytes(size)
                .with_context(|| self.in_manifest(format!("memory = {size:?} is no size; write it like \"2G\"")))
        });
        let old_network = if table.allow_internet == Some(false) { Network::None } else { Network::Public };
        Ok(Environment {
            image: ImageSource {
                name: table.docker_image.clone().filter(|name| !name.is_empty()),
                context,
                build_timeout: self.seconds(table.build_timeout_sec, DEFAULT_SECONDS)?,
            },
            repository,
            workdir: table.workdir.clone(),
            skips_entry_point: false,
            user: None,
            variables: self.variables(&table.env)?,
            limits: Limits {
                cpus: table.cpus.filter(|cpus| *cpus > 0.0),
                memory_mb: table.memory_mb.or(old_memory.transpose()?).filter(|megabytes| *megabytes > 0),
                network: table.network_mode.map_or(old_network, Network::from),
            },
        })
    }

    fn separate(&self, agent: &Environment, tests: &Files) -> Result<Option<Separate>> {
        let verifier = &self.manifest.verifier;
        if !verifier.environment_mode.map_or(verifier.environment.is_some(), |mode| mode == Mode::Separate) {
            return Ok(None);
        }
        let table = verifier.environment.as_ref().unwrap_or(&self.manifest.environment);
        let mut environment = self.environment(table, self.build_context("tests")?, agent.repository.clone())?;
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
        let artifacts = self.manifest.artifacts.iter().map(|value| {
            artifact(value).with_context(|| self.in_manifest(format!("the artifact {value} names no source")))
        });
        let mut artifacts = artifacts.collect::<Result<Vec<_>>>()?;
        let tests_name_patch =
            || tests.values().any(|file| String::from_utf8_lossy(&file.bytes).contains("model.patch"));
        let takes_patch = match artifacts.as_slice() {
            [only] if only.path == PATCH_ARTIFACT => true,
            // Harnesses hand over `/logs/artifacts` whether or not the task lists it.
            listed => {
                listed.iter().all(|artifact| artifact.path.trim_end_matches('/') == "/logs/artifacts")
                    && tests_name_patch()
            }
        };
        if takes_patch {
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

    fn seconds(&self, given: Option<f64>, default: f64) -> Result<Duration> {
        let seconds = given.unwrap_or(default);
        let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
        time.with_context(|| {
            self.in_manifest(format!("a timeout of {seconds} seconds is unusable; give a positive number"))
        })
    }

    fn variables(&self, table: &BTreeMap<String, Value>) -> Result<BTreeMap<String, String>> {
        table.iter().map(|(name, value)| Ok((name.clone(), self.fill(plain(value))?))).collect()
    }

    /// Fills a value that is wholly `${NAME}` or `${NAME:-default}`.
    fn fill(&self, value: String) -> Result<String, TaskProblem> {
        let Some(inner) = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) else { return Ok(value) };
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        if name.is_empty() || name.contains(['}', ':']) {
            return Ok(value);
        }
        self.passed.get(name).map(String::as_str).or(default).map(str::to_owned).ok_or_else(|| {
            let advice =
                format!("the task asks for the host variable {name}; if its code may read that, pass --env {name}");
            TaskProblem::NeedsVariable(self.in_manifest(advice))
        })
    }

    /// The environment's own files are covered by the image's id.
    fn digest(&self, environment: &Environment, verifier: &Verifier, reference: &Reference) -> Result<Digest> {
        let files = |files: &Files| {
            Digest::of_parts(
                files
                    .iter()
                    .flat_map(|(name, file)| [name.as_bytes(), if file.executable { b"x" } else { b"-" }, &file.bytes]),
            )
        };
        let tables = [&environment.variables, &verifier.variables, &reference.variables].into_iter();
        let tables = tables.chain(verifier.separate.iter().map(|separate| &separate.environment.variables));
        Ok(Digest::of_parts([
            Digest::of(self.text("task.toml")?.unwrap_or_default()),
            Digest::of(self.text("pre_artifacts.sh")?.unwrap_or_default()),
            Digest::of(environment.repository.workdir.as_deref().unwrap_or_default()),
            files(&verifier.tests),
            files(&reference.files),
            Digest::of_parts(tables.flat_map(BTreeMap::values)),
        ]))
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

fn plain(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), str::to_owned)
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

/// The ids that DeepSWE's grader demands.
fn required_tests(tests: &Files) -> Vec<String> {
    let config: Option<serde_json::Value> =
        tests.get("config.json").and_then(|file| serde_json::from_slice(&file.bytes).ok());
    let config = config.unwrap_or_default();
    let lists = ["f2p_node_ids", "p2p_node_ids"].into_iter().filter_map(|key| config[key].as_array());
    lists.flatten().filter_map(|id| Some(id.as_str()?.trim().to_owned())).collect()
}

/// Agents never see the leading comments that mark a file as benchmark data.
fn without_canary(instruction: &str) -> String {
    let is_canary = |line: &&str| {
        let line = line.trim().to_lowercase();
        line.contains("canary") && (line.starts_with('#') || line.starts_with("<!--") && line.ends_with("-->"))
    };
    instruction.split_inclusive('\n').skip_while(is_canary).skip_while(|line| line.trim().is_empty()).collect()
}
