//! Loads one step of a task. A task without `[[steps]]` has one, whose files are at its top.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::environments::other_service;
use super::manifest::{Manifest, MinReward, StepTable};
use super::{DEFAULT_SECONDS, Loader, plain};
use crate::input::tasks::TaskProblem;
use crate::model::{Environment, Folder, Hook, Protocol, Reference, Step, StepOptions, Verifier};
use crate::util::files;
use crate::util::json::items;

impl StepTable {
    /// Gives the path of a file or folder that belongs to this step.
    pub fn own(&self, name: &str) -> String {
        self.name.as_ref().map_or(name.into(), |step| format!("steps/{step}/{name}"))
    }

    /// A step's own solution replaces the task's.
    fn solution(&self, task: &Path) -> String {
        Some(self.own("solution")).filter(|own| task.join(own).exists()).unwrap_or("solution".into())
    }
}

pub fn check_files(task: &Path, step: &StepTable) -> Result<()> {
    let has = |path: &str| task.join(path).is_file();
    let lacks = |name: &str| format!("{} is missing", task.join(step.own(name)).display());
    ensure!(has(&step.own("instruction.md")), "{}; every task needs one", lacks("instruction.md"));
    ensure!(
        has(&step.own("tests/test.sh")) || has("tests/test.sh"),
        "{}; every task needs one",
        lacks("tests/test.sh")
    );
    let has_reference =
        [Reference::SCRIPT, Reference::PATCH].map(|name| has(&format!("{}/{name}", step.solution(task))));
    let why = "without a reference, a broken environment cannot be told from a strict verifier";
    ensure!(has_reference.contains(&true), "{}; {why}", lacks("solution/solve.sh"));
    Ok(())
}

impl Loader<'_> {
    /// A step's own tests, variables, hooks and artifacts are added to the task's. Its other settings replace them.
    pub fn step(&self, step: &StepTable, environment: &Environment) -> Result<Step, TaskProblem> {
        let Manifest { verifier, agent, solution, .. } = self.manifest;
        let mut tests = self.folder("tests")?;
        if step.name.is_some() {
            tests.0.extend(self.folder(&step.own("tests"))?.0);
        }
        let verifier = Verifier {
            protocol: Protocol::Harbor,
            separate: self.separate(step, environment, &tests)?,
            required_tests: listed_tests(&tests, &["f2p_node_ids", "p2p_node_ids"]),
            fail_to_pass: listed_tests(&tests, &["f2p_node_ids"]),
            tests,
            timeout: self.seconds(step.verifier.timeout_sec.or(verifier.timeout_sec), DEFAULT_SECONDS)?,
            user: step.verifier.user.as_ref().or(verifier.user.as_ref()).map(plain),
            variables: self.variables(verifier.env.iter().chain(&step.verifier.env))?,
        };
        let (folder, seconds) = (step.solution(&self.entry.folder), step.agent.timeout_sec.or(agent.timeout_sec));
        let reference = Reference {
            files: self.folder(&folder)?,
            patch: self.path(&format!("{folder}/{}", Reference::PATCH))?.map(|path| files::read(&path)).transpose()?,
            variables: self.variables(&solution.env)?,
            timeout: seconds.map(|seconds| self.seconds(None, seconds)).transpose()?,
        };
        let prompt = without_canary(&self.text(&step.own("instruction.md"))?.unwrap_or_default());
        Ok(Step { prompt, verifier, reference, options: self.options(step)? })
    }

    fn options(&self, step: &StepTable) -> Result<StepOptions> {
        Ok(StepOptions {
            name: step.name.clone(),
            user: step.agent.user.as_ref().map(plain),
            workdir: if step.name.is_some() { self.folder(&step.own("workdir"))? } else { Folder::default() },
            healthcheck: step.healthcheck.as_ref().map(|table| self.healthcheck(table)).transpose()?,
            hooks: self.hooks(step)?,
            min_rewards: match &step.min_reward {
                None => BTreeMap::new(),
                Some(MinReward::One(least)) => BTreeMap::from([("reward".into(), *least)]),
                Some(MinReward::ByName(table)) => table.clone(),
            },
        })
    }

    fn hooks(&self, step: &StepTable) -> Result<Vec<Hook>> {
        let piers = |command| Hook { command, user: None, timeout: Duration::from_secs(300), service: None };
        let mut hooks = Vec::from_iter(self.text("pre_artifacts.sh")?.map(piers));
        for collect in self.manifest.verifier.collect.iter().chain(&step.verifier.collect) {
            hooks.push(Hook {
                command: collect.command.clone(),
                user: collect.user.as_ref().map(plain),
                timeout: self.seconds(collect.timeout_sec, 60.0)?,
                service: other_service(collect.service.as_deref()),
            });
        }
        Ok(hooks)
    }
}

/// Gives the tests in these lists of DeepSWE's grader.
fn listed_tests(tests: &Folder, keys: &[&str]) -> Vec<String> {
    let config = tests.get("config.json").and_then(|file| serde_json::from_slice(&file.bytes).ok());
    let config: serde_json::Value = config.unwrap_or_default();
    keys.iter().flat_map(|key| items(&config[key])).filter_map(|id| Some(id.as_str()?.trim().to_owned())).collect()
}

/// Agents never see the leading comments that mark a file as benchmark data.
fn without_canary(instruction: &str) -> String {
    let is_canary = |line: &&str| {
        let line = line.trim().to_lowercase();
        line.contains("canary") && (line.starts_with('#') || line.starts_with("<!--") && line.ends_with("-->"))
    };
    instruction.split_inclusive('\n').skip_while(is_canary).skip_while(|line| line.trim().is_empty()).collect()
}
