//! Loads tasks, and runs one verifier on one submission.

use std::path::Path;

use super::Supervisor;
use crate::config::SandboxSettings;
use crate::error::{Error, Result};
use crate::input::tasks;
use crate::model::{Candidate, Grade, Harness, Submission, Task, TestResult};
use crate::runner::{SandboxSet, Slots, TaskRunner};
use crate::store::Store;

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
    let (supervisor, store) = (Supervisor::default(), Store::temporary()?);
    let sandboxes = SandboxSet::open(&task.id, sandbox, &supervisor.cancel)?;
    let context = supervisor.context(&store, Slots::fixed(1));
    let candidate = Candidate::trial("the submission", submission);
    let run = TaskRunner::open(&context, &sandboxes, task).and_then(|runner| runner.run(&candidate, 0));
    let run = run.map_err(Error::in_sandbox)?;
    Ok(Verification { grade: run.grade(Harness::Harbor), tests: store.tests(&run)?, log: store.text(&run.log)? })
}
