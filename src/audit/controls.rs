//! What comes before a task's trials: its sandbox, the reference and the empty patch.

use std::sync::Arc;

use anyhow::Result;

use super::Auditor;
use super::case::{Case, Ground};
use super::plan::{PlannedBenchmark, PlannedTask, exclude_trial};
use crate::input::hidden;
use crate::input::trials;
use crate::judge::cheating::Answers;
use crate::model::{Exclusion, RepositoryView, TaskRecord, Trial, TrialRecord};
use crate::runner::TaskRunner;
use crate::util::patch;

pub struct Controlled<'a> {
    pub record: TaskRecord,
    /// The trials to go on with.
    pub cases: Vec<Case<'a>>,
    pub excluded: Vec<TrialRecord>,
}

type Readable<'a> = (TrialRecord, &'a Trial, Vec<u8>);

pub fn control<'a>(
    auditor: &'a Auditor<'a>,
    benchmark: &'a PlannedBenchmark,
    planned: &'a PlannedTask,
) -> Controlled<'a> {
    let mut record = planned.record.clone();
    let (mut readable, mut left_out) = (Vec::new(), Vec::new());
    for (trial, source) in &planned.trials {
        match trials::read_patch(source) {
            // Every empty patch shares the control's runs.
            Ok(bytes) => {
                readable.push((trial.clone(), source, if patch::is_empty(&bytes) { Vec::new() } else { bytes }))
            }
            Err(error) => {
                left_out.push(exclude_trial(trial.clone(), &Exclusion::PatchMissing.because(format!("{error:#}"))))
            }
        }
    }

    let excluded = match prepare(auditor, benchmark, planned, &mut record, &mut readable) {
        Ok(Some(ground)) => {
            let ground = Arc::new(ground);
            let cases = readable.into_iter().map(|(record, source, patch)| Case {
                ground: Arc::clone(&ground),
                record,
                source,
                patch,
            });
            return Controlled { record, cases: cases.collect(), excluded: left_out };
        }
        Ok(None) => Exclusion::BrokenTask.because(format!("the reference of {} failed twice", record.id)),
        Err(error) => auditor.context.exclude(&record.id, &error),
    };
    left_out.extend(readable.into_iter().map(|(trial, ..)| exclude_trial(trial, &excluded)));
    Controlled { record: TaskRecord { excluded: Some(excluded), ..record }, cases: Vec::new(), excluded: left_out }
}

/// `None` when the task is broken.
fn prepare<'a>(
    auditor: &'a Auditor<'a>,
    benchmark: &'a PlannedBenchmark,
    planned: &'a PlannedTask,
    record: &mut TaskRecord,
    trials: &mut [Readable],
) -> Result<Option<Ground<'a>>> {
    let (store, task) = (auditor.context.store, &planned.task);
    record.prompt = Some(store.put_blob(&task.prompt)?);
    for (trial, _, patch) in trials.iter_mut() {
        trial.patch = Some(store.put_blob(patch)?);
    }
    let runner = (!auditor.settings.recorded)
        .then(|| TaskRunner::open(auditor.context, &benchmark.sandboxes, task))
        .transpose()?;
    let (mut reference_tests, mut empty_tests, mut repository) = (Vec::new(), Vec::new(), RepositoryView::default());
    let mut solution = task.reference.patch().map(<[u8]>::to_vec);
    if let Some(runner) = &runner {
        runner.control(record, auditor.settings.repeats)?;
        let Some(reference) = record.passing_reference() else { return Ok(None) };
        reference_tests = store.tests(reference)?;
        empty_tests = record.empty.first().map(|run| store.tests(run)).transpose()?.unwrap_or_default();
        if auditor.judge.panel().is_some() {
            repository = runner.view_for(trials.iter().map(|(.., patch)| patch.as_slice()))?;
        }
        if solution.is_none() {
            solution = Some(runner.solution()?.patch);
        }
    }
    let answers =
        Answers::new(&solution.unwrap_or_default(), hidden::test_code(task).iter().map(|(_, text)| text.as_str()));
    Ok(Some(Ground {
        auditor,
        benchmark: &benchmark.record.name,
        task,
        runner,
        reference_tests,
        empty_tests,
        repository,
        answers,
    }))
}
