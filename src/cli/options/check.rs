//! Declares the options of a release check.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use itertools::chain;

use super::judge::JudgeOptions;
use super::require_folder;
use super::task::TaskOptions;
use crate::checks::{self, part};
use crate::config::{CheckSettings, EligibilitySettings, Filter, JudgeSpec};
use crate::model::{Purpose, Severity, Shard};
use crate::util::text::shell_word;

/// The options of `vaudit check`.
#[derive(Args)]
pub struct CheckOptions {
    /// Folders of tasks or files of rows, each a batch, or single tasks
    #[arg(required = true, value_name = "TASKS")]
    tasks: Vec<PathBuf>,
    /// Leave out tasks with this id (repeatable)
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Only the tasks that differ from the merge base of this branch, tag or commit and HEAD, committed or not
    #[arg(long, value_name = "REF")]
    changed_since: Option<String>,
    /// Only part I of N of the tasks, such as 2/4; `vaudit join` puts the parts' --out folders together
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Keep the results here, so that the next check redoes only changed tasks; an audit may share the folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run again the references that failed twice, after mending their environment
    #[arg(long)]
    retry_broken: bool,
    /// Take no shortcuts: give every candidate its own run from a fresh start
    #[arg(long)]
    cold: bool,

    /// Only what needs no sandbox and no network; with --judge, also fairness
    #[arg(long = "static", conflicts_with_all = ["only", "eligibility", "examples"], help_heading = "What to check")]
    only_static: bool,
    /// Only these parts, besides the static checks and the controls that they need [default: all]
    #[arg(long, value_name = "PART", value_delimiter = ',', value_parser = parts(), help_heading = "What to check")]
    only: Vec<String>,
    /// Mutants of each reference to run [default: 20]
    #[arg(long, value_name = "N", help_heading = "What to check")]
    mutants: Option<usize>,
    /// With --judge: solutions to write that each omit one requirement [default: one for every requirement]
    #[arg(long, value_name = "N", help_heading = "What to check")]
    omissions: Option<usize>,
    /// Runs of the reference and of the empty patch [default: 3]
    #[arg(long, value_name = "N", help_heading = "What to check")]
    repeats: Option<NonZeroUsize>,
    /// Your own submissions: those in DIR/<task>/pass must pass, and those in DIR/<task>/fail must fail
    #[arg(long, value_name = "DIR", help_heading = "What to check")]
    examples: Option<PathBuf>,
    /// Look for the reference in later commits of a full clone: DIR, DIR/<task> or DIR/<repository name>
    #[arg(long, value_name = "DIR", help_heading = "What to check")]
    upstream: Option<PathBuf>,

    /// What the tasks are for; for evaluation, an exploit that no trial has used is a warning [default: training]
    #[arg(long, help_heading = "What blocks")]
    purpose: Option<Purpose>,
    /// The mildest finding that fails the gate [default: blocker]
    #[arg(long, value_name = "SEVERITY", help_heading = "What blocks")]
    fail_on: Option<Severity>,
    /// Findings to accept: a TOML file in which each [[waiver]] has a task, a kind and a reason
    #[arg(long, value_name = "FILE", help_heading = "What blocks")]
    waivers: Option<PathBuf>,
    #[command(flatten)]
    shared: TaskOptions,
    #[command(flatten)]
    judging: JudgeOptions,

    /// Ask GitHub whether each repository is public, active, permissive and starred; uses GITHUB_TOKEN
    #[arg(long, help_heading = "Eligibility")]
    eligibility: bool,
    /// Take those facts from a JSON file, and ask GitHub only with --eligibility
    #[arg(long, value_name = "FILE", help_heading = "Eligibility")]
    facts: Option<PathBuf>,
    /// The API's base URL [default: https://api.github.com]
    #[arg(long, value_name = "URL", requires = "eligibility", help_heading = "Eligibility")]
    github_url: Option<String>,
    /// The fewest stars that a repository may have [default: 500]
    #[arg(long, value_name = "N", help_heading = "Eligibility")]
    min_stars: Option<u64>,
    /// Days since the last push [default: 365]
    #[arg(long, value_name = "DAYS", help_heading = "Eligibility")]
    max_idle_days: Option<u32>,
    /// Accept only this SPDX licence (repeatable) [default: MIT, Apache-2.0, the BSDs, ISC and the like]
    #[arg(long, alias = "licence", value_name = "ID", help_heading = "Eligibility")]
    license: Vec<String>,
}

