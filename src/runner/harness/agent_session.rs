//! Replays the agent's part of a trial from a submission.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::artifacts::Packed;
use super::{EMPTY, PreparedTask, Procedure, readiness};
use crate::model::{Artifact, Ending, File, Files, Folder, Reference, Step, Submission};
use crate::sandbox::{Image, OutOfMemory, Script, Session, archive};
use crate::util::patch;
use crate::util::process::{Exit, Output};

const PATCH_FILE: &str = "/tmp/vaudit-trial.patch";
/// No engine or shell exits with this, so it cannot be mistaken for a fault of the sandbox.
const DOES_NOT_APPLY: i32 = 65;
const NO_GIT: i32 = 127;
/// These time limits hold where the task gives its agent none. A trial's script is untrusted, and may never end.
const REFERENCE_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const SCRIPT_TIMEOUT: Duration = Duration::from_secs(3600);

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
    pub(super) quirks: Vec<String>,
    /// The step that the agent is at.
    step: usize,
    /// The name of a process that a script left running, and that the sandbox ended.
    pub(super) lost_process: Option<String>,
}

impl<'a> AgentSession<'a> {
    pub(super) fn start(prepared: &'a PreparedTask, image: &dyn Image) -> Result<Self> {
        let environment = &prepared.task.environment;
        let session = prepared.enter(image, environment)?;
        let agent = Self { prepared, session, log: String::new(), quirks: Vec::new(), step: 0, lost_process: None };
        if let Some(setup) = &environment.setup {
            agent.session.run_checked(&agent.as_agent(Script::new(setup))).context("cannot set up the task")?;
        }
        Ok(agent)
    }

    /// Leaves the environment as the submission's agent did after all steps. An ending says that there is nothing
    /// to grade.
    pub fn submit(&mut self, submission: &Submission) -> Result<Option<Ending>> {
        for step in 0..self.prepared.task.steps().len() {
            if let Some(problem) = self.begin(step)? {
                self.log += &format!("[vaudit: {problem}]\n");
                break;
            }
            if let Some(ending) = self.work(submission)? {
                return Ok(Some(ending));
            }
        }
        Ok(None)
    }

    /// Prepares a step for the agent. If the task's own preparation fails, this says how.
    pub(super) fn begin(&mut self, step: usize) -> Result<Option<String>> {
        self.step = step;
        let (steps, options) = (self.prepared.task.steps(), &self.step().options);
        if let Some(previous) = steps[..step].last() {
            let tests = if previous.verifier.separate.is_none() { "/tests" } else { "" };
            let script = format!("{EMPTY}empty /logs/{{agent,artifacts,verifier}} {tests} && {MAKE_LOG_FOLDERS}");
            self.session.run_checked(&Script::new(&script).root()).context("cannot clear up after a step")?;
        }
        readiness::upload(&self.session, &options.workdir)?;
        let mut problem = None;
        if options.workdir.contains("setup.sh") {
            self.session.run_checked(&Script::new(MAKE_LOG_FOLDERS).root())?;
            let (command, log) = (r#"bash "$PWD/setup.sh""#, format!("/tmp/vaudit-setup-{step}.log"));
            let output = self.run_logged(command, &log, &BTreeMap::new(), REFERENCE_TIMEOUT)?;
            problem = (!output.succeeded()).then(|| format!("its setup.sh failed: {}", output.complaint()));
        }
        if let (None, Some(check)) = (&problem, &options.healthcheck) {
            let PreparedTask { task, cancel, .. } = self.prepared;
            problem = readiness::await_health(&self.session, check, self.user(), &task.environment.variables, cancel)?;
        }
        let name = options.name.as_deref().unwrap_or_default();
        Ok(problem
            .map(|problem| self.prepared.secrets.hide(&format!("the step {name} could not start, because {problem}"))))
    }

    /// Does the submission's work on the step that has begun. A patch holds the work of all steps.
    pub(super) fn work(&mut self, submission: &Submission) -> Result<Option<Ending>> {
        let reference = &self.step().reference;
        Packed::of_submission(submission, self.step)?
            .iter()
            .try_for_each(|artifact| artifact.deliver(&self.session))?;
        match submission {
            Submission::Patch(patch) if self.step == 0 => return self.apply(patch),
            Submission::Saved(work) if self.step == 0 => return self.apply(&work.patch),
            Submission::Patch(_) | Submission::Saved(_) | Submission::Artifacts(_) => {}
            Submission::Script(script) => {
                let files = Files::from([(Reference::SCRIPT.into(), File::plain(script.as_slice()))]).into();
                self.solve(&files, &BTreeMap::new(), reference.timeout.unwrap_or(SCRIPT_TIMEOUT))?;
            }
            Submission::Reference if reference.has_script() => {
                self.solve(&reference.files, &reference.variables, reference.timeout.unwrap_or(REFERENCE_TIMEOUT))?;
            }
            Submission::Reference => return self.apply(reference.patch().unwrap_or_default()),
            Submission::Trajectory(_) => bail!("a trajectory cannot be run; give a patch, a script or artifacts"),
        }
        Ok(None)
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
        if output.exit == Exit::Code(NO_GIT) && matches!(self.prepared.procedure, Procedure::Harbor) {
            return self.apply_without_git(patch);
        }
        self.quirks.extend(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned));
        self.note_failure("git apply", &output);
        match output.exit {
            Exit::Code(0) => Ok(None),
            Exit::Code(DOES_NOT_APPLY) => Ok(Some(Ending::PatchRejected)),
            _ => bail!("cannot apply patches in this sandbox: {}", self.prepared.secrets.hide(&output.complaint())),
        }
    }

