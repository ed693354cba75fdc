//! Carries artifacts from an agent's environment, or from a saved trial, into another sandbox.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::agent_session::MAKE_LOG_FOLDERS;
use super::{AgentSession, EMPTY};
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

impl AgentSession<'_> {
    /// Runs the step's hooks, and takes those of the artifacts that exist. The task's own container comes first.
    /// With `stops_agent`, its processes then end, so that they cannot change what the other services hold.
    pub(super) fn collect(&mut self, artifacts: &[Artifact], stops_agent: bool) -> Result<Vec<Packed>> {
        let (hooks, mut packed) = (&self.step().options.hooks, Vec::new());
        if !hooks.is_empty() {
            self.session.run_checked(&Script::new(MAKE_LOG_FOLDERS).root())?;
        }
        for in_service in [false, true] {
            let hooks: Vec<_> = hooks.iter().filter(|hook| hook.service.is_some() == in_service).collect();
            let artifacts: Vec<_> = artifacts.iter().filter(|it| it.service.is_some() == in_service).collect();
            if in_service && hooks.len() + artifacts.len() > 0 {
                let has_services = self.prepared.task.environment.compose.is_some();
                ensure!(has_services, "the task collects from a service, and has no docker-compose.yaml");
                stops_agent.then(|| self.session.run(&Script::new("kill -KILL -1").root())).transpose()?;
            }
            for hook in hooks {
                let script = Script::new(&hook.command).service(hook.service.as_deref());
                let script = if in_service { script } else { self.as_agent(script) };
                let output = self.session.run(&script.user(hook.user.as_deref()).timeout(hook.timeout))?;
                self.note_failure("a hook that collects artifacts", &output);
            }
            for artifact in artifacts {
                packed.extend(Packed::collect(&self.session, artifact)?);
            }
        }
        Ok(packed)
    }
}
