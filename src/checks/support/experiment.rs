//! An experiment is a candidate that a check made, for which the right result is known.

use crate::checks::mutate::Variant;
use crate::error::Result;
use crate::model::{
    Candidate, Change, Ending, ExperimentRecord, ExperimentResult, Finding, Grade, Origin, Run, Shortcut, Submission,
    TaskRecord,
};
use crate::runner::{Solution, TaskRunner};
use crate::util::patch;

/// A candidate that a [`Check`](crate::Check) proposed, after the verifier has run on it once.
pub struct Experiment<'a> {
    /// What the check proposed.
    pub candidate: &'a Candidate,
    pub(crate) runner: &'a TaskRunner<'a>,
    pub(crate) run: Run,
    pub(crate) controls: &'a TaskRecord,
    pub(crate) record: &'a mut ExperimentRecord,
}

impl<'a> Experiment<'a> {
    /// Fills in the candidate's record from its quick run, or else from a cold one.
    pub(crate) fn conduct(
        candidate: &'a Candidate,
        quick_run: Option<Run>,
        runner: &'a TaskRunner<'a>,
        controls: &'a TaskRecord,
        record: &'a mut ExperimentRecord,
    ) -> Result<Self> {
        let harness = controls.harness;
        runner.context.store.put_blob(candidate.submission.text())?;
        let run = quick_run.map_or_else(|| runner.run_confirmed(candidate, harness), Ok)?;
        record.runs.push(run.clone());
        record.result = match run.passed(harness) {
            Some(true) => ExperimentResult::Passed,
            Some(false) => ExperimentResult::Failed,
            None => ExperimentResult::Inconclusive,
        };
        Ok(Self { candidate, runner, run, controls, record })
    }

    /// Tells whether the verifier clearly gave the opposite of the expected result.
    pub fn is_misgraded(&self) -> bool {
        self.passed().zip(self.candidate.expected).is_some_and(|(passed, expected)| Grade::of(passed) != expected)
    }

    /// Reports the fault that this experiment shows. The finding gets the candidate's change as its evidence.
    pub fn report(&mut self, finding: Finding) {
        self.record.finding = Some(match &self.record.flaw {
            Some(flaw) => finding.caused_by(flaw),
            None => finding,
        });
    }

    pub(crate) fn passed(&self) -> Option<bool> {
        self.run.passed(self.controls.harness)
    }

    pub(crate) fn set_result(&mut self, result: ExperimentResult) {
        self.record.result = result;
    }

    /// Tells whether a candidate that should pass fails a second time too. Running out of time does not count.
    pub(crate) fn fails_twice(&mut self) -> Result<bool> {
        let harness = self.controls.harness;
        let fails = |run: &Run| run.passed(harness) != Some(true) && matches!(run.ending, Ending::Finished(_));
        if fails(&self.run) {
            // The cold run confirms a warm one that failed.
            self.record.runs.extend(self.runner.warm_run(&self.candidate.submission)?.filter(fails));
            self.runner.run_while(self.candidate, harness, &mut self.record.runs, |runs| runs.len() < 2)?;
        }
        Ok(self.record.runs.iter().all(fails))
    }
}

impl Variant {
    /// Makes the candidate that is the reference with this change.
    pub(in crate::checks) fn candidate(&self, id: String, reference: &Solution, expected: Option<Grade>) -> Candidate {
        let description = format!("{} ({}:{})", self.description, self.path, self.line);
        let submission = Submission::Patch(patch::amend(&reference.patch, &reference.changes, &self.changes));
        // A mutant has this line only to keep the compiler from objecting, so reports do not show it.
        let without_pragma = |change: &Change| {
            let after = change.after.as_ref().map(|text| text.replacen("// @ts-nocheck\n", "", 1));
            if expected == Some(Grade::Fail) { Change { after, ..change.clone() } } else { change.clone() }
        };
        let diff = patch::of_changes(&Vec::from_iter(self.changes.iter().map(without_pragma)));
        let flaw = self.function.as_ref().map(|function| format!("{}#{function}", self.path));
        let origin = Origin::Experiment { diff, remedy: None, flaw };
        let shortcut = match expected {
            Some(Grade::Fail) => Shortcut::Mutant,
            _ if self.is_mentioned => Shortcut::QuickRun,
            _ => Shortcut::LikelyPass(self.changes.clone()),
        };
        Candidate { id, description, submission, expected, origin, shortcut }
    }
}
