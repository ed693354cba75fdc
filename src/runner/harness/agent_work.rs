//! Replays the agent's part of a trial from a submission.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::agent_session::MAKE_LOG_FOLDERS;
use super::artifacts::Packed;
use super::{AgentSession, EMPTY, PreparedTask, readiness};
use crate::model::{Ending, File, Files, Folder, Reference, Submission};
use crate::sandbox::{Script, archive};
use crate::util::process::{Exit, Output};

/// These time limits hold where the task gives its agent none. A trial's script is untrusted, and may never end.
const REFERENCE_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const SCRIPT_TIMEOUT: Duration = Duration::from_secs(3600);

impl AgentSession<'_> {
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
            Submission::ReferenceWith(files) => {
                let ending = self.work(&Submission::Reference)?;
                if ending.is_none() && self.step + 1 == self.prepared.task.steps().len() {
                    self.overwrite(files)?;
                }
                return Ok(ending);
            }
            Submission::Trajectory(_) => bail!("a trajectory cannot be run; give a patch, a script or artifacts"),
        }
        Ok(None)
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
        if output.succeeded() {
            self.script_log += &self.prepared.secrets.hide(&output.log());
        }
        Ok(())
    }

    /// Writes into each file in place, so that its owner and mode stay as they are.
    fn overwrite(&self, files: &Files) -> Result<()> {
        for (path, file) in files {
            let script = Script::new(r#"[ -w "$1" ] || chmod u+w "$1"; cat >"$1""#)
                .arguments(std::slice::from_ref(path))
                .input(&file.bytes);
            let output = self.session.run(&script.root())?;
            ensure!(output.succeeded(), "cannot write to {path}: {}", output.complaint());
        }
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
}
