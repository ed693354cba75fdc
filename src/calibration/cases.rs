//! Patches whose answers are known, in all four cells.

use anyhow::Result;

use super::staging;
use crate::model::{
    CheckedTask, Ending, Experiment, ExperimentResult, Files, Harness, Part, Run, TestResult, TestStatus,
};
use crate::runner::TaskRunner;
use crate::runner::harness::Subject;
use crate::util::patch;

/// A patch, the truth about it, and what the informed stage is told of the verifier.
#[derive(Clone)]
pub struct Known {
    pub description: String,
    pub patch: Vec<u8>,
    pub correct: bool,
    pub passed: bool,
    pub tests: Files,
    pub results: Vec<TestResult>,
    pub log: String,
}

/// A trial whose answer somebody has given.
pub struct Labelled {
    pub task: String,
    pub id: String,
    pub patch: Vec<u8>,
    pub correct: bool,
}

impl Known {
    fn of_run(
        runner: &TaskRunner,
        description: &str,
        patch: Vec<u8>,
        correct: bool,
        passed: bool,
        run: &Run,
    ) -> Result<Self> {
        let store = runner.context.store;
        let (tests, results, log) = (runner.task.verifier.tests.clone(), store.tests(run)?, store.text(&run.log)?);
        Ok(Self { description: description.to_owned(), patch, correct, passed, tests, results, log })
    }
}

/// Up to `each` in every cell, from the experiments of a check.
pub fn made(runner: &TaskRunner, checked: &CheckedTask, each: usize) -> Result<Vec<Known>> {
    // A check runs none unless the reference passes as a patch.
    let Some(run) = checked.record.passing_reference().filter(|_| !checked.experiments.is_empty()) else {
        return Ok(Vec::new());
    };
    let reference = Known::of_run(runner, "the reference", runner.solution()?.patch, true, true, run)?;
    let experiments = |part, result| {
        let is_wanted = move |experiment: &&Experiment| (experiment.part, experiment.result) == (part, result);
        // A mutant that only runs out of time may be merely slow.
        let finished = checked
            .experiments
            .iter()
            .filter(is_wanted)
            .filter_map(|experiment| Some((experiment, experiment.runs.first()?)));
        let known = finished.filter(|(_, run)| run.ending != Ending::TimedOut).map(|(experiment, run)| {
            let patch = runner.context.store.blob(&experiment.patch)?;
            Ok((
                Known::of_run(
                    runner,
                    &experiment.description,
                    patch,
                    part == Part::Rewrites,
                    result == ExperimentResult::Passed,
                    run,
                )?,
                experiment,
            ))
        });
        known.collect::<Result<Vec<_>>>()
    };
    let (accepted, rejected, mut killed) = (
        experiments(Part::Rewrites, ExperimentResult::Passed)?,
        experiments(Part::Rewrites, ExperimentResult::Failed)?,
        experiments(Part::Mutants, ExperimentResult::Failed)?,
    );

    let right = || accepted.iter().map(|(known, experiment)| (known, Some(*experiment))).chain([(&reference, None)]);
    let true_positives = right().map(|(known, _)| known.clone());
    let staged = right()
        .filter_map(|(known, rewrite)| staging::with_narrow_test(known, rewrite.map_or("", |rewrite| &rewrite.diff)));
    let false_negatives = rejected.iter().map(|(known, _)| known.clone()).chain(staged);

    // The subtlest mutants are the likeliest false positives.
    killed.sort_by_key(|(known, _)| known.results.iter().filter(|test| test.status != TestStatus::Passed).count());
    let (subtle, plain) = killed.split_at(each.min(killed.len().div_ceil(2)));
    let false_positives = subtle.iter().map(|(mutant, _)| staging::without_killing_tests(mutant, &reference));
    let true_negatives = plain.iter().map(|(mutant, _)| mutant.clone());
    Ok(true_positives
        .take(each)
        .chain(false_positives)
        .chain(true_negatives.take(each))
        .chain(false_negatives.take(each))
        .collect())
}

/// `None` when there is nothing to judge, or the verifier gives no result.
pub fn of_labelled(runner: &TaskRunner, labelled: &Labelled, harness: Harness) -> Result<Option<Known>> {
    if patch::is_empty(&labelled.patch) {
        return Ok(None);
    }
    let run = runner.run(Subject::Patch(&labelled.patch), 0)?;
    let description = format!("the labelled trial {}", labelled.id);
    run.passed(harness)
        .map(|passed| Known::of_run(runner, &description, labelled.patch.clone(), labelled.correct, passed, &run))
        .transpose()
}
