//! Loads a task in Harbor's format, with Harbor's defaults and order of precedence.

mod environments;
mod manifest;
mod steps;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use toml::Value;

use super::{TaskDefinition, TaskEntry, TaskProblem, root_of};
use crate::config::RowOptions;
use crate::input::folder;
use crate::model::{Digest, Environment, Folder, Step, Task};
use crate::util::files;
use manifest::{Manifest, RewardStrategy, StepTable};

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
        let verifiers = manifest.steps.iter().map(|step| &step.verifier).chain([&manifest.verifier]);
        for table in verifiers.flat_map(|verifier| &verifier.environment).chain([&manifest.environment]) {
            if table.os.as_ref().is_some_and(|os| !os.eq_ignore_ascii_case("linux")) {
                return Err(TaskProblem::unsupported(&entry.place(), "needs another system than Linux"));
            }
            if table.gpus.is_some_and(|gpus| gpus > 0) {
                return Err(TaskProblem::unsupported(&entry.place(), "needs a GPU"));
            }
        }
        let only = [StepTable::default()];
        let steps = if manifest.steps.is_empty() { &only[..] } else { &manifest.steps };
        let is_named = |step: &StepTable| {
            step.name.as_deref().is_some_and(|name| Path::new(name).file_name() == Some(name.as_ref()))
        };
        if !manifest.steps.iter().all(is_named) {
            let advice = "each of the [[steps]] needs a name, which is that of its folder under steps/";
            return Err(TaskProblem::Invalid(format!("{}: {advice}", entry.folder.join("task.toml").display())));
        }
        Ok(steps.iter().try_for_each(|step| steps::check_files(&entry.folder, step))?)
    }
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
        let mut task = Task::new(&self.entry.id, environment, earlier, last, digest);
        task.only_final_reward = self.manifest.multi_step_reward_strategy == Some(RewardStrategy::Final);
        Ok(task)
    }

    /// Returns the path of an optional file or folder, after checking that no link leads out of the tasks.
    fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = self.entry.folder.join(name);
        path.exists().then(|| files::inside(&self.entry.root, &path).map(|_| path)).transpose()
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        self.path(name)?.map(|path| files::read_text(&path)).transpose()
    }

    fn folder(&self, name: &str) -> Result<Folder> {
        self.path(name)?.map_or(Ok(Folder::default()), |path| folder::of_task(&self.entry.root, &path))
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

    /// The digest leaves out the files from which images are built, because the images' ids cover them.
    fn digest(&self, environment: &Environment, Step { verifier, reference, options, .. }: &Step) -> Result<Digest> {
        let separate = verifier.separate.iter().map(|separate| &separate.environment);
        let compose = separate.clone().chain([environment]).flat_map(|environment| &environment.compose);
        let tables = [&environment.variables, &verifier.variables, &reference.variables].into_iter();
        let tables = tables.chain(separate.map(|it| &it.variables)).chain(compose.map(|it| &it.variables));
        let mut parts = vec![
            Digest::of(self.text("task.toml")?.unwrap_or_default()),
            Digest::of(self.text("pre_artifacts.sh")?.unwrap_or_default()),
            Digest::of(environment.repository.workdir.as_deref().unwrap_or_default()),
            verifier.tests.digest()?,
            reference.files.digest()?,
            Digest::of_parts(tables.flat_map(BTreeMap::values)),
        ];
        // Most tasks upload nothing, and their digests stay comparable with those in earlier audits.
        for upload in [&environment.upload, &options.workdir].into_iter().filter(|upload| !upload.0.is_empty()) {
            parts.push(upload.digest()?);
        }
        Ok(Digest::of_parts(parts))
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), str::to_owned)
}
