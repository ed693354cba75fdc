//! Replays the agent's part of a trial from a submission.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{PreparedTask, Procedure, pack_artifacts, under};
use crate::model::{Artifact, Ending, File, Files, Hook, Reference, Submission};
use crate::sandbox::{OutOfMemory, Script, Session, archive};
use crate::util::patch;
use crate::util::process::{Exit, Output};

const PATCH_FILE: &str = "/tmp/vaudit-trial.patch";
/// No engine or shell exits with this, so it cannot be mistaken for a fault of the sandbox.
const DOES_NOT_APPLY: i32 = 65;

pub const MAKE_LOG_FOLDERS: &str =
    "mkdir -p /logs/{agent,artifacts,verifier} && chmod 777 /logs /logs/{agent,artifacts,verifier}";

/// Makes a script that starts at the top of the repository.
macro_rules! in_repository {
    ($($name:literal),*) => {
        Script::new(concat!(include_str!("scripts/enter.sh"), $(include_str!(concat!("scripts/", $name))),*))
    };
}

/// A sandbox with the agent's environment.
pub struct AgentSession<'a> {
    prepared: &'a PreparedTask<'a>,
    pub session: Session,
    /// The output of whatever failed along the way.
    pub log: String,
    pub(super) quirks: Vec<String>,
}

impl<'a> AgentSession<'a> {
    pub(super) fn start(prepared: &'a PreparedTask, session: Session) -> Result<Self> {
        let agent = Self { prepared, session, log: String::new(), quirks: Vec::new() };
        if let Some(setup) = &prepared.task.environment.setup {
            agent.session.run_checked(&agent.as_agent(Script::new(setup))).context("cannot set up the task")?;
        }
        Ok(agent)
    }

    /// Leaves the environment as the submission's agent did. An ending says that there is nothing to grade.
    pub fn submit(&mut self, submission: &Submission) -> Result<Option<Ending>> {
        let reference = self.prepared.task.reference();
        match submission {
            Submission::Patch(patch) => self.apply(patch),
            Submission::Script(script) => {
                self.solve(&Files::from([(Reference::SCRIPT.into(), File::plain(script.as_slice()))]), &BTreeMap::new())
            }
            Submission::Artifacts(files) => self.session.put_then(&pack_artifacts(files)?, "").map(|()| None),
            Submission::Reference if reference.has_script() => self.solve(&reference.files, &reference.variables),
            Submission::Reference => self.apply(reference.patch().unwrap_or_default()),
        }
    }

    /// Runs any script at the top of the repository, and gives how it ended and what it printed.
    pub fn run(&self, script: &str, arguments: &[String], files: &Files, timeout: Duration) -> Result<(Exit, String)> {
        if !files.is_empty() {
            self.session.put(files)?;
        }
        let activation = match &self.prepared.procedure {
            Procedure::Harbor => "",
            Procedure::SweBench(_) => include_str!("scripts/conda.sh"),
            Procedure::Pro(pro) => &pro.exports,
        };
        let arguments = [&[activation.to_owned(), script.to_owned()], arguments].concat();
        let script = self.as_agent(in_repository!("run_script.sh")).arguments(&arguments).timeout(timeout);
        let output = match self.session.run(&script) {
            Err(error) if error.is::<OutOfMemory>() => return Ok((Exit::Killed, error.to_string())),
            output => output?,
        };
        // Unless the sandbox outlived the script, its failure says nothing.
        if !output.succeeded() {
            self.session.run_checked(&Script::new("true"))?;
        }
        Ok((output.exit, self.prepared.secrets.hide(&output.log())))
    }

    /// Lists the repository's files, and reads those among `paths`.
    pub fn view(&self, paths: &[String]) -> Result<(String, Files)> {
        let output = self.session.run_checked(&in_repository!("view.sh").arguments(paths))?;
        Ok((String::from_utf8_lossy(&output.stderr).into_owned(), archive::unpack(&output.stdout)?))
    }

