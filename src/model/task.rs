use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::Digest;

/// A prompt, a verifier and a reference solution.
#[derive(Clone, Debug)]
pub struct Task {
    pub id: String,
    /// Covers everything that can change a verifier's result, so not the prompt.
    pub digest: Digest,
    pub prompt: String,
    /// Where the agent worked.
    pub environment: Environment,
    pub verifier: Verifier,
    pub reference: Reference,
}

impl Task {
    pub fn verifier(&self) -> &Verifier {
        &self.verifier
    }
    pub fn reference(&self) -> &Reference {
        &self.reference
    }
    pub fn prompt(&self) -> &str {
        &self.prompt
    }
    pub fn digest(&self) -> &Digest {
        &self.digest
    }
    pub fn with_test_file(mut self, path: &str, file: File) -> Self {
        self.verifier.tests.insert(path.into(), file);
        self
    }

    pub fn verifier_environment(&self) -> &Environment {
        self.verifier.separate.as_ref().map_or(&self.environment, |separate| &separate.environment)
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
    /// `None` when the verifier shares the agent's environment.
    pub separate: Option<Separate>,
}

/// Whose harness a run follows.
#[derive(Clone, Debug)]
pub enum Protocol {
    /// `test.sh`, among the tests, writes a reward.
    Harbor,
    SweBench(SweBench),
    Pro(Pro),
}

#[derive(Clone, Debug)]
pub struct SweBench {
    /// Has the `swebench` package, which gives the scripts and the grades.
    pub python: PathBuf,
    /// As that package reads it.
    pub row: serde_json::Value,
}

/// SWE-Bench Pro. Its two scripts are among the tests.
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
    /// Its image holds `/tests` already.
    pub bundles_tests: bool,
    pub handover: Handover,
}

/// How an agent's work reaches a separate verifier.
#[derive(Clone, Debug)]
pub enum Handover {
    /// As `/logs/artifacts/model.patch`, which the verifier applies.
    Patch,
    /// As files taken from the agent's environment after the hooks ran there.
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
    /// `None` leaves it to the image.
    pub workdir: Option<String>,
    /// The image's entry point is not run.
    pub skips_entry_point: bool,
    pub user: Option<String>,
    pub variables: BTreeMap<String, String>,
    pub limits: Limits,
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
    /// The task's own copy.
    pub bundled: Option<PathBuf>,
    pub url: Option<String>,
    pub commit: Option<String>,
    /// The agent starts from nothing.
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
    /// Only named hosts. No sandbox filters by host, so this runs with no network.
    Allowlist,
    None,
}

/// Files by their relative path.
pub type Files = BTreeMap<String, File>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub bytes: Vec<u8>,
    pub executable: bool,
}

impl File {
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }
}
