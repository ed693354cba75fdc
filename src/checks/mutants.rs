//! Finds weak tests. A mutant is the reference with one behaviour broken, so it should fail.

use itertools::Itertools;

use super::mutate::{self, Variant};
use super::support::reference_as_patch;
use super::{Check, Experiment, Inspection, part};
use crate::error::Result;
use crate::model::{Candidate, Ending, ExperimentResult, FindingKind, Grade};
use crate::runner::TaskRunner;

pub struct Mutants;

impl Check for Mutants {
    fn part(&self) -> &'static str {
        part::MUTANTS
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
        let candidate =
            |(mutant, n): (&Variant, _)| mutant.candidate(format!("mutant-{n}"), &reference, Some(Grade::Fail));
        Ok(mutants.iter().zip(1..).sorted_by_key(|(mutant, _)| mutant.operator).map(candidate).collect())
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
