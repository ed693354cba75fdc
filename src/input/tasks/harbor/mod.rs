//! Loads a task in Harbor's format, with Harbor's defaults and order of precedence.

mod environments;
mod manifest;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use toml::Value;

use super::{TaskDefinition, TaskEntry, TaskProblem, root_of};
use crate::config::RowOptions;
use crate::model::{Digest, Environment, Files, Protocol, Reference, Step, Task, Verifier};
use crate::util::files;
use manifest::{Manifest, StepTable};

pub const NOUN: &str = "Harbor task";
const DEFAULT_SECONDS: f64 = 600.0;

/// Any one of its files marks a task, so that a task that lacks the others is reported.
pub fn find(root: &Path, folder: &Path, _: &RowOptions) -> Result<Vec<TaskEntry>> {
    if !["task.toml", "instruction.md", "tests/test.sh"].iter().any(|file| folder.join(file).exists()) {
        return Ok(Vec::new());
    }
    let root = root_of(root, folder);
    let manifest = Manifest::read(root, &folder.join("task.toml")).map_err(TaskProblem::from);
    let name = manifest.as_ref().ok().and_then(|manifest| manifest.task.name.clone());
    let language = manifest.as_ref().ok().and_then(|manifest| Some(manifest.metadata("language")?.to_lowercase()));
    Ok(vec![TaskEntry { name, language, ..TaskEntry::new(root, folder, NOUN, Box::new(HarborTask(manifest))) }])
}

#[derive(Debug)]
struct HarborTask(Result<Manifest, TaskProblem>);

impl TaskDefinition for HarborTask {
    fn load(&self, entry: &TaskEntry, passed: &BTreeMap<String, String>) -> Result<Task, TaskProblem> {
        self.check(entry)?;
        Loader { entry, manifest: self.0.as_ref().map_err(Clone::clone)?, passed }.task()
    }

    fn check(&self, entry: &TaskEntry) -> Result<(), TaskProblem> {
        let manifest = self.0.as_ref().map_err(Clone::clone)?;
        // These come first, because a Windows task has other files.
        for table in [&manifest.environment].into_iter().chain(&manifest.verifier.environment) {
            if table.os.as_ref().is_some_and(|os| !os.eq_ignore_ascii_case("linux")) {
                return Err(TaskProblem::unsupported(&entry.place(), "needs another system than Linux"));
            }
            if table.gpus.is_some_and(|gpus| gpus > 0) {
                return Err(TaskProblem::unsupported(&entry.place(), "needs a GPU"));
            }
        }
        Ok(if manifest.steps.is_empty() { check_files(entry) } else { Ok(()) }?)
    }

    fn runner_lacks(&self, entry: &TaskEntry) -> Option<&'static str> {
        let has_services = ["environment", "tests"].iter().any(|name| compose_file(&entry.folder.join(name)).is_some());
        Task::runner_lacks(!self.0.as_ref().ok()?.steps.is_empty(), has_services)
    }
}

fn check_files(entry: &TaskEntry) -> Result<()> {
    let path = |name| entry.folder.join(name);
    for name in ["instruction.md", "tests/test.sh"] {
        ensure!(path(name).is_file(), "{} is missing; every task needs one", path(name).display());
    }
    let (script, patch) = (path("solution/solve.sh"), path("solution/solution.patch"));
    let why = "without a reference, a broken environment cannot be told from a strict verifier";
    ensure!(script.is_file() || patch.is_file(), "{} is missing; {why}", script.display());
    Ok(())
}

fn compose_file(folder: &Path) -> Option<PathBuf> {
    ["yaml", "yml"].map(|end| folder.join(format!("docker-compose.{end}"))).into_iter().find(|path| path.exists())
}

struct Loader<'a> {
    entry: &'a TaskEntry,
    manifest: &'a Manifest,
    passed: &'a BTreeMap<String, String>,
}

