use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::settings::{self, Filter, require_folder, require_path};
use super::{Options, RowOptions, SandboxChoice, SandboxSettings};
use crate::model::{Harness, Part};
use crate::util::text::shell_word;

/// The options of `vaudit check`.
#[derive(Args, Default)]
pub struct CheckOptions {
    /// Folders of tasks or files of rows, each a batch, or single tasks
    #[arg(required = true, value_name = "TASKS")]
    tasks: Vec<PathBuf>,
    /// Only tasks with this id; * and ? are wildcards (repeatable)
    #[arg(long, value_name = "PATTERN")]
    task: Vec<String>,
    /// Leave out tasks with this id (repeatable)
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// For SWE-bench rows: a Python that has the swebench package [default: python3]
    #[arg(long, value_name = "PATH")]
    swebench_python: Option<PathBuf>,
    /// For SWE-Bench Pro rows: the folder with its run_scripts and dockerfiles [default: beside the rows]
    #[arg(long, value_name = "DIR")]
    pro_scripts: Option<PathBuf>,

    /// Only what needs no sandbox and no network
    #[arg(long = "static", conflicts_with_all = ["only", "eligibility"], help_heading = "What to check")]
    only_static: bool,
    /// Only these parts, besides the static checks and the controls that they need [default: all]
    #[arg(long, value_name = "PART", value_delimiter = ',', help_heading = "What to check")]
    only: Vec<Part>,
    /// Mutants of each reference to run [default: 20]
    #[arg(long, value_name = "N", help_heading = "What to check")]
    mutants: Option<usize>,
    /// Chooses the mutants; a larger budget with the same seed contains the smaller one [default: 0]
    #[arg(long, value_name = "S", help_heading = "What to check")]
    seed: Option<u64>,
    /// Runs of the reference and of the empty patch [default: 3]
    #[arg(long, value_name = "N", help_heading = "What to check")]
    repeats: Option<NonZeroUsize>,
    /// Whose rule picks between two reward files [default: harbor]
    #[arg(long, help_heading = "What to check")]
    harness: Option<Harness>,
    /// Look for the reference in later commits of a full clone: DIR, DIR/<task> or DIR/<repository name>
    #[arg(long, value_name = "DIR", help_heading = "What to check")]
    upstream: Option<PathBuf>,

    /// Where verifiers run; auto takes the first that can run each task [default: auto]
    #[arg(long, help_heading = "Sandbox")]
    sandbox: Option<SandboxChoice>,
    /// DIR/<task>/ is the repository at its base commit, for the local sandbox and for --static
    #[arg(long, value_name = "DIR", help_heading = "Sandbox")]
    workspaces: Option<PathBuf>,
    /// For the local sandbox: also show DIR, read-only, and put DIR/bin on PATH (repeatable)
    #[arg(long, value_name = "DIR", help_heading = "Sandbox")]
    toolchain: Vec<PathBuf>,
    /// For the kubernetes sandbox: a YAML file with the context, namespace, registry, images and pod template
    #[arg(long, value_name = "FILE", help_heading = "Sandbox")]
    cluster: Option<PathBuf>,
    /// Let ${NAME} in a task.toml be filled from this host variable (repeatable)
    #[arg(long, value_name = "NAME", help_heading = "Sandbox")]
    env: Vec<String>,
    /// Sandboxes at once [default: as many as the tasks' CPU and memory limits allow; 32 on a cluster]
    #[arg(long, value_name = "N", help_heading = "Sandbox")]
    jobs: Option<NonZeroUsize>,

    /// Ask GitHub whether each repository is public, active, permissive and starred; uses GITHUB_TOKEN
    #[arg(long, help_heading = "Eligibility")]
    eligibility: bool,
    /// Take those facts from a JSON file, and ask GitHub only with --eligibility
    #[arg(long, value_name = "FILE", help_heading = "Eligibility")]
    facts: Option<PathBuf>,
    /// The API's base URL [default: https://api.github.com]
    #[arg(long, value_name = "URL", requires = "eligibility", help_heading = "Eligibility")]
    github_url: Option<String>,
    /// [default: 500]
    #[arg(long, value_name = "N", help_heading = "Eligibility")]
    min_stars: Option<u64>,
    /// Days since the last push [default: 365]
    #[arg(long, value_name = "DAYS", help_heading = "Eligibility")]
    max_idle_days: Option<u32>,
    /// Accept only this SPDX licence (repeatable) [default: MIT, Apache-2.0, the BSDs, ISC and the like]
    #[arg(long, alias = "licence", value_name = "ID", help_heading = "Eligibility")]
    license: Vec<String>,
}

pub struct CheckSettings {
    pub tasks: Vec<PathBuf>,
    pub rows: RowOptions,
    pub only: Filter,
    pub except: Option<Filter>,
    pub parts: Vec<Part>,
    pub mutants: usize,
    pub seed: u64,
    pub repeats: usize,
    pub harness: Harness,
    pub upstream: Option<PathBuf>,
    pub sandbox: SandboxSettings,
    pub jobs: Option<usize>,
    pub eligibility: Option<EligibilitySettings>,
    /// The given options that bear on what is found, quoted for a shell.
    pub options: Vec<String>,
}

