//! Loads tasks, and runs one verifier on one submission.

use std::path::Path;

use super::Supervisor;
use crate::config::SandboxSettings;
use crate::error::{Error, Result};
use crate::input::tasks;
use crate::model::{Candidate, Grade, Harness, Overrides, Submission, Task, TestResult};
use crate::runner::{SandboxSet, Slots, TaskRunner};
use crate::store::Store;
use crate::summary::AttemptSummary;

/// Loads a folder of Harbor tasks, a single task, or SWE-bench or SWE-Bench Pro rows.
///
/// A task that cannot be used gives an error of its own, and the others still load. Of `sandbox`, only the
/// variables matter here.
pub fn load_tasks(path: impl AsRef<Path>, sandbox: &SandboxSettings) -> Result<Vec<Result<Task>>> {
    let entries = tasks::find(path.as_ref(), &Default::default())?;
    Ok(entries.iter().map(|entry| entry.load(&sandbox.variables).map_err(Error::new)).collect())
}

/// What one run of a verifier gave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The grade follows Harbor's rule. It is `None` if the patch did not apply.
    pub grade: Option<Grade>,
    /// These come from the verifier's report, and are empty if it writes none.
    pub tests: Vec<TestResult>,
    /// The verifier printed this.
    pub log: String,
}

/// Runs the task's own verifier once on the submission, in a fresh sandbox. A fault of the sandbox is an error, and
/// never a grade.
pub fn verify(task: &Task, submission: Submission, sandbox: &SandboxSettings) -> Result<Verification> {
    let (multiplier, supervisor) = (sandbox.verifier_timeout_multiplier, &Supervisor::default());
    let task = &task.with(&Overrides { multiplier, ..Overrides::default() });
    let AttemptSummary { verifier, tests, log, .. } =
        Attempt { task, submission, sandbox, supervisor }.run(Harness::Harbor)?;
    Ok(Verification { grade: verifier, tests, log })
}

/// One submission for one task, outside any audit. Nothing of it is stored.
pub(crate) struct Attempt<'a> {
    pub task: &'a Task,
    pub submission: Submission,
    pub sandbox: &'a SandboxSettings,
    pub supervisor: &'a Supervisor,
}

impl Attempt<'_> {
    pub fn run(&self, harness: Harness) -> Result<AttemptSummary> {
        self.with_runner(|runner| {
            let (run, store) =
                (runner.run(&Candidate::trial("the submission", self.submission.clone()), 0)?, runner.context.store);
            Ok(AttemptSummary {
                schema: 1,
                task: self.task.id.clone(),
                sandbox: runner.setup.sandbox.clone(),
                verifier: run.grade(harness),
                reward: run.reward(harness),
                ending: run.ending.to_string(),
                seconds: run.seconds,
                tests: store.tests(&run)?,
                log: store.whole_log(&run)?,
                notes: run.quirks,
            })
        })
    }

    pub fn open_shell(&self) -> Result<()> {
        self.with_runner(|runner| runner.open_shell(&self.submission))
    }

    fn with_runner<T>(&self, work: impl FnOnce(&TaskRunner) -> anyhow::Result<T>) -> Result<T> {
        let (store, sandboxes) =
            (Store::temporary()?, SandboxSet::open(&self.task.id, self.sandbox, &self.supervisor.cancel)?);
        let context = self.supervisor.context(&store, Slots::fixed(1));
        TaskRunner::open(&context, &sandboxes, self.task).and_then(|runner| work(&runner)).map_err(Error::in_sandbox)
    }
}
