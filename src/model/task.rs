//! Describes a task in one form for all input formats.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::{Digest, Entry, Environment, File, Files, Folder, Harness, Healthcheck, Network, Overrides};

/// A benchmark task. Most tasks have one step, and so one prompt, one verifier and one reference solution.
#[derive(Clone, Debug)]
pub struct Task {
    /// The name of the task's folder, or its row's `instance_id`.
    pub id: String,
    /// Where the agent works.
    pub(crate) environment: Environment,
    /// Whether only the last step that ran gives the reward. Otherwise the reward is the mean of the steps'.
    pub(crate) only_final_reward: bool,
    /// These two are private, so that no step can change while the digest stays the same.
    steps: Vec<Step>,
    digest: Digest,
}

/// One prompt of a [`Task`], with the verifier that grades the agent's work on it.
#[derive(Clone, Debug)]
pub struct Step {
    /// What the agent is asked to do.
    pub prompt: String,
    pub(crate) verifier: Verifier,
    pub(crate) reference: Reference,
    pub(crate) options: StepOptions,
}

impl Step {
    /// Makes the step of a task whose reference is this patch.
    pub(crate) fn solved_by(patch: Vec<u8>, prompt: String, verifier: Verifier) -> Self {
        let files = Files::from([(Reference::PATCH.into(), File::plain(patch.clone()))]).into();
        let reference = Reference { files, patch: Some(patch), variables: BTreeMap::new(), timeout: None };
        Self { prompt, verifier, reference, options: StepOptions::default() }
    }
}

/// What a Harbor task may have happen before and after the agent's work on a step.
#[derive(Clone, Debug, Default)]
pub struct StepOptions {
    /// Only the steps of a task with `[[steps]]` have names.
    pub name: Option<String>,
    /// The agent works as this user, in place of the environment's.
    pub user: Option<String>,
    /// These files are put into the working directory first. A `setup.sh` among them is run.
    pub workdir: Folder,
    pub healthcheck: Option<Healthcheck>,
    /// These run after the agent, and before the verifier.
    pub hooks: Vec<Hook>,
    /// If a named reward is below its number here, the later steps are not run.
    pub min_rewards: BTreeMap<String, f64>,
}

impl Task {
    /// `digest` must cover all that can change a verifier's result, which the prompts cannot.
    pub(crate) fn new(id: &str, environment: Environment, earlier: Vec<Step>, last: Step, digest: Digest) -> Self {
        let steps = earlier.into_iter().chain([last]).collect();
        Self { id: id.into(), environment, only_final_reward: false, steps, digest }
    }

    /// Gives the task's steps in order. There is at least one.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Gives all that the agent is asked to do, over all steps.
    pub fn prompt(&self) -> String {
        self.steps.iter().map(|step| &step.prompt).join("\n\n")
    }

    /// Adds or replaces a file among the last step's tests. No stored run of the old verifier is used for the new.
    /// SWE-bench's harness takes its tests from the task's row, so it does not see the file.
    pub fn with_test_file(mut self, path: &str, file: File) -> Self {
        let last = self.steps.len() - 1;
        let added = Digest::of_files(&Files::from([(path.into(), file.clone())]));
        self.digest = Digest::of_parts([&self.digest, &added]);
        self.steps[last].verifier.tests.0.insert(path.into(), Entry::InMemory(file));
        // An image that holds the tests has the old ones.
        self.steps[last].verifier.separate.iter_mut().for_each(|separate| separate.bundles_tests = false);
        self
    }

    /// Gives the task as a job with these overrides ran it. The digest changes only if a setting does.
    pub(crate) fn with(&self, overrides: &Overrides) -> Self {
        let mut task = self.clone();
        overrides.apply_to_environment(&mut task.environment);
        for Step { verifier, .. } in &mut task.steps {
            overrides.apply_to_verifier(verifier);
            if let Some(Separate { environment, pier_network, .. }) = &mut verifier.separate {
                overrides.apply_to_environment(environment);
                if overrides.harness == Harness::Pier {
                    environment.limits.network = *pier_network;
                }
            }
        }
        if task.settings() != self.settings() {
            task.digest = Digest::of_parts([self.digest.as_str(), &task.settings()]);
        }
        task
    }

    /// Spells out all that overrides can change.
    fn settings(&self) -> String {
        let environments = self.environments().map(|it| format!("{:?}", (it.limits, &it.variables)));
        let verifiers = self.steps.iter().map(|it| format!("{:?}", (it.verifier.timeout, &it.verifier.variables)));
        environments.chain(verifiers).collect()
    }

    /// Gives the agent's environment, and then those of the verifiers that have their own.
    pub(crate) fn environments(&self) -> impl Iterator<Item = &Environment> {
        let separate = self.steps.iter().flat_map(|step| &step.verifier.separate);
        [&self.environment].into_iter().chain(separate.map(|separate| &separate.environment))
    }

