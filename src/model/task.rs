//! Describes a task in one form for all input formats.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::Digest;

/// A benchmark task. Most tasks have one step, and so one prompt, one verifier and one reference solution.
#[derive(Clone, Debug)]
pub struct Task {
    /// The name of the task's folder, or its row's `instance_id`.
    pub id: String,
    /// Where the agent works.
    pub(crate) environment: Environment,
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
}

impl Task {
    /// `digest` must cover all that can change a verifier's result, which the prompts cannot.
    pub(crate) fn new(id: &str, environment: Environment, earlier: Vec<Step>, last: Step, digest: Digest) -> Self {
        Self { id: id.into(), environment, steps: earlier.into_iter().chain([last]).collect(), digest }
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
        let tests = &mut self.steps[last].verifier.tests;
        tests.insert(path.into(), file);
        self.digest = Digest::of_parts([&self.digest, &Digest::of_files(tests)]);
        // An image that holds the tests has the old ones.
        self.steps[last].verifier.separate.iter_mut().for_each(|separate| separate.bundles_tests = false);
        self
    }

    /// The runner takes one step in one container. This names what a task of another shape has beyond that.
    pub(crate) fn runner_lacks(has_steps: bool, has_services: bool) -> Option<&'static str> {
        has_steps.then_some("has several steps").or(has_services.then_some("needs Docker Compose"))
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

    pub(crate) fn verifier_environment(&self) -> &Environment {
        self.verifier().separate.as_ref().map_or(&self.environment, |separate| &separate.environment)
    }
}

#[derive(Clone, Debug)]
pub struct Verifier {
    pub protocol: Protocol,
    /// The hidden tests, with the scripts that run them where the task has those.
    pub tests: Files,
    pub timeout: Duration,
    pub user: Option<String>,
    pub variables: BTreeMap<String, String>,
    /// Test ids that must be in the suite's report, where the task lists them.
    pub required_tests: Vec<String>,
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
}

/// How an agent's work reaches a separate verifier.
#[derive(Clone, Debug)]
pub enum Handover {
    /// It arrives as `/logs/artifacts/model.patch`, which the verifier applies.
    Patch,
    /// It arrives as files, taken from the agent's environment after the hooks ran there.
    Artifacts { hooks: Vec<Hook>, artifacts: Vec<Artifact> },
}

#[derive(Clone, Debug)]
pub struct Hook {
    pub command: String,
    pub user: Option<String>,
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub struct Artifact {
    pub path: String,
    pub exclude: Vec<String>,
}

/// The `solution/` folder, which holds `solve.sh`, `solution.patch` or both.
#[derive(Clone, Debug)]
pub struct Reference {
    pub files: Files,
    pub variables: BTreeMap<String, String>,
    pub timeout: Duration,
}

impl Reference {
    pub const SCRIPT: &str = "solve.sh";
    pub const PATCH: &str = "solution.patch";

    pub fn has_script(&self) -> bool {
        self.files.contains_key(Self::SCRIPT)
    }

    pub fn patch(&self) -> Option<&[u8]> {
        self.files.get(Self::PATCH).map(|file| file.bytes.as_slice())
    }
}

/// Everything a sandbox needs to know to stand in for a task's container.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub image: ImageSource,
    pub repository: Repository,
    /// With `None`, the image's own working directory is used.
    pub workdir: Option<String>,
    /// Whether the image's entry point is left out.
    pub skips_entry_point: bool,
    pub user: Option<String>,
    pub variables: BTreeMap<String, String>,
    pub limits: Limits,
    /// This bash runs as the agent when a session starts, and makes the state that the agent found.
    pub setup: Option<String>,
    /// The Docker Compose file that defines further services beside the task's own container.
    pub services: Option<PathBuf>,
}

/// How a container engine gets the image: by name, else by building it.
#[derive(Clone, Debug, Default)]
pub struct ImageSource {
    pub name: Option<String>,
    /// A folder with a `Dockerfile`.
    pub context: Option<PathBuf>,
    pub build_timeout: Duration,
}

/// Where a sandbox without images finds the code, and where the image would have put it.
#[derive(Clone, Debug, Default)]
pub struct Repository {
    /// The task's own copy of the repository.
    pub bundled: Option<PathBuf>,
    pub url: Option<String>,
    pub commit: Option<String>,
    /// Whether the agent starts from an empty folder.
    pub starts_empty: bool,
    pub workdir: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub cpus: Option<f64>,
    pub memory_mb: Option<u64>,
    pub network: Network,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Network {
    #[default]
    Public,
    /// The task allows only some hosts. No sandbox filters by host, so this runs with no network.
    Allowlist,
    None,
}

/// Files by their relative path.
pub type Files = BTreeMap<String, File>;

/// A file of a task or of a submission.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// The file holds these bytes.
    pub bytes: Vec<u8>,
    /// Whether it may be run as a program.
    pub executable: bool,
}

impl File {
    /// Makes a file that is not executable.
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }
}
