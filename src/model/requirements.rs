//! Describes what a task requires, as a list that all of its submissions are judged against.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub text: String,
    /// The words of the prompt that demand it. Only a user's own requirement may have none.
    #[serde(default)]
    pub quote: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Requirements {
    pub list: Vec<Requirement>,
    /// Whether the user wrote the list, and not the judge.
    pub by_user: bool,
    /// Why the list is empty, or what was dropped from it.
    pub note: Option<String>,
}
