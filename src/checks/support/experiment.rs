//! An experiment is a candidate that a check made, for which the right result is known.

use super::Inspection;
use crate::checks::mutate::Variant;
use crate::error::Result;
use crate::model::{
    Candidate, Change, ExperimentRecord, ExperimentResult, Finding, Grade, Harness, Origin, Run, Submission,
};
use crate::runner::{Solution, TaskRunner};
use crate::util::patch;

/// A candidate that a [`Check`](crate::Check) proposed, after the verifier has run on it once.
pub struct Experiment<'a> {
    /// What the check proposed.
    pub candidate: &'a Candidate,
    pub(crate) runner: &'a TaskRunner<'a>,
    pub(crate) harness: Harness,
    pub(crate) run: Run,
    pub(crate) record: &'a mut ExperimentRecord,
}

impl Experiment<'_> {
    /// Tells whether the verifier clearly gave the opposite of the expected result.
    pub fn is_misgraded(&self) -> bool {
        self.passed().zip(self.candidate.expected).is_some_and(|(passed, expected)| Grade::of(passed) != expected)
    }

    /// Reports the fault that this experiment shows. The finding gets the candidate's change as its evidence.
    pub fn report(&mut self, finding: Finding) {
        self.record.finding = Some(finding);
    }

    pub(crate) fn passed(&self) -> Option<bool> {
        self.run.passed(self.harness)
    }

    pub(crate) fn set_result(&mut self, result: ExperimentResult) {
        self.record.result = result;
    }

    pub(crate) fn run_again(&mut self) -> Result<Run> {
        let (earlier, runs) = (self.record.runs.len(), &mut self.record.runs);
        self.runner.run_while(self.candidate, self.harness, runs, |runs| runs.len() <= earlier)?;
        Ok(runs[earlier].clone())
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
        Candidate { id, description, submission, expected, origin: Origin::Experiment { diff, remedy: None } }
    }
}

/// Gives the reference as a patch, if it passes in that form. If it does not, the failures of its variants would be
/// our own doing.
pub fn reference_as_patch(inspection: &mut Inspection, runner: &TaskRunner) -> Result<Option<Solution>> {
    let (solution, harness, mut runs) = (runner.solution()?, inspection.settings.harness, Vec::new());
    let candidate = Candidate::control("the reference as a patch", Submission::Patch(solution.patch.clone()));
    let passes = |runs: &[Run]| runs.iter().any(|run| run.passed(harness) == Some(true));
    runner.run_while(&candidate, harness, &mut runs, |runs| runs.len() < 2 && !passes(runs))?;
    if !passes(&runs) {
        inspection.skip("No mutant or rewrite was run: the reference does more than change the repository's files");
    }
    Ok(passes(&runs).then_some(solution))
}
