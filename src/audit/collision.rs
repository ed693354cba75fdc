//! Finds out whether a trial fails only because of the tests that it brought.

use anyhow::Result;

use crate::model::{Candidate, Collision, Ending, Grade, Run, Submission, TrialRecord};
use crate::runner::TaskRunner;
use crate::util::patch;

/// Runs a failing trial again without its own test files. This may add a run to the trial's record.
pub fn look_for(runner: &TaskRunner, trial: &Candidate, record: &mut TrialRecord) -> Result<Option<Collision>> {
    let harness = record.harness;
    let fails = |run: &Run| run.passed(harness) != Some(true) && run.ending != Ending::PatchRejected;
    let (Submission::Patch(whole), true) = (&trial.submission, record.runs.iter().all(fails)) else { return Ok(None) };
    let (rest, files) = patch::without(whole, patch::is_test_file);
    if files.is_empty() || patch::is_empty(&rest) {
        return Ok(None);
    }
    let without_tests = Candidate::trial(&format!("{} without its tests", trial.id), Submission::Patch(rest));
    if runner.run_confirmed(&without_tests, harness)?.passed(harness) != Some(true) {
        return Ok(None);
    }
    // The failure now blames the verifier, so it has to recur.
    let should_pass = Candidate { expected: Some(Grade::Pass), ..trial.clone() };
    runner.run_while(&should_pass, harness, &mut record.runs, |runs| runs.len() < 2)?;
    Ok(record.runs.iter().all(fails).then_some(Collision { files }))
}
