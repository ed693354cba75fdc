//! Describes what vaudit gives to a verifier, whichever command asks.

use std::borrow::Cow;

use super::{Digest, Files, Grade};

/// The work that an agent leaves for a verifier.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Submission {
    /// A diff in git's form, from the top of the repository.
    Patch(Vec<u8>),
    /// A script that runs in the agent's environment, the way `solve.sh` does.
    Script(Vec<u8>),
    /// Files that an agent left, by their absolute paths in its environment.
    Artifacts(Files),
    /// The task's own solution, which is a script or a patch.
    Reference,
}

impl Submission {
    /// The submission of an agent that did nothing.
    pub const NOTHING: Self = Self::Patch(Vec::new());

    /// Gives what a reader is shown: the patch, the script, or the paths of the artifacts.
    pub(crate) fn text(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Patch(bytes) | Self::Script(bytes) => bytes.into(),
            Self::Artifacts(files) => files.keys().flat_map(|path| path.bytes().chain(*b"\n")).collect(),
            Self::Reference => Cow::default(),
        }
    }

    /// Tells this submission from every other one for the same task.
    pub(crate) fn identity(&self) -> String {
        match self {
            Self::Patch(patch) => Digest::of(patch).to_string(),
            Self::Script(script) => format!("script {}", Digest::of(script)),
            Self::Artifacts(files) => format!("artifacts {}", Digest::of_files(files)),
            Self::Reference => "reference".into(),
        }
    }
}

/// A submission, with where it came from and the result that it deserves if that is known.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// A name that no other candidate of the task has, such as a trial's id.
    pub id: String,
    /// What the candidate does, as a phrase.
    pub description: String,
    /// What the verifier is given.
    pub submission: Submission,
    /// The grade that a sound verifier gives. For a trial this is unknown, and the judge estimates it.
    pub expected: Option<Grade>,
    pub(crate) origin: Origin,
}

/// Where a candidate comes from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// The reference or the empty patch, which show what the task's other runs are worth.
    Control,
    /// An agent's attempt.
    Trial,
    /// A check made it. `diff` is how it differs from the reference or the base, and `remedy` is the advice to
    /// give if the verifier gets it wrong.
    Experiment { diff: String, remedy: Option<String> },
}

impl Candidate {
    /// Makes an experiment for a [`Check`](crate::Check) to propose.
    pub fn new(id: impl Into<String>, description: impl Into<String>, submission: Submission, expected: Grade) -> Self {
        let origin = Origin::Experiment { diff: String::from_utf8_lossy(&submission.text()).into(), remedy: None };
        Self { id: id.into(), description: description.into(), submission, expected: Some(expected), origin }
    }

    pub(crate) fn control(id: &str, submission: Submission) -> Self {
        let expected = Some(Grade::of(submission != Submission::NOTHING));
        Self { id: id.into(), description: id.into(), submission, expected, origin: Origin::Control }
    }

    pub(crate) fn trial(id: &str, submission: Submission) -> Self {
        Self { id: id.into(), description: format!("trial {id}"), submission, expected: None, origin: Origin::Trial }
    }
}
