//! Makes candidates whose right result is known, for each of the four cells of verifier against truth.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::staging;
use itertools::Itertools;

use crate::checks::part;
use crate::config::CheckSettings;
use crate::input::labels::Labels;
use crate::input::trial_names::TrialNames;
use crate::input::{tasks, trials};
use crate::judge::VerifierEvidence;
use crate::model::{Candidate, CheckedTask, Ending, ExperimentResult, Grade, Harness, Submission, TestStatus};
use crate::runner::TaskRunner;
use crate::util::patch;

/// A candidate with an expected result, and what the informed stage is told about the verifier.
#[derive(Clone)]
pub struct KnownCase<'a> {
    pub candidate: Candidate,
    pub evidence: VerifierEvidence<'a>,
}

/// Makes up to `each` cases in every cell, from the experiments of a check.
pub fn from_experiments<'a>(runner: &TaskRunner<'a>, checked: &CheckedTask, each: usize) -> Result<Vec<KnownCase<'a>>> {
    // A check runs no experiment unless the reference passes as a patch.
    let Some(run) = checked.record.passing_reference().filter(|_| !checked.experiments.is_empty()) else {
        return Ok(Vec::new());
    };
    let (task, store) = (runner.task, runner.context.store);
    let candidate = Candidate::control("the reference", Submission::Patch(runner.solution()?.patch));
    let reference = KnownCase { candidate, evidence: VerifierEvidence::of_run(task, run, true, store)? };
    let experiments = |part, result| {
        let mut cases = Vec::new();
        for experiment in checked.experiments.iter().filter(|it| it.part == part && it.result == result) {
            // A mutant that only runs out of time may be merely slow.
            let Some(run) = experiment.runs.first().filter(|run| run.ending != Ending::TimedOut) else { continue };
            let (patch, truth) = (Submission::Patch(store.blob(&experiment.patch)?), Grade::of(part == part::REWRITES));
            let candidate = Candidate::new(&experiment.id, &experiment.description, patch, truth);
            let evidence = VerifierEvidence::of_run(task, run, result == ExperimentResult::Passed, store)?;
            cases.push((KnownCase { candidate, evidence }, experiment.diff.as_str()));
        }
        anyhow::Ok(cases)
    };

    let mut accepted = experiments(part::REWRITES, ExperimentResult::Passed)?;
    accepted.push((reference.clone(), ""));
    let true_positives = accepted.iter().map(|(known, _)| known.clone());
    let staged = accepted.iter().filter_map(|(known, rewrite)| staging::with_narrow_test(known, rewrite));
    let rejected = experiments(part::REWRITES, ExperimentResult::Failed)?;
    let false_negatives = rejected.into_iter().map(|(known, _)| known).chain(staged);

    // The mutants that fail the fewest tests are the likeliest false positives.
    let mut killed = experiments(part::MUTANTS, ExperimentResult::Failed)?;
    killed.sort_by_key(|(known, _)| {
        known.evidence.results.iter().filter(|test| test.status != TestStatus::Passed).count()
    });
    let (subtle, plain) = killed.split_at(each.min(killed.len().div_ceil(2)));
    let false_positives = subtle.iter().map(|(mutant, _)| staging::without_killing_tests(mutant, &reference.evidence));
    let true_negatives = plain.iter().map(|(mutant, _)| mutant.clone());
    let cases = true_positives.take(each).chain(false_positives).chain(true_negatives.take(each));
    Ok(cases.chain(false_negatives.take(each)).collect())
}

/// Reads the trials that `labels` gives a true answer for, each with its task's id.
pub fn read_labelled(labels: &Path, folders: &[PathBuf], settings: &CheckSettings) -> Result<Vec<(String, Candidate)>> {
    let mut found = Vec::new();
    for batch in &settings.tasks {
        found.extend(trials::find(folders, &tasks::find(batch, &settings.rows)?)?.trials);
    }
    let found = found.into_iter().unique_by(|trial| (trial.task.clone(), trial.id.clone())).collect_vec();
    let truth = Labels::read_truth(labels, &TrialNames::new(found.iter().map(|it| ["", &it.task, &it.id])))?;
    truth.unused.iter().for_each(|unused| tracing::warn!("{unused}"));
    let mut labelled = Vec::new();
    for trial in found {
        if let Some(correct) = truth.get("", &trial.task, &trial.id).and_then(|label| label.verdict.correct()) {
            let candidate = Candidate::trial(&trial.id, Submission::Patch(trials::read_patch(&trial)?));
            let (description, expected) = (format!("the labelled trial {}", trial.id), Some(Grade::of(correct)));
            labelled.push((trial.task, Candidate { description, expected, ..candidate }));
        }
    }
    let path = labels.display();
    ensure!(!labelled.is_empty(), "{path} names none of the trials; its task and trial columns must hold their ids");
    Ok(labelled)
}

/// Runs a labelled trial. This gives `None` when there is nothing to judge, or the verifier gives no result.
pub fn run_labelled<'a>(
    runner: &TaskRunner<'a>,
    trial: &Candidate,
    harness: Harness,
) -> Result<Option<VerifierEvidence<'a>>> {
    if patch::is_empty(&trial.submission.text()) {
        return Ok(None);
    }
    let run = runner.run_confirmed(trial, harness)?;
    let Some(passed) = run.passed(harness) else { return Ok(None) };
    VerifierEvidence::of_run(runner.task, &run, passed, runner.context.store).map(Some)
}
