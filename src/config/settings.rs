use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glob::{MatchOptions, Pattern};

use super::{AuditFile, ClusterSettings, JudgeSettings, Options, RowOptions, SandboxChoice};
use crate::model::{Harness, Interval};
use crate::util::files;

pub struct Settings {
    pub benchmarks: Vec<BenchmarkSettings>,
    pub out: Option<PathBuf>,
    pub judge: JudgeSettings,
    pub recorded: bool,
    pub repeats: usize,
    pub jobs: Option<usize>,
    pub interval: Interval,
    pub gates: Gates,
}

pub struct BenchmarkSettings {
    pub name: String,
    pub tasks: PathBuf,
    pub rows: RowOptions,
    pub trials: Vec<PathBuf>,
    pub harness: Option<Harness>,
    pub sample_tasks: Option<usize>,
    pub sample_trials: Option<usize>,
    pub seed: u64,
    pub task_filter: Filter,
    pub model_filter: Filter,
    pub language_filter: Filter,
    pub sandbox: SandboxSettings,
}

#[derive(Clone, Debug, Default)]
pub struct SandboxSettings {
    pub backend: Option<String>,
    pub workspaces: Option<PathBuf>,
    pub toolchains: Vec<PathBuf>,
    pub cluster: ClusterSettings,
    /// The host variables that the user passed by name.
    pub variables: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Gates {
    pub max_fp: Option<f64>,
    pub max_fn: Option<f64>,
    pub strict: bool,
}

impl Settings {
    /// A flag beats a benchmark's key, which beats the file's.
    pub fn resolve(flags: Options, mut file: AuditFile) -> Result<Self> {
        if file.benchmarks.is_empty() {
            file.benchmarks.push(Options::default());
        }
        let layered = file.benchmarks.into_iter().map(|own| flags.clone().over(own).over(file.shared.clone()));
        let benchmarks = layered.map(BenchmarkSettings::resolve).collect::<Result<Vec<_>>>()?;
        let mut names = HashSet::new();
        for BenchmarkSettings { name, .. } in &benchmarks {
            ensure!(
                names.insert(name),
                "two benchmarks are called `{name}`; give each its own `name` in the audit file"
            );
        }

        if !flags.judge.is_empty() {
            // These are about the file's judge.
            (file.folder, file.shared.judge_note, file.shared.calibration) = (None, None, None);
        }
        let options = flags.over(file.shared);
        Ok(Self {
            benchmarks,
            judge: JudgeSettings::resolve(&options, file.folder)?,
            out: options.out,
            recorded: options.recorded,
            repeats: options.repeats.map_or(1, NonZeroUsize::get),
            jobs: jobs(options.jobs),
            interval: options.interval.unwrap_or_default(),
            gates: Gates {
                max_fp: options.max_fp.map(|share| share.0),
                max_fn: options.max_fn.map(|share| share.0),
                strict: options.strict,
            },
        })
    }
}

impl BenchmarkSettings {
    fn resolve(options: Options) -> Result<Self> {
        let tasks =
            options.tasks.context("no tasks were named; pass --tasks PATH or an audit file, or try `vaudit demo`")?;
        ensure!(!options.trials.is_empty(), "no trials were named; pass --trials PATH");
        require_path("--tasks", &tasks)?;
        options.trials.iter().try_for_each(|path| require_path("--trials", path))?;
        Ok(Self {
            name: options.benchmark.unwrap_or_else(|| files::stem(&tasks)),
            tasks,
            rows: RowOptions { swebench_python: options.swebench_python, pro_scripts: options.pro_scripts },
            trials: options.trials,
            harness: options.harness,
            sample_tasks: options.sample_tasks.map(NonZeroUsize::get),
            sample_trials: options.sample_trials.map(NonZeroUsize::get),
            seed: options.seed.unwrap_or(0),
            task_filter: Filter::new("--task", &options.task)?,
            model_filter: Filter::new("--model", &options.model)?,
            language_filter: Filter::new("--language", &options.language)?,
            sandbox: SandboxSettings::resolve(options.sandbox, options.workspaces, options.toolchain, options.env)?
                .on_cluster(options.cluster.as_deref(), options.out.as_ref())?,
        })
    }
}

impl SandboxSettings {
    pub(super) fn resolve(
        choice: Option<SandboxChoice>,
        workspaces: Option<PathBuf>,
        toolchains: Vec<PathBuf>,
        variables: Vec<String>,
    ) -> Result<Self> {
        workspaces.iter().try_for_each(|path| require_folder("--workspaces", path))?;
        toolchains.iter().try_for_each(|path| require_folder("--toolchain", path))?;
        let variables = variables.into_iter().map(host_variable).collect::<Result<_>>()?;
        Ok(Self {
            backend: choice
                .filter(|choice| *choice != SandboxChoice::Auto)
                .map(|choice| format!("{choice:?}").to_lowercase()),
            workspaces,
            toolchains,
            cluster: ClusterSettings::default(),
            variables,
        })
    }

    /// Jobs are labelled by `audit`.
    pub(super) fn on_cluster(mut self, file: Option<&Path>, audit: Option<&PathBuf>) -> Result<Self> {
        if let Some(file) = file {
            ensure!(self.backend.is_some(), "--cluster has no effect alone; add --sandbox kubernetes");
            self.cluster = ClusterSettings::read(file)?;
        }
        self.cluster.audit = audit.cloned().unwrap_or(".".into());
        Ok(self)
    }
}

/// Each job is a thread and several pipes.
pub(super) fn jobs(jobs: Option<NonZeroUsize>) -> Option<usize> {
    jobs.map(|jobs| jobs.get().min(1024))
}

pub(super) fn require_folder(option: &str, path: &Path) -> Result<()> {
    let problem = if path.exists() { "is not a folder" } else { "does not exist" };
    ensure!(path.is_dir(), "{} {problem}; give {option} a folder", path.display());
    Ok(())
}

pub(super) fn require_path(option: &str, path: &Path) -> Result<()> {
    ensure!(path.exists(), "{} does not exist; give {option} a folder or a file", path.display());
    Ok(())
}

fn host_variable(name: String) -> Result<(String, String)> {
    // The message must not repeat what follows the `=`.
    ensure!(
        !name.contains('='),
        "--env takes a name only, to keep values out of command lines; export the variable first"
    );
    let value = std::env::var(&name)
        .ok()
        .with_context(|| format!("--env {name}: that variable is not set; export it first"))?;
    Ok((name, value))
}

/// Wildcard patterns, of which one must match. With none, everything does.
pub struct Filter(Vec<Pattern>);

impl Filter {
    pub(super) fn new(option: &str, patterns: &[String]) -> Result<Self> {
        let parse = |pattern: &String| {
            Pattern::new(pattern).with_context(|| format!("{option} {pattern} is not a valid pattern"))
        };
        patterns.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn admits(&self, value: Option<&str>) -> bool {
        let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        self.0.is_empty()
            || value.is_some_and(|value| self.0.iter().any(|pattern| pattern.matches_with(value, any_case)))
    }

    pub fn patterns(&self) -> Vec<String> {
        self.0.iter().map(Pattern::to_string).collect()
    }
}
