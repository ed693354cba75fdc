//! Options as users write them, in flags and in audit files, and how they become settings.

/// Builds `Self` from `$own`, and takes from `$base` each option and each list that `$own` lacks.
macro_rules! merge {
    ($own:ident, $base:ident; $($single:ident)*; $($list:ident)*; $($other:tt)*) => {
        Self {
            $($single: $own.$single.or($base.$single),)*
            $($list: if $own.$list.is_empty() { $base.$list } else { $own.$list },)*
            $($other)*
        }
    };
}

mod audit;
mod check;
mod file;
mod judge;
mod resolve;
mod table;
mod task;

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::config::{Escalate, OpenAiProtocol};
use crate::model::{Harness, Interval, Purpose, Severity, Standard};
use crate::store::FolderPart;
pub use audit::AuditOptions;
pub use check::CheckOptions;
pub use file::AuditFile;
pub use judge::JudgeOptions;
pub use table::TableOptions;
pub use task::TaskOptions;

/// Lets flags take the enums of lower layers, which know nothing of clap.
macro_rules! flag_values {
    ($($type:ident: $($variant:ident $name:literal),+;)*) => {$(
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(PossibleValue::new(match self { $(Self::$variant => $name),+ }))
            }
        }
    )*};
}

flag_values! {
    Escalate: All "all", Disagreements "disagreements";
    FolderPart: Audit "audit", Check "check";
    Harness: Harbor "harbor", Pier "pier";
    Interval: Padded "padded", KornGraubard "korn-graubard", ClopperPearson "clopper-pearson", Wilson "wilson";
    OpenAiProtocol: Responses "responses", Chat "chat";
    Purpose: Training "training", Evaluation "evaluation";
    Severity: Blocker "blocker", Warning "warning";
    Standard: Material "material", Strict "strict";
}

fn one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let items = if value.is_array() { value } else { toml::Value::Array(vec![value]) };
    items.try_into().map_err(serde::de::Error::custom)
}

/// Each job takes a thread and several pipes.
fn at_most_1024(jobs: NonZeroUsize) -> usize {
    jobs.get().min(1024)
}

fn require_folder(option: &str, path: &Path) -> Result<()> {
    let problem = if path.exists() { "is not a folder" } else { "does not exist" };
    ensure!(path.is_dir(), "{} {problem}; give {option} a folder", path.display());
    Ok(())
}

fn require_path(option: &str, path: &Path) -> Result<()> {
    ensure!(path.exists(), "{} does not exist; give {option} a folder or a file", path.display());
    Ok(())
}
