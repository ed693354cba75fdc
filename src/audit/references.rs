//! Judges a task's reference like a trial that passed, as a control for the judge, and finds who shares its faults.

use super::trial::{TrialCase, TrialInProgress};
use crate::model::{
    Candidate, Fault, Reference, Reward, Rewards, Run, Submission, Task, TaskRecord, TrialRecord, Verdict,
};
use crate::runner::Case;

/// Makes the reference's case. This is `None` if nothing of it can be shown without a sandbox.
pub fn case<'a>(task: &Task, controls: &TaskRecord, has_sandbox: bool) -> Option<TrialCase<'a>> {
    let submission = match task.sole_reference_patch() {
        Some(patch) => Submission::Patch(patch.into()),
        None if has_sandbox => Submission::Reference,
        None if task.steps().len() > 1 => return None,
        None => {
            Submission::Script(task.reference().files.files_where(|path| path == Reference::SCRIPT).next()?.1.bytes)
        }
    };
    // Where results are taken as recorded, the reference is taken to pass.
    let assumed = || Run::recorded(Rewards { json: None, txt: Some(Reward::Value(1.0)) });
    let runs = vec![controls.passing_reference().cloned().unwrap_or_else(assumed)];
    let (task, id, harness) = (task.id.clone(), TrialRecord::REFERENCE.into(), controls.harness);
    let trial = TrialRecord { task, id, harness, runs, ..TrialRecord::default() };
    Some(Case::new(Candidate::control(TrialRecord::REFERENCE, submission), TrialInProgress { trial, source: None }))
}

pub fn mark_shared_faults(trials: &mut [TrialRecord], reference: Option<&TrialRecord>) {
    let judged =
        reference.and_then(|reference| reference.judgement.as_ref()).filter(|it| it.verdict == Verdict::Incorrect);
    let is_shared = |fault: &Fault| match fault.runs().filter(|runs| runs.reference.is_some()) {
        // A script that fails everywhere may just be broken, unless the judge faults the reference too.
        Some(runs) => {
            let can_pass = runs.base == Some(true) || !runs.passes.is_empty();
            runs.reference == Some(false) && runs.own == Some(false) && (can_pass || judged.is_some())
        }
        None => judged.iter().flat_map(|judged| &judged.faults).any(|own| is_alike(own, fault)),
    };
    for fault in trials.iter_mut().flat_map(|trial| &mut trial.judgement).flat_map(|judgement| &mut judgement.faults) {
        fault.shared_with_reference = is_shared(fault);
    }
}

/// Without a witness, only the judge's words can show that two faults are one.
fn is_alike(a: &Fault, b: &Fault) -> bool {
    a.text == b.text || !a.quote.is_empty() && (&a.quote, a.effect) == (&b.quote, b.effect)
}