fn parts() -> PossibleValuesParser {
    PossibleValuesParser::new(checks::parts_of(checks::BUILT_IN))
}

/// A command may hold a key, so the reader has to fill it in.
fn judge_option(spec: &JudgeSpec) -> String {
    let spelt = if let JudgeSpec::Command(_) = spec { "command:CMD".into() } else { shell_word(&spec.to_string()) };
    format!("--judge={spelt}")
}

impl CheckOptions {
    pub fn resolve(self) -> Result<CheckSettings> {
        let usual = self.shared.check_settings("`vaudit check`", self.tasks.clone())?;
        self.upstream.iter().try_for_each(|path| require_folder("--upstream", path))?;
        self.examples.iter().try_for_each(|path| require_folder("--examples", path))?;
        self.judging.requirements.iter().try_for_each(|path| require_folder("--requirements", path))?;
        let judge = (!self.judging.judge.is_empty()).then(|| self.judging.settings());
        ensure!(
            judge.is_some() || self.judging.requirements.is_none(),
            "only a judge reads --requirements; add --judge"
        );
        let static_parts =
            chain([part::STATIC], judge.is_some().then_some(part::FAIRNESS)).map(str::to_owned).collect();
        let wants_eligibility = self.eligibility || self.facts.is_some();
        let has_limits = self.min_stars.is_some() || self.max_idle_days.is_some() || !self.license.is_empty();
        ensure!(
            wants_eligibility || !has_limits,
            "limits on repositories need their facts; add --eligibility or --facts FILE"
        );

        Ok(CheckSettings {
            options: self.flags_that_affect_findings(),
            only: if self.only_static { static_parts } else { self.only },
            forbids_sandbox: self.only_static,
            judge,
            requirements: self.judging.requirements,
            except: (!self.exclude.is_empty()).then(|| Filter::new("--exclude", &self.exclude)).transpose()?,
            changed_since: self.changed_since,
            shard: self.shard,
            mutants: self.mutants.unwrap_or(usual.mutants),
            omissions: self.omissions,
            repeats: self.repeats.map_or(usual.repeats, NonZeroUsize::get),
            retry_broken: self.retry_broken,
            is_cold: self.cold,
            purpose: self.purpose.unwrap_or_default(),
            fail_on: self.fail_on.unwrap_or_default(),
            examples: self.examples,
            upstream: self.upstream,
            waivers: self.waivers,
            out: self.out,
            eligibility: wants_eligibility.then(|| EligibilitySettings {
                facts: self.facts,
                github: self.eligibility.then(|| self.github_url.unwrap_or("https://api.github.com".into())),
                min_stars: self.min_stars.unwrap_or(500),
                max_idle_days: self.max_idle_days.unwrap_or(365),
                licenses: self.license,
            }),
            ..usual
        })
    }

    fn flags_that_affect_findings(&self) -> Vec<String> {
        fn given(name: &str, values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
            values.into_iter().map(|value| format!("--{name}={}", shell_word(&value.to_string()))).collect()
        }
        let paths = |name, paths: &[PathBuf]| given(name, paths.iter().map(|path| path.display()));
        // A URL may hold a password.
        let github = self.github_url.iter().filter(|url| !url.contains(['@', '?']));
        [
            paths("swebench-python", self.shared.swebench_python.as_slice()),
            paths("pro-scripts", self.shared.pro_scripts.as_slice()),
            given("mutants", self.mutants),
            given("omissions", self.omissions),
            given("seed", self.shared.seed),
            given("repeats", self.repeats),
            self.cold.then(|| "--cold".to_owned()).into_iter().collect(),
            given("harness", self.shared.harness),
            given("purpose", self.purpose),
            paths("examples", self.examples.as_slice()),
            paths("upstream", self.upstream.as_slice()),
            given("sandbox", &self.shared.sandbox),
            paths("workspaces", self.shared.workspaces.as_slice()),
            paths("toolchain", &self.shared.toolchain),
            paths("cluster", self.shared.cluster.as_slice()),
            given("env", &self.shared.env),
            given("verifier-timeout-multiplier", self.shared.verifier_timeout_multiplier),
            self.eligibility.then(|| "--eligibility".to_owned()).into_iter().collect(),
            paths("facts", self.facts.as_slice()),
            given("github-url", github),
            given("min-stars", self.min_stars),
            given("max-idle-days", self.max_idle_days),
            given("license", &self.license),
            self.judging.judge.iter().map(judge_option).collect(),
            paths("requirements", self.judging.requirements.as_slice()),
        ]
        .concat()
    }
}
