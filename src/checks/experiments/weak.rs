//! Weak tests: the reference with one behaviour broken should fail.

use anyhow::Result;

use super::{Bench, Draft, builds};
use crate::checks::mutate::{self, Variant};
use crate::config::CheckSettings;
use crate::model::{Change, CheckedTask, Ending, Experiment, ExperimentResult, FindingKind, Part};
use crate::runner::Solution;
use crate::util::patch;

pub fn drafts(solution: &Solution, settings: &CheckSettings, checked: &mut CheckedTask) -> Vec<Draft> {
    let mutants = mutate::mutants(&solution.changes, settings.mutants, settings.seed);
    if mutants.is_empty() {
        let why = "the reference changes no logic in Python, Go, TypeScript, JavaScript or Rust";
        checked.skipped.push(format!("No mutant was run: {why}"));
    }
    let draft = |(mutant, n): (&Variant, usize)| {
        let mut draft = Draft::of_variant(Part::Mutants, format!("mutant-{n}"), mutant, solution);
        // That line only keeps the compiler from objecting, and is no part of the change in behaviour.
        let after = |change: &Change| change.after.as_ref().map(|text| text.replacen("// @ts-nocheck\n", "", 1));
        let shown: Vec<_> =
            mutant.changes.iter().map(|change| Change { after: after(change), ..change.clone() }).collect();
        draft.experiment.diff = patch::of_changes(&shown);
        draft
    };
    // Whole functions that nothing tests are listed first. Numbers stay as drawn, whatever the budget.
    let mut numbered: Vec<_> = mutants.iter().zip(1..).collect();
    numbered.sort_by_key(|(mutant, _)| mutant.operator);
    numbered.into_iter().map(draft).collect()
}

pub fn conduct(bench: &Bench, draft: &Draft, experiment: &mut Experiment) -> Result<ExperimentResult> {
    let run = bench.run(draft, experiment)?;
    Ok(match run.passed(bench.harness) {
        Some(true) => {
            experiment.fault = Some(
                FindingKind::MutantSurvives
                    .warning(format!("{} still passes: {}.", experiment.id, experiment.description)),
            );
            ExperimentResult::Passed
        }
        Some(false) if run.ending == Ending::TimedOut => ExperimentResult::Failed,
        _ if builds::is_broken(bench, draft, &run)? => ExperimentResult::DidNotBuild,
        Some(false) => ExperimentResult::Failed,
        None => ExperimentResult::Inconclusive,
    })
}
