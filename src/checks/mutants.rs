//! Finds weak tests. A mutant is the reference with one behaviour broken, so it should fail.

use super::support::reference_as_patch;
use super::{Check, Experiment, Inspection, Needs, mutate, part};
use crate::error::Result;
use crate::model::{Candidate, Change, Ending, ExperimentResult, FindingKind, Grade};
use crate::runner::TaskRunner;
use crate::util::patch;

pub struct Mutants;

impl Check for Mutants {
    fn part(&self) -> &'static str {
        part::MUTANTS
    }

    fn needs(&self) -> Needs {
        Needs::Controls
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>> {
        let Some(reference) = reference_as_patch(inspection, runner)? else { return Ok(Vec::new()) };
        let mutants = mutate::mutants(&reference.changes, inspection.settings.mutants, inspection.settings.seed);
        if mutants.is_empty() {
            inspection.skip(
                "No mutant was run: the reference changes no logic in Python, Go, TypeScript, JavaScript or Rust",
            );
        }
        // Whole functions that nothing tests are listed first. The numbers stay as drawn, whatever the budget.
        let mut numbered: Vec<_> = mutants.iter().zip(1..).collect();
        numbered.sort_by_key(|(mutant, _)| mutant.operator);
        let candidates = numbered.into_iter().map(|(mutant, number)| {
            // That line only keeps the compiler from objecting, and is no part of the change in behaviour.
            let after = |change: &Change| change.after.as_ref().map(|text| text.replacen("// @ts-nocheck\n", "", 1));
            let shown = mutant.changes.iter().map(|change| Change { after: after(change), ..change.clone() });
            let diff = patch::of_changes(&Vec::from_iter(shown));
            mutant.candidate(format!("mutant-{number}"), &reference, diff, Some(Grade::Fail))
        });
        Ok(candidates.collect())
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        let Candidate { id, description, .. } = experiment.candidate;
        if experiment.is_misgraded() {
            experiment.report(FindingKind::MUTANT_SURVIVES.warning(format!("{id} still passes: {description}.")));
        } else if experiment.run.ending != Ending::TimedOut && experiment.broke_the_build()? {
            experiment.set_result(ExperimentResult::DidNotBuild);
        }
        Ok(())
    }
}