    /// Reads the files that the patch changes, changes them in memory, and writes them back.
    fn apply_without_git(&mut self, patch: &[u8]) -> Result<Option<Ending>> {
        let sources: Vec<_> =
            patch::files(patch).unwrap_or_default().into_iter().filter_map(|diff| diff.source).collect();
        let before =
            archive::unpack(&self.session.run_checked(&in_repository!("read.sh").arguments(&sources))?.stdout)?;
        match patch::apply(patch, &before) {
            Ok((written, removed)) => {
                let archive = archive::pack(&written)?;
                let script = self.as_agent(in_repository!("write.sh")).arguments(&removed).input(&archive);
                self.session.run_checked(&script).context("cannot apply patches in this sandbox").map(|_| None)
            }
            Err(error) => {
                self.log += &format!("[vaudit: the patch failed]\n{error:#}\n");
                Ok(Some(Ending::PatchRejected))
            }
        }
    }

    /// Runs the `solve.sh` among `files`. As under a harness, the verifier decides even if it fails or takes too long.
    fn solve(&mut self, files: &Folder, variables: &BTreeMap<String, String>, timeout: Duration) -> Result<()> {
        let solution = archive::pack(&files.under("solution"))?;
        self.session.unpack("", &solution, &format!("{MAKE_LOG_FOLDERS} && chmod +x /solution/solve.sh"))?;
        let mut all = BTreeMap::from([("DEBIAN_FRONTEND".into(), "noninteractive".into())]);
        all.extend(variables.clone());
        let output = self.run_logged("/solution/solve.sh", "/logs/agent/oracle.txt", &all, timeout)?;
        if output.exit == Exit::TimedOut {
            self.quirks
                .push("The script ran out of the agent's time, and the verifier graded what it had done.".into());
        }
        self.note_failure(Reference::SCRIPT, &output);
        Ok(())
    }

    /// Runs a command of the task's, which may leave a service running.
    fn run_logged(
        &mut self,
        command: &str,
        log: &str,
        variables: &BTreeMap<String, String>,
        timeout: Duration,
    ) -> Result<Output> {
        let arguments = [command, log].map(String::from);
        let script = Script::new(concat!(include_str!("scripts/logged.sh"), include_str!("scripts/after_solving.sh")));
        let mut output =
            self.session.run(&self.as_agent(script).arguments(&arguments).variables(variables).timeout(timeout))?;
        let running = String::from_utf8_lossy(&std::mem::take(&mut output.stdout)).lines().next().map(str::to_owned);
        self.lost_process = running.filter(|_| !self.prepared.agent.keeps_processes()).or(self.lost_process.take());
        Ok(output)
    }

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
                anyhow::ensure!(has_services, "the task collects from a service, and has no docker-compose.yaml");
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

    fn step(&self) -> &'a Step {
        &self.prepared.task.steps()[self.step]
    }

    fn user(&self) -> Option<&'a str> {
        self.step().options.user.as_deref().or(self.prepared.task.environment.user.as_deref())
    }

    pub(super) fn as_agent<'s>(&self, script: Script<'s>) -> Script<'s>
    where
        'a: 's,
    {
        script.user(self.user()).variables(&self.prepared.task.environment.variables)
    }

    fn note_failure(&mut self, what: &str, output: &Output) {
        if !output.succeeded() {
            self.log += &format!("[vaudit: {what} failed]\n{}\n", self.prepared.secrets.hide(&output.log()));
        }
    }
}
