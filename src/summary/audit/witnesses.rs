//! Lists the tests that a task lacks: the witnesses that hold, with those that fail the same trials merged.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::model::{HeldWitness, MergedWitness, TrialRecord};

/// Those that fail the trial that they were written for come first.
pub fn held(task: &str, trials: &[&TrialRecord]) -> Vec<HeldWitness> {
    let mut all = Vec::new();
    for trial in trials.iter().filter(|trial| trial.excluded.is_none()) {
        let witnesses = trial.judgement.iter().flat_map(|judgement| judgement.witnesses(trial.standard));
        let with_runs = witnesses.filter_map(|witness| Some((witness, witness.runs.as_ref()?)));
        let holding = with_runs.filter(|(_, runs)| runs.reference == Some(true) && !runs.fails.is_empty());
        all.extend(holding.map(|(witness, runs)| HeldWitness::new(task, witness, &trial.id, runs.fails.clone())));
    }
    // A folder from before witnesses kept their runs has only each trial's own result.
    let mut by_script = BTreeMap::new();
    for (trial, result) in trials.iter().filter_map(|trial| Some((trial, trial.witness_result.as_ref()?))) {
        if result.holds() && result.witness.runs.is_none() {
            let new = || HeldWitness::new(task, &result.witness, &result.written_for, Vec::new());
            by_script.entry(&result.witness.script).or_insert_with(new).fails.push(trial.id.clone());
        }
    }

    let mut held = Vec::<HeldWitness>::new();
    let all = all.into_iter().chain(by_script.into_values()).sorted_by_key(|witness| !witness.fails_its_trial());
    for new in all.unique_by(|witness| witness.script.clone()) {
        match (held.iter_mut().find(|earlier| earlier.fails == new.fails), new) {
            (Some(earlier), HeldWitness { script, requirement, file, .. }) => {
                earlier.merged.push(MergedWitness { script, requirement, file })
            }
            (None, new) => held.push(new),
        }
    }
    held
}
