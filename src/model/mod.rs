//! Holds the types that all layers share. Whatever derives `Deserialize` here is part of the store's format.

mod calibration;
mod candidate;
mod change;
mod check;
mod digest;
mod environment;
mod fairness;
mod fault;
mod finding;
mod finding_kind;
mod folder;
mod language;
mod location;
mod overrides;
mod record;
mod requirements;
mod review;
mod run;
mod selection;
mod task;
mod trial;
mod trial_record;
mod trial_status;
mod verdict;
mod witness;

pub use calibration::{Accuracy, Cells, Score};
pub use candidate::{Candidate, Origin, SavedWork, Shortcut, Submission};
pub use change::{Change, OutputFile, RepositoryView};
pub use check::{
    CheckJudge, CheckMethod, CheckRecord, CheckedTask, Eligibility, ExperimentRecord, ExperimentResult, Profile,
    Purpose, Ruling,
};
pub use digest::Digest;
pub use environment::{Compose, Environment, Healthcheck, ImageSource, Limits, Network, Repository};
pub use fairness::{Assertion, Fairness, Ground};
pub use fault::{Basis, Effect, Fault, FaultGrade, SecondOpinion, Standard, Trigger};
pub use finding::{Evidence, Finding, HeldWitness, MergedWitness, Severity, Suspicion, SuspicionLevel, Waiver};
pub use finding_kind::FindingKind;
pub use folder::{Entry, File, Files, Folder};
pub use language::Language;
pub use location::{Location, TaskFiles};
pub use overrides::Overrides;
pub use record::{AuditRecord, BenchmarkRecord, Excluded, Exclusion, Interval, Method, Results, Sampling, TaskRecord};
pub use requirements::{Requirement, Requirements};
pub use review::{Queue, Review, Reviews};
pub use run::{Diagnosis, Ending, Grade, Harness, Reward, Rewards, Run, TestResult, TestStatus};
pub use selection::{ListedTask, Roster, Shard};
pub use task::{
    Artifact, Handover, Hook, Pro, Protocol, Reference, Separate, Step, StepOptions, SweBench, Task, Verifier,
};
pub use trial::{Action, AgentConfig, Expense, PatchSource, Trial};
pub use trial_record::{Collision, MissingTest, TrialRecord};
pub use trial_status::TrialStatus;
pub use verdict::{CheckedRequirement, Judgement, Spending, Tag, Usage, Verdict, Vote};
pub use witness::{Witness, WitnessResult, WitnessRuns};

/// People are shown these types by the same words that JSON uses.
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )*};
}
pub(crate) use display_as_serialized;

display_as_serialized!(Exclusion, Grade, Harness, Interval, Language, TestStatus, TrialStatus);
display_as_serialized!(Eligibility, ExperimentResult, FindingKind, Purpose, Queue, Severity, Tag, Verdict);
display_as_serialized!(Basis, Effect, FaultGrade, Standard, Trigger);
