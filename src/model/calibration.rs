use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Digest, Standard};

/// How often a judge was right on cases with known answers.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Accuracy {
    pub judge: String,
    /// Identifies the models, their settings and the prompts. Only the same judge may quote this accuracy.
    pub fingerprint: Digest,
    /// Identifies the scripts of a judge that is a command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scripts: Option<Digest>,
    pub date: String,
    pub tasks: usize,
    pub cases: usize,
    /// The standard by which `blind` and `informed` are scored.
    #[serde(default)]
    pub standard: Standard,
    pub blind: Cells,
    pub informed: Cells,
    /// These two score the informed stage by each standard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub material: Option<Cells>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strict: Option<Cells>,
}

impl Accuracy {
    pub fn informed_under(&self, standard: Standard) -> Cells {
        if standard == Standard::Material { self.material } else { self.strict }.unwrap_or(self.informed)
    }
}

/// Scores, split by what the verifier said and what is true. A false positive is a wrong patch that passed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cells {
    pub true_positive: Score,
    pub false_positive: Score,
    pub true_negative: Score,
    pub false_negative: Score,
    pub all: Score,
}

/// How many verdicts were right. An unsure verdict does not count as right.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    pub right: usize,
    pub unsure: usize,
    pub cases: usize,
    pub rate: Option<f64>,
    pub low: f64,
    pub high: f64,
}
