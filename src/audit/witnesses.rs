//! Once a task's trials are judged, each witness is tried on all of those that passed.

use tracing::warn;

use super::trial::TrialCase;
use crate::judge::witness;
use crate::model::Witness;
use crate::runner::{Case, Queue, Recurring, TaskRunner};

pub fn run_all(runner: &TaskRunner, cases: &mut [TrialCase], queue: &mut Queue) {
    let has_passed = |case: &TrialCase| case.excluded.is_none() && case.record.0.passed() == Some(true);
    cases.sort_by_key(|case| (!has_passed(case), case.candidate.id.clone()));
    let passing = cases.partition_point(has_passed);
    let witnesses: Vec<_> = cases[..passing].iter().filter_map(witness_against).collect();
    if witnesses.is_empty() {
        return;
    }
    queue.run(&mut cases[..passing], |Case { candidate, record: (record, _), .. }, _| {
        // A trial's own witness comes first, and its result is kept even if it does not hold.
        let (own, others): (Vec<_>, Vec<_>) = witnesses.iter().partition(|(author, _)| *author == record.id);
        for (author, witness) in own.into_iter().chain(others) {
            let result = match witness::run(witness, author, &candidate.submission, runner) {
                // The verdict stands without its witness, so the trial is not excluded for good.
                Err(error) if error.is::<Recurring>() => {
                    warn!("a witness was not run: {error:#}");
                    None
                }
                result => result?,
            };
            let Some(result) = result else { continue };
            if result.holds() || *author == record.id {
                record.witness_result = Some(result.into());
            }
            if record.is_confirmed() {
                break;
            }
        }
        Ok(None)
    });
}

/// Gives the trial's id with the script that the judge wrote against it.
fn witness_against(Case { record: (record, _), .. }: &TrialCase) -> Option<(String, Witness)> {
    let judgement = record.judgement.as_ref().filter(|_| record.correct() == Some(false))?;
    Some((record.id.clone(), judgement.witness.as_deref()?.clone()))
}
