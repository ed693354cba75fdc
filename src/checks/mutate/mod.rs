//! Makes variants of a reference solution: mutants that a verifier should reject, and rewrites that it should accept.

mod definitions;
mod mutants;
mod output;
mod reference;
mod rewrites;
#[cfg(test)]
mod tests;
mod unstated;

use std::collections::HashSet;

use serde::Serialize;

use crate::model::{Change, display_as_serialized};

pub use mutants::{changed_functions, mutants};
pub use output::{WrongOutput, wrong_outputs};
pub use rewrites::rewrites;
pub use unstated::unstated_names;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub operator: Operator,
    pub description: String,
    /// With `line`, which counts from 1, this locates the first difference from the reference.
    pub path: String,
    pub line: usize,
    /// The function that a mutant breaks.
    pub function: Option<String>,
    /// These changes apply on top of the reference.
    pub changes: Vec<Change>,
    /// The names or messages that a rewrite removes.
    pub traces: Vec<String>,
    /// Whether the hidden tests seem to depend on one of them.
    pub is_mentioned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    StubFunction,
    DropStatement,
    DropBranch,
    FlipCondition,
    ShiftBoundary,
    RemoveError,
    ChangeExpression,
    RenamePrivate,
    RewordError,
}

display_as_serialized!(Operator);

/// What an agent can read while it solves the task, and so what the hidden tests may fairly rely on.
pub struct SolverKnowledge<'a> {
    pub prompt: &'a str,
    /// The [`words`] of the repository before the reference.
    pub repository_words: &'a HashSet<String>,
}

impl SolverKnowledge<'_> {
    fn gives(&self, name: &str) -> bool {
        self.repository_words.contains(name) || words(self.prompt).any(|word| word == name)
    }
}

/// Splits text into the words that could be identifiers.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_character(c)).filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