    fn apply(&mut self, patch: &[u8]) -> Result<Option<Ending>> {
        if patch::is_empty(patch) {
            return Ok(None);
        }
        let mut arguments = vec![PATCH_FILE.to_owned(), DOES_NOT_APPLY.to_string()];
        let script = if let Procedure::SweBench(bridge) = &self.prepared.procedure {
            arguments.push(bridge.recipe.starts_afresh.to_string());
            arguments.extend_from_slice(&bridge.recipe.apply_commands);
            in_repository!("receive.sh", "apply_in_turn.sh")
        } else {
            in_repository!("receive.sh", "apply.sh")
        };
        let output = self.session.run(&self.as_agent(script).arguments(&arguments).input(patch))?;
        self.quirks.extend(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned));
        self.note_failure("git apply", &output);
        match output.exit {
            Exit::Code(0) => Ok(None),
            Exit::Code(DOES_NOT_APPLY) => Ok(Some(Ending::PatchRejected)),
            _ => bail!("cannot apply patches in this sandbox: {}", self.prepared.secrets.hide(&output.complaint())),
        }
    }

    /// Runs the `solve.sh` among `files`. As under a harness, the verifier decides even if the script fails.
    fn solve(&mut self, files: &Files, variables: &BTreeMap<String, String>) -> Result<Option<Ending>> {
        let solution = archive::pack(&under("solution", files))?;
        self.session.put_then(&solution, &format!("{MAKE_LOG_FOLDERS} && chmod +x /solution/solve.sh"))?;
        let script = self.as_agent(Script::new("/solution/solve.sh")).variables(variables);
        let output = self.session.run(&script.timeout(self.prepared.task.reference().timeout))?;
        self.note_failure(Reference::SCRIPT, &output);
        Ok((output.exit == Exit::TimedOut).then_some(Ending::TimedOut))
    }

    /// Records the state of the repository, for [`Self::patch_since`].
    pub fn snapshot(&self) -> Result<String> {
        let output = self.session.run_checked(&self.as_agent(in_repository!("snapshot.sh")));
        let output = output.context("cannot tell what the reference changes")?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub fn patch_since(&self, snapshot: String) -> Result<Vec<u8>> {
        Ok(self.session.run_checked(&self.as_agent(in_repository!("snapshot.sh")).arguments(&[snapshot]))?.stdout)
    }

    /// Ends the session, and gives an archive for each artifact that exists, and the log.
    pub fn hand_over(mut self, hooks: &[Hook], artifacts: &[Artifact]) -> Result<(Vec<Vec<u8>>, String)> {
        self.session.run_checked(&Script::new(MAKE_LOG_FOLDERS).root())?;
        for hook in hooks {
            let script = self.as_agent(Script::new(&hook.command)).user(hook.user.as_deref());
            let output = self.session.run(&script.timeout(hook.timeout))?;
            self.note_failure("a hook that collects artifacts", &output);
        }
        let mut archives = Vec::new();
        for artifact in artifacts {
            let arguments = [std::slice::from_ref(&artifact.path), &artifact.exclude].concat();
            let script = Script::new(include_str!("scripts/artifact.sh")).root().arguments(&arguments);
            archives.push(
                self.session.run_checked(&script).with_context(|| format!("cannot collect {}", artifact.path))?.stdout,
            );
        }
        archives.retain(|archive| !archive.is_empty());
        Ok((archives, self.log))
    }

    fn as_agent<'s>(&self, script: Script<'s>) -> Script<'s>
    where
        'a: 's,
    {
        let environment = &self.prepared.task.environment;
        script.user(environment.user.as_deref()).variables(&environment.variables)
    }

    fn note_failure(&mut self, what: &str, output: &Output) {
        if !output.succeeded() {
            self.log += &format!("[vaudit: {what} failed]\n{}\n", self.prepared.secrets.hide(&output.log()));
        }
    }
}
