//! Lists the programming languages that vaudit knows, and their file extensions.

use serde::{Deserialize, Serialize};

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

/// Each row has a language's names with the usual one first, its file extensions, and its [`Language`] if it has one.
const LANGUAGES: &[(&[&str], &[&str], Option<Language>)] = &[
    (&["python", "python3", "py"], &["py"], Some(Language::Python)),
    (&["go", "golang"], &["go"], Some(Language::Go)),
    (&["typescript", "ts"], &["ts", "tsx", "mts", "cts"], Some(Language::TypeScript)),
    (&["javascript", "js", "node", "nodejs"], &["js", "jsx", "mjs", "cjs"], Some(Language::JavaScript)),
    (&["rust"], &["rs"], Some(Language::Rust)),
    (&["java"], &["java"], None),
    (&["ruby"], &["rb"], None),
    (&["php"], &["php"], None),
    (&["c"], &["c", "h"], None),
    (&["c++"], &["cc", "cpp", "hpp"], None),
];

impl Language {
    pub fn of_path(path: &str) -> Option<Self> {
        let extension = path.rsplit_once('.')?.1;
        LANGUAGES.iter().find(|(_, extensions, _)| extensions.contains(&extension))?.2
    }

    /// Tells whether code in the one language can import code in the other.
    pub fn mixes_with(self, other: Self) -> bool {
        let is_script = |language| matches!(language, Self::TypeScript | Self::JavaScript);
        self == other || is_script(self) && is_script(other)
    }

    pub fn named(name: &str) -> Option<Self> {
        LANGUAGES.iter().find(|(names, ..)| names.contains(&name))?.2
    }

    /// Returns the usual name of the language that has this file extension, even if vaudit cannot change its code.
    pub fn name_of_extension(extension: &str) -> Option<&'static str> {
        Some(LANGUAGES.iter().find(|(_, extensions, _)| extensions.contains(&extension))?.0[0])
    }
}
