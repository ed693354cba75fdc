//! Once a task's trials are judged, each witness is tried on all of them that passed.

use super::case::Case;
use crate::judge::witness;
use crate::model::Witness;

/// The script that the judge wrote against this passing patch.
fn witness_of<'a>(case: &'a Case) -> Option<&'a Witness> {
    let is_suspect =
        case.record.excluded.is_none() && case.record.passed() == Some(true) && case.record.correct() == Some(false);
    case.record.judgement.as_ref().filter(|_| is_suspect)?.witness.as_deref()
}

pub fn are_due(cases: &[Case]) -> bool {
    cases.iter().any(|case| case.ground.runner.is_some() && witness_of(case).is_some())
}

pub fn hear(cases: &mut [Case]) {
    let mut witnesses: Vec<_> =
        cases.iter().filter_map(|case| Some((case.record.id.clone(), witness_of(case)?.clone()))).collect();
    witnesses.sort_by(|a, b| a.0.cmp(&b.0));
    for case in cases.iter_mut().filter(|case| case.record.passed() == Some(true) && case.record.excluded.is_none()) {
        let ground = case.ground.clone();
        let Some(runner) = &ground.runner else { return };
        // A trial's own witness comes first, and its witness_result is kept even if it fails.
        let (own, others): (Vec<_>, Vec<_>) = witnesses.iter().partition(|(author, _)| *author == case.record.id);
        for (author, witness) in own.into_iter().chain(others) {
            match witness::hear(witness, author, &case.patch, runner) {
                Ok(witness_result) if witness_result.holds() || *author == case.record.id => {
                    case.record.witness_result = Some(witness_result.into())
                }
                Ok(_) => {}
                Err(error) => case.exclude(&error),
            }
            if case.record.is_confirmed() || case.record.excluded.is_some() {
                break;
            }
        }
    }
}
