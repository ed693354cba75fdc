//! The agent's part of a trial, replayed from a patch or played by the reference.

use anyhow::{Context, Result, bail};

use super::{Observation, Subject, in_repository, under};
use crate::model::{Artifact, Ending, File, Files, Hook, Reference, Task};
use crate::patch;
use crate::process::{Exit, Output};
use crate::sandbox::{Script, Session};
use crate::text::Secrets;

const PATCH_FILE: &str = "vaudit/trial.patch";
/// No engine or shell exits with this, so it cannot be mistaken for a fault of the sandbox.
const DOES_NOT_APPLY: i32 = 65;

pub const MAKE_LOG_FOLDERS: &str =
    "mkdir -p /logs/{agent,artifacts,verifier} && chmod 777 /logs /logs/{agent,artifacts,verifier}";

pub struct Work<'a> {
    task: &'a Task,
    secrets: &'a Secrets,
    pub session: Session,
    /// What went wrong along the way.
    pub log: String,
}

impl<'a> Work<'a> {
    pub fn new(task: &'a Task, session: Session, secrets: &'a Secrets) -> Self {
        Self { task, secrets, session, log: String::new() }
    }

    /// Does the work and hands it to `grade`, unless it ends the run by itself.
    pub fn perform(mut self, subject: Subject, grade: impl FnOnce(Self) -> Result<Observation>) -> Result<Observation> {
        let reference = &self.task.reference;
        let ending = match subject {
            Subject::Patch(patch) => self.apply(patch)?,
            Subject::Reference if reference.has_script() => self.solve(reference)?,
            Subject::Reference => self.apply(reference.patch().unwrap_or_default())?,
        };
        match ending {
            Some(ending) => Ok(Observation { ending, log: self.log, tests: Vec::new() }),
            None => grade(self),
        }
    }

    fn apply(&mut self, patch: &[u8]) -> Result<Option<Ending>> {
        if patch::is_empty(patch) {
            return Ok(None);
        }
        self.session.put(&Files::from([(PATCH_FILE.into(), File::plain(patch))]))?;
        let arguments = [format!("/{PATCH_FILE}"), DOES_NOT_APPLY.to_string()];
        let output = self.session.run(&self.as_agent(in_repository!("apply.sh")).arguments(&arguments))?;
        self.note_failure("git apply", &output);
        match output.exit {
            Exit::Code(0) => Ok(None),
            Exit::Code(DOES_NOT_APPLY) => Ok(Some(Ending::PatchRejected)),
            _ => bail!("cannot apply patches in this sandbox: {}", self.secrets.hide(&output.complaint())),
        }
    }

    /// As under a harness, the verifier has the last word even on a script that fails.
    fn solve(&mut self, reference: &Reference) -> Result<Option<Ending>> {
        self.session.put(&under("solution", &reference.files))?;
        self.session.chore(&Script::new(&format!("{MAKE_LOG_FOLDERS} && chmod +x /solution/solve.sh")).root())?;
        let script = self.as_agent(Script::new("/solution/solve.sh")).variables(&reference.variables);
        let output = self.session.run(&script.timeout(reference.timeout))?;
        self.note_failure(Reference::SCRIPT, &output);
        Ok((output.exit == Exit::TimedOut).then_some(Ending::TimedOut))
    }

    pub fn snapshot(&self) -> Result<String> {
        let output = self.session.chore(&self.as_agent(in_repository!("snapshot.sh")));
        let output = output
            .context("cannot turn solve.sh into the patch that the verifier takes; add solution/solution.patch")?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub fn patch_since(&self, snapshot: String) -> Result<Vec<u8>> {
        Ok(self.session.chore(&self.as_agent(in_repository!("snapshot.sh")).arguments(&[snapshot]))?.stdout)
    }

    /// Ends the session, and gives an archive for each artifact that exists, and the log.
    pub fn hand_over(mut self, hooks: &[Hook], artifacts: &[Artifact]) -> Result<(Vec<Vec<u8>>, String)> {
        self.session.chore(&Script::new(MAKE_LOG_FOLDERS).root())?;
        for hook in hooks {
            let script = self.as_agent(Script::new(&hook.command)).user(hook.user.as_deref());
            let output = self.session.run(&script.timeout(hook.timeout))?;
            self.note_failure("a hook that collects artifacts", &output);
        }
        let mut archives = Vec::new();
        for artifact in artifacts {
            let arguments = [std::slice::from_ref(&artifact.path), &artifact.exclude].concat();
            let script = Script::new(include_str!("scripts/artifact.sh")).root().arguments(&arguments);
            archives
                .push(self.session.chore(&script).with_context(|| format!("cannot collect {}", artifact.path))?.stdout);
        }
        archives.retain(|archive| !archive.is_empty());
        Ok((archives, self.log))
    }

    fn as_agent<'s>(&self, script: Script<'s>) -> Script<'s>
    where
        'a: 's,
    {
        script.user(self.task.environment.user.as_deref()).variables(&self.task.environment.variables)
    }

    fn note_failure(&mut self, what: &str, output: &Output) {
        if !output.succeeded() {
            self.log += &format!("[vaudit: {what} failed]\n{}\n", self.secrets.hide(&output.log()));
        }
    }
}
