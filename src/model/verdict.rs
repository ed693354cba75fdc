use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::Digest;

/// A judge's answer about one patch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reason: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Requirement>,
    /// The prompt and the reply, where a model was asked.
    pub exchange: Option<[Digest; 2]>,
}

impl Judgement {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, reason: reason.into(), requirements: Vec::new(), exchange: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub text: String,
    pub met: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Correct,
    Incorrect,
    Unsure,
}

impl Verdict {
    pub fn parse(word: &str) -> Option<Self> {
        match word.trim().to_lowercase().as_str() {
            "correct" => Some(Self::Correct),
            "incorrect" => Some(Self::Incorrect),
            "unsure" => Some(Self::Unsure),
            _ => None,
        }
    }

    /// Whether the patch is correct, if the judge decided.
    pub fn correct(self) -> Option<bool> {
        (self != Self::Unsure).then_some(self == Self::Correct)
    }
}

/// Tokens that were billed. All zero where a model does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// The whole prompt, with `cached` and `cache_written`.
    pub input: u64,
    pub cached: u64,
    pub cache_written: u64,
    /// With reasoning.
    pub output: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.cache_written = self.cache_written.saturating_add(other.cache_written);
        self.output = self.output.saturating_add(other.output);
    }
}
