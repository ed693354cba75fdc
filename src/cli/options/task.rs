//! Declares the options that say how tasks are read and run, which `run`, `check` and `calibrate` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use serde::Deserialize;

use super::{at_most_1024, one_or_many, require_folder, require_path};
use crate::config::{CheckSettings, ClusterSettings, Filter, RowOptions, SandboxSettings};
use crate::model::Harness;
use crate::sandbox::BACKENDS;

#[derive(Clone, Default, Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TaskOptions {
    /// For SWE-bench rows: a Python that has the swebench package [default: python3]
    #[arg(long, value_name = "PATH", help_heading = "Inputs")]
    pub swebench_python: Option<PathBuf>,
    /// For SWE-Bench Pro rows: the folder with its run_scripts and dockerfiles [default: beside the rows]
    #[arg(long, value_name = "DIR", help_heading = "Inputs")]
    pub pro_scripts: Option<PathBuf>,
    /// Whose rule picks between two reward files [default: harbor, unless Pier made the trials]
    #[arg(long, help_heading = "Inputs")]
    pub harness: Option<Harness>,
    /// Only tasks with this id; * and ? are wildcards (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Sampling")]
    #[serde(deserialize_with = "one_or_many")]
    pub task: Vec<String>,
    /// Chooses the sample or the mutants; a larger one with the same seed contains the smaller [default: 0]
    #[arg(long, value_name = "S", help_heading = "Sampling")]
    pub seed: Option<u64>,
    /// Where verifiers run; auto takes the first that can run each task [default: auto]
    #[arg(long, value_parser = PossibleValuesParser::new(backends()), help_heading = "Sandbox")]
    pub sandbox: Option<String>,
    /// DIR/<task>/ is the repository at its base commit, for the local sandbox and for check --static
    #[arg(long, value_name = "DIR", help_heading = "Sandbox")]
    pub workspaces: Option<PathBuf>,
    /// For the local sandbox: also show DIR, read-only, and put DIR/bin on PATH (repeatable)
    #[arg(long, value_name = "DIR", help_heading = "Sandbox")]
    #[serde(deserialize_with = "one_or_many")]
    pub toolchain: Vec<PathBuf>,
    /// For the kubernetes sandbox: a YAML file with the context, namespace, registry, images and pod template
    #[arg(long, value_name = "FILE", help_heading = "Sandbox")]
    pub cluster: Option<PathBuf>,
    /// Let ${NAME} in a task.toml be filled from this host variable (repeatable)
    #[arg(long, value_name = "NAME", help_heading = "Sandbox")]
    #[serde(deserialize_with = "one_or_many")]
    pub env: Vec<String>,
    /// Multiply every verifier's time limit by X, on top of what a trial's job set [default: 1]
    #[arg(long, value_name = "X", help_heading = "Sandbox")]
    pub verifier_timeout_multiplier: Option<f64>,
    /// Sandboxes at once [default: as many as the tasks' CPU and memory limits allow; 32 on a cluster]
    #[arg(long, value_name = "N", help_heading = "Sandbox")]
    pub jobs: Option<NonZeroUsize>,
}

impl TaskOptions {
    /// Takes from `base` whatever is not given here.
    pub fn over(self, base: Self) -> Self {
        merge!(self, base;
            swebench_python pro_scripts harness seed sandbox workspaces cluster verifier_timeout_multiplier jobs;
            task toolchain env;
        )
    }

    pub fn rows(&self) -> RowOptions {
        RowOptions { swebench_python: self.swebench_python.clone(), pro_scripts: self.pro_scripts.clone() }
    }

    /// Jobs on a cluster are labelled by the path `label`.
    pub fn sandbox(&self, label: Option<&PathBuf>) -> Result<SandboxSettings> {
        self.workspaces.iter().try_for_each(|path| require_folder("--workspaces", path))?;
        self.toolchain.iter().try_for_each(|path| require_folder("--toolchain", path))?;
        let backend = self.sandbox.clone().filter(|name| name != "auto");
        ensure!(self.cluster.is_none() || backend.is_some(), "--cluster has no effect alone; add --sandbox kubernetes");
        let mut cluster = self.cluster.as_deref().map(ClusterSettings::read).transpose()?.unwrap_or_default();
        cluster.audit = label.cloned().unwrap_or(".".into());
        let variables = self.env.iter().cloned().map(host_variable).collect::<Result<_>>()?;
        let (workspaces, toolchains) = (self.workspaces.clone(), self.toolchain.clone());
        let verifier_timeout_multiplier = self.verifier_timeout_multiplier;
        let is_usable = verifier_timeout_multiplier.is_none_or(|multiplier| multiplier > 0.0 && multiplier <= 1e6);
        ensure!(is_usable, "--verifier-timeout-multiplier must be above 0 and at most a million; try 2");
        Ok(SandboxSettings {
            backend,
            workspaces,
            toolchains,
            variables,
            verifier_timeout_multiplier,
            cluster,
            inputs: Vec::new(),
        })
    }

    /// Gives the settings of a check of these tasks that has no further options. An error says that `given_to`
    /// got the paths.
    pub fn check_settings(&self, given_to: &str, tasks: Vec<PathBuf>) -> Result<CheckSettings> {
        tasks.iter().try_for_each(|path| require_path(given_to, path))?;
        Ok(CheckSettings {
            task_filter: Filter::new("--task", &self.task)?,
            rows: self.rows(),
            seed: self.seed.unwrap_or(0),
            harness: self.harness.unwrap_or_default(),
            sandbox: self.sandbox(tasks.first())?,
            jobs: self.jobs.map(at_most_1024),
            ..CheckSettings::new(tasks)
        })
    }
}

fn backends() -> impl Iterator<Item = &'static str> {
    ["auto"].into_iter().chain(BACKENDS.iter().map(|backend| backend.name))
}

fn host_variable(name: String) -> Result<(String, String)> {
    // The message must not repeat what follows the `=`.
    ensure!(
        !name.contains('='),
        "--env takes a name only, to keep values out of command lines; export the variable first"
    );
    let value = std::env::var(&name).ok();
    Ok((name.clone(), value.with_context(|| format!("--env {name}: that variable is not set; export it first"))?))
}
