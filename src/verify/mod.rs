//! Runs a task's own verifier on a patch, the way its harness would have after an agent.

mod grading;
mod work;

use std::sync::Arc;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::model::{Ending, File, Files, Handover, Network, Task, TestResult};
use crate::sandbox::{Identity, Image, Sandbox, Script, Session, archive};
use crate::text::Secrets;
use work::Work;

const PATCH_ARTIFACT: &str = "logs/artifacts/model.patch";

/// A script that starts at the top of the repository.
macro_rules! in_repository {
    ($name:literal) => {
        Script::new(concat!(include_str!("scripts/enter.sh"), include_str!(concat!("scripts/", $name))))
    };
}
use in_repository;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Reference,
    Patch(&'a [u8]),
}

/// All that one run showed.
pub struct Observation {
    pub ending: Ending,
    pub log: String,
    pub tests: Vec<TestResult>,
}

/// A task with its images ready.
pub struct Rig<'a> {
    task: &'a Task,
    agent: Arc<dyn Image>,
    verifier: Arc<dyn Image>,
    secrets: Secrets,
}

impl<'a> Rig<'a> {
    pub fn prepare(task: &'a Task, sandbox: &dyn Sandbox, secrets: Secrets, cancel: &Cancel) -> Result<Self> {
        let agent: Arc<dyn Image> = sandbox.prepare(&task.id, &task.environment, cancel)?.into();
        let verifier = match &task.verifier.separate {
            Some(separate) => sandbox.prepare(&task.id, &separate.environment, cancel)?.into(),
            None => Arc::clone(&agent),
        };
        Ok(Self { task, agent, verifier, secrets })
    }

    /// The agent's image, and the verifier's.
    pub fn images(&self) -> [&Identity; 2] {
        [self.agent.identity(), self.verifier.identity()]
    }

    /// How runs differ from what the task asks for.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats: Vec<_> = self.images().iter().flat_map(|image| image.caveats.clone()).collect();
        if self.task.verifier_environment().limits.network == Network::Allowlist {
            caveats.push("no sandbox can allow only some hosts, so the task ran with no network".into());
        }
        caveats.sort();
        caveats.dedup();
        caveats
    }

    /// Shows that the verifier's image starts and has the programs that we need.
    pub fn try_out(&self, cancel: &Cancel) -> Result<()> {
        self.verifier.start(cancel)?.put(&Files::new())
    }

    pub fn run(&self, subject: Subject, cancel: &Cancel) -> Result<Observation> {
        let agent = || self.agent.start(cancel).map(|session| Work::new(self.task, session, &self.secrets));
        match self.task.verifier.separate.as_ref().map(|separate| &separate.handover) {
            None => agent()?.perform(subject, |work| self.grade(&work.session, &work.log)),
            Some(Handover::Patch) => match (subject, self.task.reference.patch()) {
                (Subject::Patch(patch), _) | (Subject::Reference, Some(patch)) => self.grade_patch(patch, "", cancel),
                (Subject::Reference, None) => {
                    let work = agent()?;
                    let before = work.snapshot()?;
                    work.perform(subject, |work| self.grade_patch(&work.patch_since(before)?, &work.log, cancel))
                }
            },
            Some(Handover::Artifacts { hooks, artifacts }) => agent()?.perform(subject, |work| {
                let (archives, log) = work.hand_over(hooks, artifacts)?;
                let session = self.verifier.start(cancel)?;
                archives.into_iter().try_for_each(|archive| session.put_archive(archive))?;
                self.grade(&session, &log)
            }),
        }
    }

    /// The list of the agent's files, and those among `paths`, before any patch.
    pub fn view(&self, paths: &[String], cancel: &Cancel) -> Result<(String, Files)> {
        let output = self.agent.start(cancel)?.chore(&in_repository!("view.sh").arguments(paths))?;
        Ok((String::from_utf8_lossy(&output.stderr).into_owned(), archive::unpack(&output.stdout)?))
    }

    fn grade_patch(&self, patch: &[u8], earlier_log: &str, cancel: &Cancel) -> Result<Observation> {
        let session = self.verifier.start(cancel)?;
        session.put(&Files::from([(PATCH_ARTIFACT.into(), File::plain(patch))]))?;
        self.grade(&session, earlier_log)
    }

    fn grade(&self, session: &Session, earlier_log: &str) -> Result<Observation> {
        let bundled = self.task.verifier.separate.as_ref().is_some_and(|separate| separate.bundles_tests);
        let has_tests = bundled && self.verifier.is_the_tasks_own();
        let mut observation =
            grading::grade(session, &self.task.verifier, self.task.verifier_environment(), has_tests, &self.secrets)?;
        observation.log.insert_str(0, earlier_log);
        Ok(observation)
    }
}

/// `files`, moved under a folder of the sandbox's root.
fn under(folder: &str, files: &Files) -> Files {
    files.iter().map(|(path, file)| (format!("{folder}/{path}"), file.clone())).collect()
}
