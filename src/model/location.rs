//! Says where in a task's files a fault lies.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, FindingKind};

/// A place in a task's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// The path starts at the task's folder.
    pub file: String,
    /// The first line has the number 1.
    pub line: Option<usize>,
}

/// Where a task's files lie in their repository. A check records this, so that its shards can be joined on a machine
/// that lacks the tasks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TaskFiles {
    /// Each file that a finding may point at has its URI here, under its path within the task.
    pub uris: BTreeMap<String, String>,
    /// For a task that is a row, `uris` has only the file of rows, and this is the row's line if it has one.
    pub row_line: Option<usize>,
}

impl TaskFiles {
    // Each list has Harbor's names first, and then those of a SWE-bench task folder.
    const MANIFEST: &[&str] = &["task.toml", "instruction.md", "task.yaml", "tests.json"];
    const VERIFIER: &[&str] = &["tests/test.sh", "eval.sh", "test.patch"];
    const REFERENCE: &[&str] = &["solution/solution.patch", "solution/solve.sh", "gold.patch"];
    const IMAGE: &[&str] = &["environment/Dockerfile", "environment/docker-compose.yaml", "Dockerfile"];
    /// A finding that names no file points at one of these.
    pub const USUAL: [&[&str]; 4] = [Self::MANIFEST, Self::VERIFIER, Self::REFERENCE, Self::IMAGE];

    /// Gives the URI and the line that the finding names, or else the file that its kind is usually about.
    pub fn locate(&self, finding: &Finding) -> Option<(&str, Option<usize>)> {
        let named = finding.location.as_ref().and_then(|it| Some((self.uris.get(&it.file)?.as_str(), it.line)));
        let usual = Self::usual_for(&finding.kind).iter().find_map(|file| self.uris.get(*file));
        named.or(usual.map(|uri| (uri.as_str(), None))).or(self.main())
    }

    /// Gives the URI and the line that stand for the task as a whole.
    pub fn main(&self) -> Option<(&str, Option<usize>)> {
        let manifest = Self::MANIFEST.iter().find_map(|file| self.uris.get(*file));
        Some((manifest.or(self.uris.values().next())?, self.row_line))
    }

    fn usual_for(kind: &FindingKind) -> &'static [&'static str] {
        use FindingKind as Kind;
        if [Kind::INVALID_TASK, Kind::UNCHECKED, Kind::METADATA, Kind::INELIGIBLE_REPOSITORY].contains(kind) {
            Self::MANIFEST
        } else if [Kind::REFERENCE_FAILS, Kind::CONTAMINATED, Kind::NOT_EXERCISED].contains(kind) {
            Self::REFERENCE
        } else if [Kind::BUILD_FAILS, Kind::SOLUTION_LEAK].contains(kind) {
            Self::IMAGE
        } else {
            Self::VERIFIER
        }
    }
}
