//! Finds weak tests. A mutant is the reference with one behaviour broken or one output wrong, so it should fail.

mod outputs;
mod triage;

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
        let (of_code, budget) = (of_code(inspection, runner)?, inspection.settings.mutants);
        let wants_outputs = !inspection.settings.mutates_only_code;
        let of_outputs =
            if wants_outputs { outputs::mutants(inspection, runner, of_code.is_empty())? } else { Vec::new() };
        if of_code.is_empty() && of_outputs.is_empty() {
            inspection.skip(
                "No mutant was run: the reference writes no output that the task names, and changes no logic in \
                 Python, Go, TypeScript, JavaScript or Rust",
            );
        }
        Ok(of_outputs.into_iter().interleave(of_code).take(budget).collect())
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        let Candidate { id, description, submission, .. } = experiment.candidate;
        if experiment.is_misgraded() {
            experiment.report(FindingKind::MUTANT_SURVIVES.warning(format!("{id} still passes: {description}.")));
        } else if submission.is_patch() && experiment.run.ending != Ending::TimedOut && experiment.broke_the_build()? {
            experiment.set_result(ExperimentResult::DidNotBuild);
        }
        Ok(())
    }
}

fn of_code(inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>> {
    let Some(reference) = reference_as_patch(inspection, runner)? else { return Ok(Vec::new()) };
    let mutants = mutate::mutants(&reference.changes, inspection.settings.mutants, inspection.settings.seed);
    // Whole functions that nothing tests are listed first. The numbers stay as drawn, whatever the budget.
    let candidate = |(mutant, n): (&Variant, _)| mutant.candidate(format!("mutant-{n}"), &reference, Some(Grade::Fail));
    Ok(mutants.iter().zip(1..).sorted_by_key(|(mutant, _)| mutant.operator).map(candidate).collect())
}
