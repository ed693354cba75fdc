//! Weak tests: the reference with one behaviour broken should fail.

use anyhow::Result;

use super::{Bench, Draft, builds};
use crate::config::CheckSettings;
use crate::lab::Solution;
use crate::model::{CheckedTask, Ending, Experiment, Fate, Kind, Part};
use crate::mutate;

pub fn drafts(solution: &Solution, settings: &CheckSettings, checked: &mut CheckedTask) -> Vec<Draft> {
    let mutants = mutate::mutants(&solution.changes, settings.mutants, settings.seed);
    if mutants.is_empty() {
        let why = "the reference changes no logic in Python, Go, TypeScript, JavaScript or Rust";
        checked.skipped.push(format!("No mutant was run: {why}"));
    }
    mutants
        .iter()
        .zip(1..)
        .map(|(mutant, n)| Draft::of_variant(Part::Mutants, format!("mutant-{n}"), mutant, solution))
        .collect()
}

pub fn conduct(bench: &Bench, draft: &Draft, experiment: &mut Experiment) -> Result<Fate> {
    let run = bench.run(draft, experiment)?;
    Ok(match run.passed(bench.harness) {
        Some(true) => {
            experiment.fault =
                Some(Kind::MutantSurvives.warning(format!("The tests still pass when we {}.", experiment.description)));
            Fate::Passed
        }
        Some(false) if run.ending == Ending::TimedOut => Fate::Failed,
        _ if builds::is_broken(bench, draft, &run)? => Fate::DidNotBuild,
        Some(false) => Fate::Failed,
        None => Fate::Inconclusive,
    })
}
