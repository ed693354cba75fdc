//! Has the model make the trials that a new task lacks: right solutions, which must pass, and wrong ones, which must
//! fail.

mod attempt;
mod request;

use anyhow::Result;
use itertools::{Itertools, chain};

use super::support::passes;
use super::{Check, Inspection, JudgedCheck, controls, fairness, part};
use crate::config::CheckSettings;
use crate::judge::{Panel, TaskJudge};
use crate::model::{
    Candidate, CheckedTask, Excluded, Exclusion, ExperimentRecord, FindingKind, Ground, Requirement, Ruling,
    Submission, TestStatus,
};
use crate::preflight::WorkAhead;
use crate::runner::{Case, Queue, Stage, TaskRunner};
use crate::store::Store;
use crate::util::{sample, text};
use attempt::Attempts;
use request::Request;
pub use request::{BLIND_SOLUTION, omission_id};

/// A dry run does not ask for the requirements, and guesses one for so many characters of the prompt.
const CHARACTERS_A_REQUIREMENT: usize = 80;

pub struct Solutions;

impl Check for Solutions {
    fn part(&self) -> &'static str {
        part::SOLUTIONS
    }
}

impl JudgedCheck for Solutions {
    fn ask(&self, inspection: &mut Inspection, judge: &TaskJudge, queue: &mut Queue) -> Result<(), Excluded> {
        let Some(runner) = judge.runner.filter(|_| controls::hold(&inspection.checked.record)) else { return Ok(()) };
        let exclude = |error| judge.context.exclude(error);
        let Some(reference) = reference_patch(inspection, runner).map_err(exclude)? else {
            inspection.skip("No solution was written: the reference does more than change the repository's files");
            return Ok(());
        };
        let omitted = choose_omissions(inspection, judge.requirements().unwrap_or_default().list);
        // A solution that is never written has an empty patch, which the store must hold.
        judge.context.store.put_blob("").map_err(exclude)?;
        let mut cases = requests(inspection.checked, omitted).map(case).collect_vec();
        let attempts = Attempts { judge, runner, controls: &inspection.checked.record, reference: &reference };
        queue.run_from(Stage::Judge, &mut cases, |case, stage| Ok(attempts.advance(case, stage)?));

        let has_ruling = cases.iter().any(|case| matches!(case.record.1.ruling, Some(Ruling::Right | Ruling::Wrong)));
        for Case { record: (_, solution), excluded, .. } in cases {
            note_unfair_tests_that_fail(&solution, inspection.checked, judge.context.store).map_err(exclude)?;
            inspection.checked.add(solution, excluded);
        }
        if has_ruling {
            Ok(())
        } else {
            Err(Exclusion::JudgeError.because("none of the model's solutions could be used"))
        }
    }

    fn estimate(&self, inspection: &Inspection, panel: &Panel, ahead: &mut WorkAhead) -> Result<()> {
        let (prompt, reference) = (inspection.task.prompt(), inspection.task.reference().patch().unwrap_or_default());
        let listed = inspection.checked.record.requirements.as_ref();
        let requirements = listed.map_or(prompt.len().div_ceil(CHARACTERS_A_REQUIREMENT), |listed| listed.list.len());
        let omissions = requirements.min(inspection.settings.omissions.unwrap_or(usize::MAX));
        let (solutions, tokens) =
            (3 + omissions, Request::Lazy.question(reference).input_tokens(&prompt, panel.steps)?);
        ahead.verifier_runs += solutions;
        // Each member also gives a verdict on the two that are meant to be right.
        ahead.add_calls(solutions + 2 * panel.size(), tokens);
        Ok(())
    }
}

/// The model's solutions are patches, so they can pass only where the reference does as a patch.
fn reference_patch(inspection: &Inspection, runner: &TaskRunner) -> Result<Option<Vec<u8>>> {
    let patch = runner.solution()?.patch;
    Ok(passes(inspection, runner, "the reference as a patch", Submission::Patch(patch.clone()))?.then_some(patch))
}

/// Draws the requirements that are to be omitted, each with its number in the list.
fn choose_omissions(inspection: &mut Inspection, requirements: Vec<Requirement>) -> Vec<(usize, Requirement)> {
    let (all, CheckSettings { omissions, seed, .. }) = (requirements.len(), inspection.settings);
    let drawn = sample::take((1..).zip(requirements).collect(), *omissions, *seed, |(_, it)| it.text.clone());
    if drawn.len() < all {
        let tried = text::count(drawn.len(), "requirement");
        inspection.skip(format!("A solution that omits a requirement was written for only {tried}, by --omissions"));
    }
    drawn.into_iter().sorted_by_key(|(number, _)| *number).collect()
}

fn requests(checked: &CheckedTask, omitted: Vec<(usize, Requirement)>) -> impl Iterator<Item = Request> {
    let assertions = checked.fairness.iter().flat_map(|fairness| &fairness.assertions);
    let unfair = assertions.filter(|assertion| assertion.ground == Ground::Unfair).map(fairness::claim).collect();
    let omissions = omitted.into_iter().map(|(number, requirement)| Request::Omission(number, requirement));
    chain([Request::Blind, Request::OtherChoices(unfair), Request::Lazy], omissions)
}

fn case(request: Request) -> attempt::SolutionCase {
    let candidate = Candidate::new(request.id(), request.description(), Submission::NOTHING, request.aim());
    let record = ExperimentRecord::pending(part::SOLUTIONS, &candidate);
    Case::new(candidate, (request, record))
}

/// A right solution that fails a test which was called unfair backs that opinion with a run.
fn note_unfair_tests_that_fail(solution: &ExperimentRecord, checked: &mut CheckedTask, store: &Store) -> Result<()> {
    if solution.finding.as_ref().is_none_or(|finding| finding.kind != FindingKind::RIGHT_SOLUTION_FAILS) {
        return Ok(());
    }
    let mut unpassed = store.tests(&solution.runs[0])?;
    unpassed.retain(|test| test.status != TestStatus::Passed);
    let assertions = checked.fairness.iter_mut().flat_map(|fairness| &mut fairness.assertions);
    for assertion in assertions.filter(|assertion| assertion.ground == Ground::Unfair) {
        if unpassed.iter().any(|test| assertion.tests.contains(&test.name)) {
            assertion.fails.push(solution.id.clone());
        }
    }
    Ok(())
}
