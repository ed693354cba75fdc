//! What comes before a task's trials: its sandbox, the reference and the empty patch.

use std::sync::Arc;

use anyhow::Result;

use super::Auditor;
use super::case::{Case, Ground};
use super::plan::{PlannedBenchmark, PlannedTask, excluded};
use crate::judge::cheating::Answers;
use crate::lab::Station;
use crate::model::{Exclusion, RepositoryView, TaskRecord, Trial, TrialRecord};
use crate::patch;
use crate::source::hidden;
use crate::source::trials;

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
                left_out.push(excluded(trial.clone(), &Exclusion::PatchMissing.because(format!("{error:#}"))))
            }
        }
    }

    let gap = match prepare(auditor, benchmark, planned, &mut record, &mut readable) {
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
        Err(error) => auditor.lab.exclude(&record.id, &error),
    };
    left_out.extend(readable.into_iter().map(|(trial, ..)| excluded(trial, &gap)));
    Controlled { record: TaskRecord { gap: Some(gap), ..record }, cases: Vec::new(), excluded: left_out }
}

/// `None` when the task is broken.
fn prepare<'a>(
    auditor: &'a Auditor<'a>,
    benchmark: &'a PlannedBenchmark,
    planned: &'a PlannedTask,
    record: &mut TaskRecord,
    trials: &mut [Readable],
) -> Result<Option<Ground<'a>>> {
    let (store, task) = (auditor.lab.store, &planned.task);
    record.prompt = Some(store.put_blob(&task.prompt)?);
    for (trial, _, patch) in trials.iter_mut() {
        trial.patch = Some(store.put_blob(patch)?);
    }
    let station =
        (!auditor.settings.recorded).then(|| Station::open(auditor.lab, &benchmark.site, task)).transpose()?;
    let (mut reference_tests, mut empty_tests, mut repository) = (Vec::new(), Vec::new(), RepositoryView::default());
    let mut solution = task.reference.patch().map(<[u8]>::to_vec);
    if let Some(station) = &station {
        station.control(record, auditor.settings.repeats)?;
        let Some(reference) = record.passing_reference() else { return Ok(None) };
        reference_tests = store.tests(reference)?;
        empty_tests = record.empty.first().map(|run| store.tests(run)).transpose()?.unwrap_or_default();
        if auditor.judge.panel().is_some() {
            repository = station.view_for(trials.iter().map(|(.., patch)| patch.as_slice()))?;
        }
        if solution.is_none() {
            solution = Some(station.solution()?.patch);
        }
    }
    let answers =
        Answers::new(&solution.unwrap_or_default(), hidden::test_code(task).iter().map(|(_, text)| text.as_str()));
    Ok(Some(Ground {
        auditor,
        benchmark: &benchmark.record.name,
        task,
        station,
        reference_tests,
        empty_tests,
        repository,
        answers,
    }))
}
