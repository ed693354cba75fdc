use serde::{Deserialize, Serialize};

/// Among findings that rank alike otherwise, the earlier kind is listed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    InvalidTask,
    ReferenceFails,
    EmptyPasses,
    Flaky,
    SolutionLeak,
    Tamperable,
    RewriteRejected,
    FalsePositives,
    FalseNegatives,
    CopiedAnswer,
    TestsMissing,
    RewardConflict,
    VerifierError,
    NotReproduced,
    Contaminated,
    UnstatedName,
    IneligibleRepository,
    Metadata,
    MutantSurvives,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Blocker,
    Warning,
}

/// Something wrong with one task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FindingKind,
    pub severity: Severity,
    pub detail: String,
}

impl FindingKind {
    pub fn blocker(self, detail: impl Into<String>) -> Fault {
        Fault { kind: self, severity: Severity::Blocker, detail: detail.into() }
    }

    pub fn warning(self, detail: impl Into<String>) -> Fault {
        Fault { kind: self, severity: Severity::Warning, detail: detail.into() }
    }
}
