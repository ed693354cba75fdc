//! Describes what vaudit gives to a verifier, whichever command asks.

use std::borrow::Cow;

use super::{Change, Digest, Files, Folder, Grade};

const WHAT_IT_CHANGED: &str = "\n==> What it changed <==\n";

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
    /// Files that a harness saved from a trial.
    Saved(SavedWork),
    /// An account of what an agent did and saw. It can be judged, but not run.
    Trajectory(String),
    /// The task's own solution, after which the files at these absolute paths get other contents.
    ReferenceWith(Files),
}

/// What a harness saved of an agent's work. The files stay on disk until they are needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedWork {
    /// The patch is empty if the artifacts are all of the work.
    pub(crate) patch: Vec<u8>,
    /// These are the artifacts of each step that ran. The first entry of each is the artifact's own path, from `/`.
    pub(crate) steps: Vec<Vec<Folder>>,
    digest: Digest,
}

impl SavedWork {
    pub(crate) fn new(patch: Vec<u8>, steps: Vec<Vec<Folder>>) -> std::io::Result<Self> {
        let mut parts = vec![Digest::of(&patch)];
        for artifacts in &steps {
            parts.push(Digest::of_parts(artifacts.iter().map(Folder::digest).collect::<Result<Vec<_>, _>>()?));
        }
        Ok(Self { patch, steps, digest: Digest::of_parts(parts) })
    }

    /// Shows the start of each file of the last step.
    fn listing(&self) -> String {
        const FILES: usize = 200;
        const BYTES: usize = 20_000;
        let files = self.steps.last().into_iter().flatten().flat_map(Folder::files);
        let show = |(path, file): (String, super::File)| {
            let start = &file.bytes[..file.bytes.len().min(BYTES)];
            let text = if start.contains(&0) { "(binary)".into() } else { String::from_utf8_lossy(start) };
            format!("==> /{path} ({} bytes) <==\n{text}\n", file.bytes.len())
        };
        files.take(FILES).map(show).collect()
    }
}

impl Submission {
    /// The submission of an agent that did nothing.
    pub const NOTHING: Self = Self::Patch(Vec::new());

    /// Gives what a reader is shown: the patch, the script, the artifacts or the trajectory.
    pub(crate) fn text(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Patch(bytes) | Self::Script(bytes) => bytes.into(),
            Self::Artifacts(files) => files.keys().flat_map(|path| path.bytes().chain(*b"\n")).collect(),
            Self::ReferenceWith(files) => {
                let show =
                    |(path, file): (_, &super::File)| [format!("==> {path} <==\n").as_bytes(), &file.bytes].concat();
                files.iter().flat_map(show).collect()
            }
            Self::Reference => Cow::default(),
            Self::Saved(work) if work.patch.is_empty() => work.listing().into_bytes().into(),
            Self::Saved(work) => work.patch.as_slice().into(),
            Self::Trajectory(text) => text.as_bytes().into(),
        }
    }

    /// Gives the same with the `changes` that it made, where those are known. They say more than saved files do.
    pub(crate) fn shown<'a>(&'a self, changes: Option<&'a str>) -> Cow<'a, [u8]> {
        match (self, changes) {
            (Self::Script(script), Some(changes)) => {
                [script.as_slice(), WHAT_IT_CHANGED.as_bytes(), changes.as_bytes()].concat().into()
            }
            (_, Some(changes)) => changes.as_bytes().into(),
            (_, None) => self.text(),
        }
    }

    /// Rebuilds a submission from what a reader was [shown](Self::shown) of it, where that holds all of it.
    pub(crate) fn from_shown(shown: Vec<u8>) -> Option<Self> {
        let text = String::from_utf8_lossy(&shown).into_owned();
        if let Some((script, _)) = text.split_once(WHAT_IT_CHANGED) {
            return Some(Self::Script(script.into()));
        }
        if let Some((path, content)) = text.strip_prefix("==> ").and_then(|rest| rest.split_once(" <==\n")) {
            // Only the listing of an agent's artifacts gives sizes, and it shows only the start of each file.
            let files = || Self::ReferenceWith([(path.into(), super::File::plain(content))].into());
            return (!path.ends_with(" bytes)")).then(files);
        }
        let is_patch =
            !text.starts_with("#!") && text.lines().any(|it| it.starts_with("diff --git ") || it.starts_with("+++ "));
        Some(if is_patch || text.is_empty() { Self::Patch(shown) } else { Self::Script(shown) })
    }

    /// Tells whether [`Self::text`] is a patch, and so shows by itself what changed.
    pub(crate) fn is_patch(&self) -> bool {
        matches!(self, Self::Patch(_)) || matches!(self, Self::Saved(work) if !work.patch.is_empty())
    }

    /// Tells this submission from every other one for the same task.
    pub(crate) fn identity(&self) -> String {
        match self {
            Self::Patch(patch) => Digest::of(patch).to_string(),
            Self::Script(script) => format!("script {}", Digest::of(script)),
            Self::Artifacts(files) => format!("artifacts {}", Digest::of_files(files)),
            Self::Reference => "reference".into(),
            Self::ReferenceWith(files) => format!("reference with {}", Digest::of_files(files)),
            Self::Saved(work) => format!("saved {}", work.digest),
            Self::Trajectory(text) => format!("trajectory {}", Digest::of(text)),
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
    pub(crate) shortcut: Shortcut,
}

/// Says what may take the place of a candidate's cold run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortcut {
    None,
    /// A quick run counts if it gives the expected result.
    QuickRun,
    /// A quick run counts whatever it gives.
    Mutant,
    /// It is the reference with these changes, and may share its quick run with others that are likely to pass.
    LikelyPass(Vec<Change>),
}

/// Where a candidate comes from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// The reference or the empty patch, which show what the task's other runs are worth.
    Control,
    /// An agent's attempt.
    Trial,
    /// A check made it. `diff` is how it differs from the reference or the base, and `remedy` is the advice to
    /// give if the verifier gets it wrong. Experiments that would show the same flaw give it the same name in `flaw`.
    Experiment { diff: String, remedy: Option<String>, flaw: Option<String> },
}

impl Candidate {
    /// Makes an experiment for a [`Check`](crate::Check) to propose.
    pub fn new(id: impl Into<String>, description: impl Into<String>, submission: Submission, expected: Grade) -> Self {
        let diff = String::from_utf8_lossy(&submission.text()).into();
        let origin = Origin::Experiment { diff, remedy: None, flaw: None };
        let (id, description) = (id.into(), description.into());
        Self { id, description, submission, expected: Some(expected), origin, shortcut: Shortcut::None }
    }

    /// Gives an experiment a shorter diff than its whole submission, and says which flaw it would show.
    pub(crate) fn showing(self, flaw: &str, diff: String, remedy: Option<&str>) -> Self {
        Self { origin: Origin::Experiment { diff, remedy: remedy.map(Into::into), flaw: Some(flaw.into()) }, ..self }
    }

    pub(crate) fn with_shortcut(self, shortcut: Shortcut) -> Self {
        Self { shortcut, ..self }
    }

    pub(crate) fn control(id: &str, submission: Submission) -> Self {
        let expected = Some(Grade::of(submission != Submission::NOTHING));
        Self { description: id.into(), expected, origin: Origin::Control, ..Self::trial(id, submission) }
    }

    pub(crate) fn trial(id: &str, submission: Submission) -> Self {
        let (id, description) = (id.into(), format!("trial {id}"));
        Self { id, description, submission, expected: None, origin: Origin::Trial, shortcut: Shortcut::None }
    }
}
