//! Variants of a reference solution: mutants that a verifier should reject, and rewrites that it should accept.

mod definitions;
mod mutants;
mod reference;
mod rewrites;
mod syntax;
#[cfg(test)]
mod tests;
mod unstated;

use std::collections::HashSet;

use serde::Serialize;

use crate::model::{Change, display_as_serialized};

pub use mutants::mutants;
pub use rewrites::rewrites;
pub use unstated::unstated_names;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub operator: Operator,
    pub description: String,
    /// The first place that differs from the reference. Lines count from 1.
    pub path: String,
    pub line: usize,
    /// From the files as the reference leaves them to the variant.
    pub changes: Vec<Change>,
    /// The names or messages that a rewrite removes.
    pub traces: Vec<String>,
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
    RenamePrivate,
    RewordError,
}

display_as_serialized!(Operator);

/// What someone who solves the task can know.
pub struct Known<'a> {
    pub prompt: &'a str,
    /// The [`words`] of the repository before the reference.
    pub repository_words: &'a HashSet<String>,
}

impl Known<'_> {
    fn gives(&self, name: &str) -> bool {
        self.repository_words.contains(name) || words(self.prompt).any(|word| word == name)
    }
}

/// Every word that could be an identifier.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_character(c)).filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
