//! What comes before a task's trials: its sandbox, the reference and the empty patch.

use std::sync::Arc;

use anyhow::Result;

use super::Auditor;
use super::case::{Case, Ground};
use super::plan::{PlannedBenchmark, PlannedTask, excluded};
use crate::judge::Judge;
use crate::lab::Station;
use crate::model::{Exclusion, RepositoryView, TaskRecord, TrialRecord};
use crate::patch;
use crate::source::trials;

pub struct Controlled<'a> {
    pub record: TaskRecord,
    /// The trials to go on with.
    pub cases: Vec<Case<'a>>,
    pub excluded: Vec<TrialRecord>,
}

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
            Ok(bytes) => readable.push((trial.clone(), if patch::is_empty(&bytes) { Vec::new() } else { bytes })),
            Err(error) => {
                left_out.push(excluded(trial.clone(), &Exclusion::PatchMissing.because(format!("{error:#}"))))
            }
        }
    }

    let gap = match prepare(auditor, benchmark, planned, &mut record, &mut readable) {
        Ok(Some(ground)) => {
            let ground = Arc::new(ground);
            let cases = readable
                .into_iter()
                .map(|(record, patch)| Case { ground: Arc::clone(&ground), record, patch })
                .collect();
            return Controlled { record, cases, excluded: left_out };
        }
        Ok(None) => Exclusion::BrokenTask.because(format!("the reference of {} failed twice", record.id)),
        Err(error) => auditor.lab.exclude(&record.id, &error),
    };
    left_out.extend(readable.into_iter().map(|(trial, _)| excluded(trial, &gap)));
    Controlled { record: TaskRecord { gap: Some(gap), ..record }, cases: Vec::new(), excluded: left_out }
}

/// `None` when the task is broken.
fn prepare<'a>(
    auditor: &'a Auditor<'a>,
    benchmark: &'a PlannedBenchmark,
    planned: &'a PlannedTask,
    record: &mut TaskRecord,
    trials: &mut [(TrialRecord, Vec<u8>)],
) -> Result<Option<Ground<'a>>> {
    let store = auditor.lab.store;
    record.prompt = Some(store.put_blob(&planned.task.prompt)?);
    for (trial, patch) in trials.iter_mut() {
        trial.patch = Some(store.put_blob(patch)?);
    }
    let station = Station::open(auditor.lab, &benchmark.site, &planned.task)?;
    station.control(record, auditor.settings.repeats)?;
    let Some(reference) = record.passing_reference() else { return Ok(None) };
    let reference_tests = store.tests(reference)?;
    let repository = match auditor.judge {
        Judge::Labels(_) => RepositoryView::default(),
        Judge::Model(_) => {
            let mut paths: Vec<_> = trials.iter().flat_map(|(_, patch)| patch::changed_files(patch)).collect();
            paths.sort();
            paths.dedup();
            station.view(&paths)?
        }
    };
    Ok(Some(Ground { auditor, benchmark: &benchmark.record.name, station, reference_tests, repository }))
}
