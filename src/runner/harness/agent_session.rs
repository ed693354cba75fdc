//! Holds a sandbox with the agent's environment, and runs scripts in it as the agent.

use std::time::Duration;

use anyhow::{Context, Result};

use super::{PreparedTask, Procedure};
use crate::model::{Files, Step};
use crate::sandbox::{Image, OutOfMemory, Script, Session, archive};
use crate::util::process::{Exit, Output};

pub const MAKE_LOG_FOLDERS: &str =
    "mkdir -p /logs/{agent,artifacts,verifier} && chmod 777 /logs /logs/{agent,artifacts,verifier}";

/// Makes a script that starts at the top of the repository.
macro_rules! in_repository {
    ($($name:literal),*) => {
        Script::new(concat!(include_str!("scripts/enter.sh"), $(include_str!(concat!("scripts/", $name))),*))
    };
}
pub(super) use in_repository;

/// A sandbox with the agent's environment.
pub struct AgentSession<'a> {
    pub(super) prepared: &'a PreparedTask<'a>,
    pub session: Session,
    /// The output of whatever failed along the way.
    pub log: String,
    /// The output of the submission's script, if that succeeded.
    pub(super) script_log: String,
    pub(super) quirks: Vec<String>,
    /// The step that the agent is at.
    pub(super) step: usize,
    /// The name of a process that a script left running, and that the sandbox ended.
    pub(super) lost_process: Option<String>,
}

impl<'a> AgentSession<'a> {
    pub(super) fn start(prepared: &'a PreparedTask, image: &dyn Image) -> Result<Self> {
        let environment = &prepared.task.environment;
        let session = prepared.enter(image, environment)?;
        let (log, script_log, quirks) = Default::default();
        let agent = Self { prepared, session, log, script_log, quirks, step: 0, lost_process: None };
        if let Some(setup) = &environment.setup {
            agent.session.run_checked(&agent.as_agent(Script::new(setup))).context("cannot set up the task")?;
        }
        Ok(agent)
    }

    /// Puts the last step's tests in place, and lets the user work in a shell.
    pub fn open_shell(&self) -> Result<()> {
        let tests = archive::pack(&self.prepared.task.verifier().tests.under("tests"))?;
        self.session.unpack("", &tests, &format!("{MAKE_LOG_FOLDERS} && chmod -f +x /tests/test.sh; true"))?;
        let source = format!("{}\nexec bash", self.activation());
        self.session.run_interactively(&self.as_agent(Script::new(&source)).variables(&self.step().verifier.variables))
    }

    /// Gives the bash that activates the task's packages.
    fn activation(&self) -> &'a str {
        match &self.prepared.procedure {
            Procedure::Harbor => "",
            Procedure::SweBench(_) => include_str!("scripts/conda.sh"),
            Procedure::Pro(pro) => &pro.exports,
        }
    }

    /// Runs any script at the top of the repository, and gives how it ended and what it printed.
    pub fn run(&self, script: &str, arguments: &[String], files: &Files, timeout: Duration) -> Result<(Exit, String)> {
        if !files.is_empty() {
            self.session.put(files)?;
        }
        let arguments = [&[self.activation().to_owned(), script.to_owned()], arguments].concat();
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
        let output = self.session.run_checked(&in_repository!("list.sh", "read.sh").arguments(paths))?;
        Ok((String::from_utf8_lossy(&output.stderr).into_owned(), archive::unpack(&output.stdout)?))
    }

    pub(super) fn step(&self) -> &'a Step {
        &self.prepared.task.steps()[self.step]
    }

    pub(super) fn user(&self) -> Option<&'a str> {
        self.step().options.user.as_deref().or(self.prepared.task.environment.user.as_deref())
    }

    pub(super) fn as_agent<'s>(&self, script: Script<'s>) -> Script<'s>
    where
        'a: 's,
    {
        script.user(self.user()).variables(&self.prepared.task.environment.variables)
    }

    pub(super) fn note_failure(&mut self, what: &str, output: &Output) {
        if !output.succeeded() {
            let said = self.prepared.secrets.hide(&output.log());
            self.log += &format!("[vaudit: {what} failed]\n{said}\n[vaudit: end of {what}]\n");
        }
    }
}