pub struct EligibilitySettings {
    pub facts: Option<PathBuf>,
    pub github: Option<String>,
    pub min_stars: u64,
    pub max_idle_days: u32,
    /// Empty for the usual permissive ones.
    pub licenses: Vec<String>,
}

impl CheckSettings {
    /// The check whose experiments give `cases` known answers in each cell.
    pub fn for_calibration(tasks: &[PathBuf], cases: usize, options: &Options) -> Result<Self> {
        let Options {
            task,
            swebench_python,
            pro_scripts,
            seed,
            harness,
            sandbox,
            workspaces,
            toolchain,
            cluster,
            env,
            jobs,
            ..
        } = options.clone();
        let only = if cases == 0 { vec![Part::Controls] } else { vec![Part::Rewrites, Part::Mutants] };
        // Only mutants that a test kills are of use.
        let (mutants, repeats) = (Some(cases * 4), NonZeroUsize::new(1));
        let tasks = tasks.to_vec();
        CheckOptions {
            tasks,
            task,
            swebench_python,
            pro_scripts,
            only,
            mutants,
            seed,
            repeats,
            harness,
            sandbox,
            workspaces,
            toolchain,
            cluster,
            env,
            jobs,
            ..CheckOptions::default()
        }
        .resolve()
    }
}

impl CheckOptions {
    pub fn resolve(self) -> Result<CheckSettings> {
        self.tasks.iter().try_for_each(|path| require_path("`vaudit check`", path))?;
        self.upstream.iter().try_for_each(|path| require_folder("--upstream", path))?;
        let wants_eligibility = self.eligibility || self.facts.is_some();
        let has_limits = self.min_stars.is_some() || self.max_idle_days.is_some() || !self.license.is_empty();
        ensure!(
            wants_eligibility || !has_limits,
            "limits on repositories need their facts; add --eligibility or --facts FILE"
        );

        let is_wanted = |part: &Part| match part {
            Part::Static => true,
            _ if self.only_static => false,
            Part::Mutants if self.mutants == Some(0) => false,
            Part::Controls if self.only.iter().any(|part| ![Part::Static, Part::Names, Part::Leaks].contains(part)) => {
                true
            }
            _ => self.only.is_empty() || self.only.contains(part),
        };
        Ok(CheckSettings {
            options: self.bearing_on_findings(),
            parts: Part::value_variants().iter().copied().filter(is_wanted).collect(),
            only: Filter::new("--task", &self.task)?,
            except: (!self.exclude.is_empty()).then(|| Filter::new("--exclude", &self.exclude)).transpose()?,
            rows: RowOptions { swebench_python: self.swebench_python, pro_scripts: self.pro_scripts },
            mutants: self.mutants.unwrap_or(20),
            seed: self.seed.unwrap_or(0),
            repeats: self.repeats.map_or(3, NonZeroUsize::get),
            harness: self.harness.unwrap_or_default(),
            upstream: self.upstream,
            sandbox: SandboxSettings::resolve(self.sandbox, self.workspaces, self.toolchain, self.env)?
                .on_cluster(self.cluster.as_deref(), self.tasks.first())?,
            tasks: self.tasks,
            jobs: settings::jobs(self.jobs),
            eligibility: wants_eligibility.then(|| EligibilitySettings {
                facts: self.facts,
                github: self.eligibility.then(|| self.github_url.unwrap_or("https://api.github.com".into())),
                min_stars: self.min_stars.unwrap_or(500),
                max_idle_days: self.max_idle_days.unwrap_or(365),
                licenses: self.license,
            }),
        })
    }

    fn bearing_on_findings(&self) -> Vec<String> {
        fn given(name: &str, values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
            values.into_iter().map(|value| format!("--{name}={}", shell_word(&value.to_string()))).collect()
        }
        let paths = |name, paths: &[PathBuf]| given(name, paths.iter().map(|path| path.display()));
        // A URL may hold a password.
        let github = self.github_url.iter().filter(|url| !url.contains(['@', '?']));
        [
            paths("swebench-python", self.swebench_python.as_slice()),
            paths("pro-scripts", self.pro_scripts.as_slice()),
            given("mutants", self.mutants),
            given("seed", self.seed),
            given("repeats", self.repeats),
            given("harness", self.harness),
            paths("upstream", self.upstream.as_slice()),
            given("sandbox", self.sandbox.and_then(|choice| Some(choice.to_possible_value()?.get_name().to_owned()))),
            paths("workspaces", self.workspaces.as_slice()),
            paths("toolchain", &self.toolchain),
            paths("cluster", self.cluster.as_slice()),
            given("env", &self.env),
            self.eligibility.then(|| "--eligibility".to_owned()).into_iter().collect(),
            paths("facts", self.facts.as_slice()),
            given("github-url", github),
            given("min-stars", self.min_stars),
            given("max-idle-days", self.max_idle_days),
            given("license", &self.license),
        ]
        .concat()
    }
}
