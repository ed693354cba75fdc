use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One text file before and after an edit. `None` is a file that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// The path starts at the top of the repository.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// A file that the reference wrote, anywhere in the agent's environment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutputFile {
    /// The path starts at `/`.
    pub path: String,
    /// This is `None` if the file is binary, or too large to be read.
    pub text: Option<String>,
    pub is_new: bool,
    /// The text that the file had before the reference.
    pub earlier_text: Option<String>,
}

/// The repository before any patch, as the agent saw it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RepositoryView {
    /// The repository's files, with one path on each line.
    pub listing: String,
    /// The text files among those asked for.
    pub files: BTreeMap<String, String>,
}