impl Loader<'_> {
    fn task(&self) -> Result<Task, TaskProblem> {
        let mut environment = self.agent_environment()?;
        let only = StepTable::default();
        let (last, earlier) = self.manifest.steps.split_last().unwrap_or((&only, &[]));
        let earlier = earlier.iter().map(|step| self.step(step, &environment)).collect::<Result<Vec<_>, _>>()?;
        let last = self.step(last, &environment)?;
        if let (None, Some(mode)) = (&last.verifier.separate, self.manifest.verifier.network_mode) {
            environment.limits.network = mode.into();
        }
        let add_step = |digest, step| self.digest(&environment, step).map(|own| Digest::of_parts([digest, own]));
        let digest = earlier.iter().try_fold(self.digest(&environment, &last)?, add_step)?;
        Ok(Task::new(&self.entry.id, environment, earlier, last, digest))
    }

    /// A step's own tests are added to the task's. Its own solution and settings replace the task's.
    fn step(&self, step: &StepTable, environment: &Environment) -> Result<Step, TaskProblem> {
        let Manifest { verifier, agent, solution, .. } = self.manifest;
        let own = |name: &str| step.name.as_ref().map(|step| format!("steps/{step}/{name}"));
        let mut tests = self.folder("tests")?;
        tests.extend(own("tests").map(|path| self.folder(&path)).transpose()?.unwrap_or_default());
        let verifier = Verifier {
            protocol: Protocol::Harbor,
            separate: self.separate(environment, &tests)?,
            required_tests: required_tests(&tests),
            tests,
            timeout: self.seconds(step.verifier.timeout_sec.or(verifier.timeout_sec), DEFAULT_SECONDS)?,
            user: step.verifier.user.as_ref().or(verifier.user.as_ref()).map(plain),
            variables: self.variables(verifier.env.iter().chain(&step.verifier.env))?,
        };
        let folder = own("solution").filter(|path| self.entry.folder.join(path).exists());
        let reference = Reference {
            files: self.folder(folder.as_deref().unwrap_or("solution"))?,
            variables: self.variables(&solution.env)?,
            timeout: self.seconds(step.agent.timeout_sec.or(agent.timeout_sec), DEFAULT_SECONDS)?,
        };
        let instruction = self.entry.folder.join(own("instruction.md").unwrap_or("instruction.md".into()));
        let prompt = without_canary(&files::read_text(&files::inside(&self.entry.root, &instruction)?)?);
        Ok(Step { prompt, verifier, reference })
    }

    /// Returns the path of an optional file or folder, after checking that no link leads out of the tasks.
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

    fn seconds(&self, given: Option<f64>, default: f64) -> Result<Duration> {
        let seconds = given.unwrap_or(default);
        let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
        let unusable = || format!("a timeout of {seconds} seconds is unusable; give a positive number");
        time.with_context(|| self.in_manifest(unusable()))
    }

    fn variables<'t>(
        &self,
        table: impl IntoIterator<Item = (&'t String, &'t Value)>,
    ) -> Result<BTreeMap<String, String>, TaskProblem> {
        table.into_iter().map(|(name, value)| Ok((name.clone(), self.fill(plain(value))?))).collect()
    }

    /// Fills a value that is wholly `${NAME}` or `${NAME:-default}`.
    fn fill(&self, value: String) -> Result<String, TaskProblem> {
        let Some(inner) = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) else { return Ok(value) };
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        if name.is_empty() || name.contains(['}', ':']) {
            return Ok(value);
        }
        let filled = self.passed.get(name).map(String::as_str).or(default).map(str::to_owned);
        let advice =
            format!("the task asks for the host variable {name}; if its code may read that, pass --env {name}");
        filled.ok_or_else(|| TaskProblem::NeedsVariable(self.in_manifest(advice)))
    }

    /// The digest leaves out the environment's own files, because the image's id covers them.
    fn digest(&self, environment: &Environment, Step { verifier, reference, .. }: &Step) -> Result<Digest> {
        let tables = [&environment.variables, &verifier.variables, &reference.variables].into_iter();
        let tables = tables.chain(verifier.separate.iter().map(|separate| &separate.environment.variables));
        Ok(Digest::of_parts([
            Digest::of(self.text("task.toml")?.unwrap_or_default()),
            Digest::of(self.text("pre_artifacts.sh")?.unwrap_or_default()),
            Digest::of(environment.repository.workdir.as_deref().unwrap_or_default()),
            Digest::of_files(&verifier.tests),
            Digest::of_files(&reference.files),
            Digest::of_parts(tables.flat_map(BTreeMap::values)),
        ]))
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), str::to_owned)
}

/// Lists the tests that DeepSWE's grader requires to pass.
fn required_tests(tests: &Files) -> Vec<String> {
    let config = tests.get("config.json").and_then(|file| serde_json::from_slice(&file.bytes).ok());
    let config: serde_json::Value = config.unwrap_or_default();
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
