//! Records which words of a prompt, or which earlier behaviour, justify each demand of the hidden tests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Basis;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fairness {
    /// Whether the judge could look at the repository.
    pub had_sandbox: bool,
    /// The graded tests that the judge was asked about.
    pub tests: Vec<String>,
    pub assertions: Vec<Assertion>,
}

/// One demand of the tests. Assertions that demand the same thing are joined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Assertion {
    pub demand: String,
    /// A line of the tests that makes the demand.
    pub code: String,
    pub tests: Vec<String>,
    /// The numbers of the requirements that it exercises, from 1.
    pub requirements: Vec<usize>,
    /// This is `None` if the judge found nothing that justifies the demand.
    pub basis: Option<Basis>,
    /// The words of the prompt that state it.
    pub quote: String,
    /// What a right solution could do instead.
    pub alternative: String,
    pub ground: Ground,
    /// The reason that the second opinion gave.
    pub second_opinion: Option<String>,
    /// The solutions that the judge upheld, and that fail one of these tests in a run.
    pub fails: Vec<String>,
}

/// What became of an assertion, once code had checked its quotes and any second opinion had been given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ground {
    /// The judge gave a ground, and any quote is in the prompt.
    Found,
    /// It has none, and the second opinion agrees.
    Unfair,
    /// The first opinion found none, or misquoted the prompt, and the second opinion calls the demand fair.
    Contested,
    /// It has none, and no second opinion has decided.
    Undecided,
    /// It has none, but the line that the judge quotes is not in the tests.
    NotInTests,
}
