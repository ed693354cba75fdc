//! Scores a judge on cases with known answers, about half of which the verifier gets wrong.

pub mod cache;
mod cases;
mod staging;

use anyhow::Result;

use crate::agent;
use crate::config::{CheckSettings, JudgeSettings};
use crate::gate::{Gate, GateTask};
use crate::judge::{Panel, Question, VerifierEvidence};
use crate::model::{Candidate, CheckedTask, Excluded, Exclusion, Grade};
use crate::runner::{Case, Queue, RunContext, Stage, TaskRunner};
use crate::summary::{self, CalibrationSummary, Outcome, ScoredCase};
pub use cases::read_labelled;

const NO_CONTROLS: &str = "its controls do not hold; `vaudit check` says why";

pub struct Calibrator<'a> {
    pub panel: &'a Panel,
    pub judge: &'a JudgeSettings,
    /// How many cases to make for each task and cell.
    pub cases: usize,
    /// Trials with known answers, each with its task's id.
    pub labelled: &'a [(String, Candidate)],
}

impl Calibrator<'_> {
    /// Adjusts a check's settings so that its experiments give the cases.
    pub fn adjust(&self, settings: CheckSettings) -> CheckSettings {
        use crate::checks::part::{CONTROLS, MUTANTS, REWRITES};
        let only = if self.cases == 0 { vec![CONTROLS.into()] } else { vec![REWRITES.into(), MUTANTS.into()] };
        // Only the mutants that a test kills are of use, so more are made than are needed.
        CheckSettings { only, mutants: self.cases * 4, mutates_only_code: true, repeats: 1, ..settings }
    }

    pub fn run(&self, gate: &Gate, tasks: &mut [GateTask], context: &RunContext) -> Result<CalibrationSummary> {
        let scored = gate.run(tasks, context, self.judge.jobs, |checked, runner, queue| {
            self.score_task(checked, runner, queue).map_err(|why| (checked.record.id.clone(), why))
        })?;
        let (mut cases, mut faults, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for task in scored {
            task.map_or_else(|fault| faults.push(fault), |scored| cases.extend(scored));
        }
        for GateTask { checked: CheckedTask { record, .. }, .. } in &*tasks {
            let (id, fault) = (&record.id, faults.iter().find(|(id, _)| *id == record.id).map(|(_, fault)| fault));
            match fault.or(record.excluded.as_ref().filter(|_| record.invalid.is_none())) {
                _ if cases.iter().any(|case| case.task == *id) => {}
                Some(fault) => notes.push(format!("{id} gave no cases: {}", fault.detail)),
                None => notes.push(format!("{id} gave no cases, since {NO_CONTROLS}")),
            }
        }
        let is_pending = tasks.iter().any(|task| task.checked.record.is_pending())
            || faults.iter().any(|(_, fault)| fault.cause == Exclusion::Pending);
        let finished = !is_pending && cases.iter().all(|case| !case.pending);
        anyhow::ensure!(!finished || !cases.is_empty(), "no case could be made: {}", notes.join("; "));
        let accuracy = summary::accuracy(self.judge.name(), self.panel.fingerprint(), self.panel.scripts(), &cases);
        let spending = agent::spending(context.store)?;
        Ok(CalibrationSummary { schema: 1, finished, accuracy, spending, notes, cases })
    }

    fn score_task(
        &self,
        checked: &CheckedTask,
        runner: &TaskRunner,
        queue: &mut Queue,
    ) -> Result<Vec<ScoredCase>, Excluded> {
        if checked.record.passing_reference().is_none() {
            return Ok(Vec::new());
        }
        let made =
            cases::from_experiments(runner, checked, self.cases).map_err(|error| runner.context.exclude(error))?;
        let made = made.into_iter().map(|known| Case::new(known.candidate, (Some(known.evidence), None)));
        let labelled = self.labelled.iter().filter(|(task, _)| *task == runner.task.id);
        let mut cases: Vec<_> = made.chain(labelled.map(|(_, trial)| Case::new(trial.clone(), (None, None)))).collect();
        queue.run(&mut cases, |Case { candidate, record: (evidence, score), .. }, stage| {
            match (stage, &evidence) {
                (Stage::Judge, Some(evidence)) => *score = Some(self.ask(runner, candidate, evidence)),
                (_, Some(_)) => {}
                (_, None) => *evidence = cases::run_labelled(runner, candidate, checked.record.harness)?,
            }
            Ok((evidence.is_some() && score.is_none()).then_some(Stage::Judge))
        });
        match cases.iter().flat_map(|case| &case.excluded).max_by_key(|fault| fault.cause == Exclusion::Pending) {
            Some(fault) => Err(fault.clone()),
            None => Ok(cases.into_iter().filter_map(|case| case.record.1).collect()),
        }
    }

    /// Puts one case to both stages of the judge.
    fn ask(&self, runner: &TaskRunner, candidate: &Candidate, evidence: &VerifierEvidence) -> ScoredCase {
        let (context, prompt, mut pending) = (runner.context, runner.task.prompt(), false);
        let [(blind, blind_reason), (informed, informed_reason)] = [None, Some(evidence)].map(|evidence| {
            let answer = runner.view_for([&candidate.submission].into_iter()).and_then(|repository| {
                let bare = Question::bare(&prompt, &candidate.submission);
                let question = Question { repository: &repository, runner: Some(runner), evidence, ..bare };
                self.panel.decide(&question, context)
            });
            let answer = answer.map_err(|error| context.exclude(error));
            pending |= answer.as_ref().is_err_and(|why| why.cause == Exclusion::Pending);
            answer.map_or_else(|why| (None, why.detail), |it| (Some(it.verdict), it.reason))
        });
        let (task, description) = (runner.task.id.clone(), candidate.description.clone());
        let cell = Outcome::of(Some(evidence.passed), Some(candidate.expected == Some(Grade::Pass)));
        ScoredCase { task, description, cell, blind, informed, blind_reason, informed_reason, pending }
    }
}
