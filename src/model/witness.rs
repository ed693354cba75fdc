//! Describes the scripts with which a judge proves a fault, and what came of running them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A script by the judge that should pass on a right submission and fail on a wrong one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    pub script: String,
    /// What it tests, according to the judge.
    pub requirement: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<WitnessRuns>,
}

/// Where a witness passes. `None` means that it could not be run there, or ran out of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WitnessRuns {
    /// The base is the repository before any change.
    pub base: Option<bool>,
    pub reference: Option<bool>,
    /// This is the submission that it was written for.
    pub own: Option<bool>,
    /// What it printed on that submission.
    pub output: String,
    /// These two list the task's trials that passed the verifier.
    pub passes: Vec<String>,
    pub fails: Vec<String>,
    /// Whether it passes on the reference and fails on nearly every independent solution.
    pub may_pin_reference: bool,
}

impl WitnessRuns {
    pub fn holds(&self) -> bool {
        self.reference == Some(true) && self.own == Some(false)
    }
}

/// What came of running one witness on the reference and on one trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WitnessResult {
    pub witness: Witness,
    /// The trial that it was written for.
    pub written_for: String,
    pub passes_reference: bool,
    pub fails_patch: bool,
    /// What it printed on the reference if it failed there, and otherwise on the patch.
    pub output: String,
}

impl WitnessResult {
    pub fn holds(&self) -> bool {
        self.passes_reference && self.fails_patch
    }
}
