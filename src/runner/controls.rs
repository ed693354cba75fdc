//! The reference and the empty patch, which show what a task's other runs are worth.

use anyhow::Result;

use super::TaskRunner;
use crate::model::{Run, TaskRecord};
use crate::runner::harness::Subject;

impl TaskRunner<'_> {
    /// Fills in where the task runs and what its controls gave. A broken task gets no further.
    pub fn control(&self, record: &mut TaskRecord, repeats: usize) -> Result<()> {
        record.sandbox = Some(self.setup.sandbox.clone());
        record.image = Some(self.setup.verifier_image.clone());
        record.caveats.clone_from(&self.setup.caveats);

        let harness = record.harness;
        let undecided = |runs: &[Run]| runs.len() < 2 && runs.iter().all(|run| run.passed(harness) != Some(true));
        let is_stored = self.has_run(Subject::Reference)?;
        self.run_while(Subject::Reference, &mut record.reference, undecided)?;
        if record.is_broken() && is_stored && self.context.retry_broken {
            self.forget(Subject::Reference, std::mem::take(&mut record.reference).len())?;
            self.run_while(Subject::Reference, &mut record.reference, undecided)?;
        }
        if let Some(run) = record.reference.first().filter(|_| record.is_broken()) {
            // ScriptOutput at once, so that nobody waits for the other tasks to learn of a broken environment.
            self.context.observer.note(&format!("{}: the reference fails. {}", record.id, self.why_failed(run, &[])?));
            return Ok(());
        }
        self.run_while(Subject::Reference, &mut record.reference, |runs| runs.len() < repeats)?;
        let surprising = |runs: &[Run]| matches!(runs, [only] if only.passed(harness) != Some(false));
        self.run_while(Subject::Patch(&[]), &mut record.empty, |runs| runs.len() < repeats || surprising(runs))
    }
}
