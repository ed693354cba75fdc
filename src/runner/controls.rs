//! The controls are the reference and the empty patch. They show what a task's other runs are worth.

use anyhow::Result;
use tracing::info;

use super::TaskRunner;
use crate::model::{Candidate, Run, Submission, TaskRecord};

impl TaskRunner<'_> {
    /// Fills in where the task runs and what its controls gave. If the reference never passes, nothing more is run.
    /// With `retry_broken`, failures that are already stored do not count.
    pub(crate) fn run_controls(&mut self, record: &mut TaskRecord, repeats: usize, retry_broken: bool) -> Result<()> {
        self.run_controls_quietly(record, repeats, retry_broken)?;
        if record.passing_reference().is_none() {
            // Saying this at once spares the user a wait for the other tasks to learn of a broken environment.
            info!("{}: the reference fails. {}", record.id, self.why_failed(&record.reference[0])?);
        }
        Ok(())
    }

    pub(crate) fn run_controls_quietly(
        &mut self,
        record: &mut TaskRecord,
        repeats: usize,
        retry_broken: bool,
    ) -> Result<()> {
        record.sandbox = Some(self.setup.sandbox.clone());
        record.image = Some(self.setup.verifier_image.clone());
        record.caveats.clone_from(&self.setup.caveats);

        let (reference, harness) = (Candidate::control("the reference", Submission::Reference), record.harness);
        // A reference that passes in any of its repeats is flaky, and not broken.
        let undecided =
            |runs: &[Run]| runs.len() < repeats.max(2) && runs.iter().all(|run| run.passed(harness) != Some(true));
        let is_stored = self.has_stored_run(&reference.submission)?;
        self.run_while(&reference, harness, &mut record.reference, undecided)?;
        if record.is_broken() && is_stored && retry_broken {
            for repetition in 0..std::mem::take(&mut record.reference).len() {
                self.forget_run(&reference.submission, repetition)?;
            }
            self.run_while(&reference, harness, &mut record.reference, undecided)?;
        }
        let Some(passing) = record.passing_reference().cloned() else { return Ok(()) };
        self.run_while(&reference, harness, &mut record.reference, |runs| runs.len() < repeats)?;
        // The reference is no baseline for itself, or none of its failed tests could contradict its reward.
        self.reference_tests = self.context.store.tests(&passing)?;
        self.reference_seconds = Some(passing.seconds);
        self.context.note_time(self.task, passing.seconds)?;
        for run in record.reference.iter_mut().filter(|run| run.passed(harness) != Some(true)) {
            run.diagnosis = self.diagnose(run, harness)?;
        }
        let surprising = |runs: &[Run]| matches!(runs, [only] if only.passed(harness) != Some(false));
        let empty = Candidate::control("the empty patch", Submission::NOTHING);
        self.run_while(&empty, harness, &mut record.empty, |runs| runs.len() < repeats || surprising(runs))
    }
}
