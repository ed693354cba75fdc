//! Runs a draft of a task, as it would be written, in its real sandbox.

use std::path::Path;

use itertools::Itertools;

use super::draft::Draft;
use super::known::Known;
use crate::checks::BUILT_IN;
use crate::config::CheckSettings;
use crate::gate::Gate;
use crate::input::tasks;
use crate::model::{CheckedTask, Excluded, Exclusion, Grade, Harness, Overrides, Run, TaskRecord, TestStatus};
use crate::runner::{Case, Queue, RunContext, SandboxSet, TaskRunner};

/// What the drafts of one task share.
#[derive(Clone, Copy)]
pub struct DraftRunner<'a> {
    pub context: &'a RunContext<'a>,
    pub sandboxes: &'a SandboxSet,
    pub settings: &'a CheckSettings,
    pub harness: Harness,
}

/// A draft whose controls have run.
pub struct Verifier<'a> {
    pub runner: TaskRunner<'a>,
    pub controls: TaskRecord,
    shared: DraftRunner<'a>,
    path: &'a Path,
}

impl DraftRunner<'_> {
    /// Writes the draft to a temporary folder, runs each control so many times, and calls `work`.
    pub fn open<T>(
        &self,
        draft: &Draft,
        repeats: usize,
        work: impl FnOnce(&Verifier) -> Result<T, Excluded>,
    ) -> Result<T, Excluded> {
        let Self { context, sandboxes, settings, harness } = *self;
        let exclude = |error: anyhow::Error| context.exclude(error);
        let folder = tempfile::tempdir().map_err(|error| exclude(error.into()))?;
        let path = &draft.save_in(folder.path()).map_err(exclude)?;
        let broken = |error: anyhow::Error| Exclusion::BrokenTask.because(format!("{error:#}"));
        let entries = tasks::find(path, &settings.rows).map_err(broken)?;
        let task = entries[0].load(&settings.sandbox.variables).map_err(|problem| problem.excluded())?;
        let task = task.with(&Overrides {
            harness,
            multiplier: settings.sandbox.verifier_timeout_multiplier,
            ..Overrides::default()
        });
        let mut controls = TaskRecord { harness, ..entries[0].record() };
        let mut runner = TaskRunner::open(context, sandboxes, &task).map_err(exclude)?;
        runner.run_controls_quietly(&mut controls, repeats, false).map_err(exclude)?;
        work(&Verifier { runner, controls, shared: *self, path })
    }
}

impl Verifier<'_> {
    /// Says how the controls fail to hold, if they do.
    pub fn fault_of_controls(&self) -> Result<Option<String>, Excluded> {
        let TaskRecord { reference, empty, harness, .. } = &self.controls;
        if let Some(run) = reference.iter().find(|run| run.passed(*harness) != Some(true)) {
            return Ok(Some(format!("the reference fails. {}", self.why_failed(run)?)));
        }
        let odd = empty.iter().find(|run| run.passed(*harness) != Some(false));
        Ok(odd.map(|run| format!("the empty patch does not fail ({})", run.ending)))
    }

    /// Runs each submission so many times. One whose right result is unknown runs once.
    pub fn run(&self, all: &[&Known], repeats: usize, queue: &mut Queue) -> Result<Vec<Vec<Run>>, Excluded> {
        let mut cases =
            all.iter().map(|known| Case::new(known.candidate.clone(), (known.harness, Vec::new()))).collect_vec();
        queue.run(&mut cases, |Case { candidate, record: (harness, runs), .. }, _| {
            let wanted = if candidate.expected.is_some() { repeats } else { 1 };
            Ok(self.runner.run_while(candidate, *harness, runs, |runs| runs.len() < wanted).map(|()| None)?)
        });
        cases.into_iter().map(|case| case.excluded.map_or(Ok(case.record.1), Err)).collect()
    }

    /// Says how these runs misgrade the submission, if they do.
    pub fn misgrading(&self, known: &Known, runs: &[Run]) -> Result<Option<String>, Excluded> {
        let id = &known.candidate.id;
        let Some(run) = runs.iter().find(|run| !known.is_graded_rightly_in(run)) else { return Ok(None) };
        Ok(match known.candidate.expected {
            None => None,
            Some(Grade::Pass) => Some(format!("{id} is right, and fails. {}", self.why_failed(run)?)),
            Some(_) if known.passes_in(run) => Some(format!("{id} is wrong, and passes")),
            Some(_) => Some(format!("{id} gets no grade, because {}", run.ending)),
        })
    }

    /// Says which of the ids that once moved for this submission are still required and missing, if any are.
    pub fn missing_ids(&self, known: &Known, runs: &[Run]) -> Result<Option<String>, Excluded> {
        let mut tests =
            self.shared.context.store.tests(&runs[0]).map_err(|error| self.shared.context.exclude(error))?;
        tests.retain(|test| test.status == TestStatus::Missing && known.missing_ids.contains(&test.name));
        Ok(tests.first().map(|test| format!("the report for {} lacks {}", known.candidate.id, test.name)))
    }

    /// Runs these parts of the gate on the draft.
    pub fn check(&self, parts: &[&str]) -> Result<CheckedTask, Excluded> {
        let DraftRunner { context, settings, harness, .. } = self.shared;
        let settings = CheckSettings {
            only: parts.iter().map(ToString::to_string).collect(),
            rows: settings.rows.clone(),
            sandbox: settings.sandbox.clone(),
            mutants: settings.mutants,
            seed: settings.seed,
            repeats: 1,
            // A proof rests on cold runs, and shares these.
            is_cold: true,
            harness,
            ..CheckSettings::new(vec![self.path.into()])
        };
        let (gate, mut tasks) =
            Gate::open(&settings, BUILT_IN.into(), context.cancel).map_err(|it| context.exclude(it))?;
        gate.run(&mut tasks, context, 1, |_, _, _| ()).map_err(|error| context.exclude(error))?;
        let checked = tasks.remove(0).checked;
        checked.record.excluded.clone().map_or(Ok(checked), Err)
    }

    /// Gives the experiments of these parts of the gate, as known submissions.
    pub fn experiments(&self, parts: &[&str]) -> Result<Vec<Known>, Excluded> {
        let context = self.shared.context;
        Known::of_experiments(&self.check(parts)?, context.store).map_err(|error| context.exclude(error))
    }

    fn why_failed(&self, run: &Run) -> Result<String, Excluded> {
        self.runner.why_failed(run).map_err(|error| self.shared.context.exclude(error))
    }
}
