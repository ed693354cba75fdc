//! Carries artifacts from an agent's environment, or from a saved trial, into another sandbox.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::EMPTY;
use crate::input::folder::stays_within;
use crate::model::{Artifact, Entry, Files, Folder, Submission};
use crate::sandbox::{Script, Session, archive};
use crate::util::text::shell_word;

/// An archive of one file or folder. Its paths start from `/`, and the artifact itself comes first.
pub struct Packed(Vec<u8>);

impl Packed {
    /// Packs files that are named by their absolute paths.
    pub fn of_files(files: &Files) -> Result<Self> {
        let relative = files.iter().map(|(path, file)| (path.trim_start_matches('/').into(), file.clone()));
        Self::of_folder(&Files::from_iter(relative).into())
    }

    fn of_folder(folder: &Folder) -> Result<Self> {
        archive::pack(folder).map(Self)
    }

    /// Packs the files that a submission brings for a step.
    pub fn of_submission(submission: &Submission, step: usize) -> Result<Vec<Self>> {
        match submission {
            Submission::Artifacts(files) => Ok(vec![Self::of_files(files)?]),
            Submission::Saved(work) => work.steps.get(step).into_iter().flatten().map(Self::of_folder).collect(),
            _ => Ok(Vec::new()),
        }
    }

    /// Takes the artifact from a session, if it is there.
    pub fn collect(session: &Session, Artifact { path, exclude, service }: &Artifact) -> Result<Option<Self>> {
        let options = exclude.iter().map(|pattern| format!("--exclude={pattern}"));
        let arguments = [path.clone()].into_iter().chain(options).collect_vec();
        let script = Script::new(include_str!("scripts/artifact.sh")).root().service(service.as_deref());
        let archive = session
            .run_checked(&script.arguments(&arguments))
            .with_context(|| format!("cannot collect {path}"))?
            .stdout;
        Ok((!archive.is_empty()).then_some(Self(archive)))
    }

    /// Unpacks it as Harbor does: a folder replaces what was there, anyone may write beside the files, and links
    /// that leave the artifact are dropped.
    pub fn deliver(&self, session: &Session) -> Result<()> {
        let entries = archive::outline(&self.0)?;
        let Some((top, kind)) = entries.first() else { return Ok(()) };
        let word =
            |path: &Path| shell_word(&Path::new("/").join(path).components().collect::<PathBuf>().to_string_lossy());
        let is_folder = *kind == Some(Entry::Folder);
        let folder = if is_folder { top } else { top.parent().unwrap_or(top) };
        let leaves = |(path, kind): &&(PathBuf, _)| match kind {
            Some(Entry::Link(target)) => !path.strip_prefix(folder).is_ok_and(|link| stays_within(link, target)),
            _ => false,
        };
        let dropped = entries.iter().filter(leaves).map(|(path, _)| word(path)).join(" ");
        let before = if is_folder { format!("{EMPTY}empty {} || exit", word(folder)) } else { String::new() };
        session.unpack(&before, &self.0, &format!("rm -f -- {dropped} && chmod a+rwx {}", word(folder)))
    }
}
