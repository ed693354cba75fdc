//! Reads the judge's two answers about fairness: the map of the assertions, and the second opinion on it.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::agent::{Answer, Transcript, read};
use crate::judge::word;
use crate::model::Basis;
use crate::util::text;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct AssertionMap {
    pub assertions: Vec<WrittenAssertion>,
    /// The material that was too long to be shown whole.
    #[serde(default)]
    pub left_out: Vec<String>,
}

/// Tests and requirements are given by their numbers in the prompt.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct WrittenAssertion {
    pub demand: String,
    pub code: String,
    pub tests: Vec<usize>,
    #[serde(default)]
    pub requirements: Vec<usize>,
    pub alternative: Option<String>,
    #[serde(deserialize_with = "basis_or_none")]
    pub basis: Option<Basis>,
    pub quote: Option<String>,
}

fn basis_or_none<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Basis>, D::Error> {
    let written = Option::<String>::deserialize(deserializer)?.filter(|it| !it.trim().eq_ignore_ascii_case("none"));
    written.map(|written| word(&written).map_err(serde::de::Error::custom)).transpose()
}

impl Answer for AssertionMap {
    const NAME: &str = "map of assertions";
    const ESSENTIALS: &str = "assertions and their bases";
    const SCHEMA: &str = include_str!("prompts/map.json");

    fn from_json(object: &Value, source: &str) -> Option<Result<Self, String>> {
        let is_empty = object["assertions"].as_array()?.is_empty();
        Some(if is_empty { Err("the reply lists no assertion".into()) } else { read(source) })
    }

    fn with_transcript(self, transcript: Transcript) -> Self {
        Self { left_out: transcript.left_out, ..self }
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Review {
    opinions: Vec<Opinion>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Opinion {
    claim: usize,
    reason: String,
    verdict: String,
}

impl Review {
    /// Tells whether the claim with this number is upheld, and why. A claim with two opinions is left undecided.
    pub fn on(&self, claim: usize) -> Option<(bool, String)> {
        let [only] = self.opinions.iter().filter(|opinion| opinion.claim == claim).collect::<Vec<_>>()[..] else {
            return None;
        };
        match only.verdict.trim().to_lowercase().as_str() {
            "unfair" => Some((true, text::brief(&only.reason))),
            "fair" => Some((false, text::brief(&only.reason))),
            _ => None,
        }
    }
}

impl Answer for Review {
    const NAME: &str = "review of assertions";
    const ESSENTIALS: &str = "an opinion on each claim";
    const SCHEMA: &str = include_str!("prompts/review.json");

    fn from_json(object: &Value, source: &str) -> Option<Result<Self, String>> {
        object["opinions"].is_array().then(|| read(source))
    }
}
