use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One text file before and after an edit. `None` is a file that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// From the top of the repository.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The repository before any patch, as the agent saw it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RepositoryView {
    /// One path to a line.
    pub listing: String,
    /// The text files among those asked for.
    pub files: BTreeMap<String, String>,
}

/// The languages whose code vaudit can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    Go,
    TypeScript,
    JavaScript,
    Rust,
}

impl Language {
    pub fn of_path(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "py" => Some(Self::Python),
            "go" => Some(Self::Go),
            "ts" | "tsx" | "mts" | "cts" => Some(Self::TypeScript),
            "js" | "jsx" | "mjs" | "cjs" => Some(Self::JavaScript),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }
}