    pub(crate) fn digest(&self) -> &Digest {
        &self.digest
    }

    /// Gives the verifier of the last step, which grades the finished work.
    pub(crate) fn verifier(&self) -> &Verifier {
        &self.steps[self.steps.len() - 1].verifier
    }

    pub(crate) fn reference(&self) -> &Reference {
        &self.steps[self.steps.len() - 1].reference
    }

    /// Gives the reference's patch, if the task has one step and ships its solution as a patch.
    pub(crate) fn sole_reference_patch(&self) -> Option<&[u8]> {
        self.reference().patch().filter(|_| self.steps.len() == 1)
    }

    pub(crate) fn verifier_environment(&self) -> &Environment {
        self.environment_of(self.verifier())
    }

    /// Gives the environment in which one of the task's verifiers runs.
    pub(crate) fn environment_of<'a>(&'a self, verifier: &'a Verifier) -> &'a Environment {
        verifier.separate.as_ref().map_or(&self.environment, |separate| &separate.environment)
    }
}

#[derive(Clone, Debug)]
pub struct Verifier {
    pub protocol: Protocol,
    /// The hidden tests, with the scripts that run them where the task has those.
    pub tests: Folder,
    pub timeout: Duration,
    pub user: Option<String>,
    pub variables: BTreeMap<String, String>,
    /// Test ids that must be in the suite's report, where the task lists them.
    pub required_tests: Vec<String>,
    /// Those of them that fail before the task is done.
    pub fail_to_pass: Vec<String>,
    /// This is `None` when the verifier shares the agent's environment.
    pub separate: Option<Separate>,
}

/// Says which benchmark's harness a run follows.
#[derive(Clone, Debug)]
pub enum Protocol {
    /// `test.sh`, among the tests, writes a reward.
    Harbor,
    SweBench(SweBench),
    Pro(Pro),
}

#[derive(Clone, Debug)]
pub struct SweBench {
    /// This Python has the `swebench` package, which gives the scripts and the grades.
    pub python: PathBuf,
    /// The task's row, as that package reads it.
    pub row: serde_json::Value,
}

/// A SWE-Bench Pro task. Its two scripts are among the tests.
#[derive(Clone, Debug)]
pub struct Pro {
    pub base_commit: String,
    /// Bash that sets the variables of the task's Dockerfiles.
    pub exports: String,
    /// Bash that puts the hidden tests in place.
    pub install_tests: String,
    /// The run script's arguments, as bash.
    pub selection: String,
    /// Why the scripts are not at hand, which matters only to a run.
    pub lacking: Option<String>,
}

impl Pro {
    pub const RUN_SCRIPT: &str = "run_script.sh";
    pub const PARSER: &str = "parser.py";
}

/// A verifier with an environment of its own.
#[derive(Clone, Debug)]
pub struct Separate {
    pub environment: Environment,
    /// Whether its image holds `/tests` already.
    pub bundles_tests: bool,
    pub handover: Handover,
    /// Under Pier, unlike Harbor, a verifier's environment inherits the task's `network_mode`.
    pub pier_network: Network,
}

/// How an agent's work reaches a separate verifier.
#[derive(Clone, Debug)]
pub enum Handover {
    /// It arrives at [`Self::PATCH_PATH`], and the verifier applies it.
    Patch,
    /// It arrives as files, taken from the agent's environment after the step's hooks ran there.
    Artifacts(Vec<Artifact>),
}

impl Handover {
    pub const PATCH_PATH: &str = "/logs/artifacts/model.patch";
}

#[derive(Clone, Debug)]
pub struct Hook {
    pub command: String,
    pub user: Option<String>,
    pub timeout: Duration,
    /// The Compose service in which it runs, unless that is the task's own container.
    pub service: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Artifact {
    pub path: String,
    pub exclude: Vec<String>,
    /// The Compose service from which it is taken, unless that is the task's own container.
    pub service: Option<String>,
}

/// The `solution/` folder, which holds `solve.sh`, `solution.patch` or both.
#[derive(Clone, Debug)]
pub struct Reference {
    pub files: Folder,
    /// The content of `solution.patch`.
    pub patch: Option<Vec<u8>>,
    pub variables: BTreeMap<String, String>,
    /// The agent's time limit, if the task sets one.
    pub timeout: Option<Duration>,
}

impl Reference {
    pub const SCRIPT: &str = "solve.sh";
    pub const PATCH: &str = "solution.patch";

    pub fn has_script(&self) -> bool {
        self.files.contains(Self::SCRIPT)
    }

    pub fn patch(&self) -> Option<&[u8]> {
        self.patch.as_deref()
    }
}
