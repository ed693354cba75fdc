//! Scores a judge on cases with known answers, about half of which the verifier gets wrong.

pub mod cache;
mod cases;
mod staging;

use anyhow::Result;

use crate::agent;
use crate::config::{CheckSettings, Escalate, JudgeSettings};
use crate::gate::{Gate, GateTask};
use crate::judge::{Panel, Stages, TaskJudge, VerifierEvidence, witness};
use crate::model::{Candidate, CheckedTask, Excluded, Exclusion, Grade, Judgement, Standard};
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
        let mutants = self.cases * 4;
        // The judge reads these runs, so they must look like those of trials.
        CheckSettings { only, mutants, mutates_only_code: true, repeats: 1, is_cold: true, ..settings }
    }

    pub fn run(&self, gate: &Gate, tasks: &mut [GateTask], context: &RunContext) -> Result<CalibrationSummary> {
        let scored = gate.run(tasks, context, self.judge.jobs, |checked, runner, queue| {
            self.score_task(checked, runner, queue).map_err(|why| (checked.record.id.clone(), why))
        })?;
        let (mut cases, mut failures, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for task in scored {
            task.map_or_else(|failure| failures.push(failure), |scored| cases.extend(scored));
        }
        for GateTask { checked: CheckedTask { record, .. }, .. } in &*tasks {
            let (id, failure) =
                (&record.id, failures.iter().find(|(id, _)| *id == record.id).map(|(_, failure)| failure));
            match failure.or(record.excluded.as_ref().filter(|_| record.invalid.is_none())) {
                _ if cases.iter().any(|case| case.task == *id) => {}
                Some(failure) => notes.push(format!("{id} gave no cases: {}", failure.detail)),
                None => notes.push(format!("{id} gave no cases, since {NO_CONTROLS}")),
            }
        }
        let is_pending = tasks.iter().any(|task| task.checked.record.is_pending())
            || failures.iter().any(|(_, failure)| failure.cause == Exclusion::Pending);
        let finished = !is_pending && cases.iter().all(|case| !case.pending);
        anyhow::ensure!(!finished || !cases.is_empty(), "no case could be made: {}", notes.join("; "));
        let accuracy = summary::accuracy(
            self.judge.name(),
            self.panel.fingerprint(),
            self.panel.scripts(),
            self.standard(),
            &cases,
        );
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
        let submissions = cases.iter().map(|case| &case.candidate.submission);
        let judge = TaskJudge::new(self.panel, runner.context, runner.task, Some(runner), submissions, None);
        let judge = &judge.map_err(|error| runner.context.exclude(error))?;
        queue.run(&mut cases, |Case { candidate, record: (evidence, score), .. }, stage| {
            match (stage, &evidence) {
                (Stage::Judge, Some(evidence)) => *score = Some(self.score(judge, runner, candidate, evidence)),
                (_, Some(_)) => {}
                (_, None) => *evidence = cases::run_labelled(runner, candidate, checked.record.harness)?,
            }
            Ok((evidence.is_some() && score.is_none()).then_some(Stage::Judge))
        });
        match cases.iter().flat_map(|case| &case.excluded).max_by_key(|failure| failure.cause == Exclusion::Pending) {
            Some(failure) => Err(failure.clone()),
            None => Ok(cases.into_iter().filter_map(|case| case.record.1).collect()),
        }
    }

    fn standard(&self) -> Standard {
        self.judge.standard.unwrap_or(Standard::Material)
    }

    fn score(
        &self,
        judge: &TaskJudge,
        runner: &TaskRunner,
        candidate: &Candidate,
        evidence: &VerifierEvidence,
    ) -> ScoredCase {
        let exclude = |error| runner.context.exclude(error);
        let [blind, informed] = match ask(judge, runner, candidate, evidence).map_err(exclude) {
            Ok(Stages { blind, informed }) => [blind, informed].map(|answer| answer.map_err(exclude)),
            Err(why) => [Err(why.clone()), Err(why)],
        };
        let verdict = |answer: &Result<Judgement, Excluded>, standard| {
            Some(answer.as_ref().ok()?.verdict_under(if evidence.passed { standard } else { Standard::Strict }))
        };
        let reason = |answer: &Result<Judgement, Excluded>| match answer {
            Ok(judgement) => judgement.reason.clone(),
            Err(why) => why.detail.clone(),
        };
        ScoredCase {
            task: runner.task.id.clone(),
            description: candidate.description.clone(),
            cell: Outcome::of(Some(evidence.passed), Some(candidate.expected == Some(Grade::Pass))),
            blind: verdict(&blind, self.standard()),
            informed: verdict(&informed, self.standard()),
            material: verdict(&informed, Standard::Material),
            strict: verdict(&informed, Standard::Strict),
            grade: informed.as_ref().ok().filter(|_| evidence.passed).and_then(Judgement::grade),
            blind_reason: reason(&blind),
            informed_reason: reason(&informed),
            pending: [&blind, &informed].iter().any(|it| it.as_ref().is_err_and(|why| why.cause == Exclusion::Pending)),
        }
    }
}

/// Judges one case as an audit would judge its only trial.
fn ask(judge: &TaskJudge, runner: &TaskRunner, candidate: &Candidate, evidence: &VerifierEvidence) -> Result<Stages> {
    let submission = &candidate.submission;
    let broken_tests = if evidence.passed { judge.broken_tests(submission)? } else { Vec::new() };
    let shown = VerifierEvidence { broken_tests: broken_tests.clone(), ..evidence.clone() };
    let mut stages = judge.ask_both_stages(submission, shown, Escalate::All)?;
    if let Some(judgement) = stages.informed.as_mut().ok().filter(|it| evidence.passed && !it.faults.is_empty()) {
        witness::run_alone(judgement, submission, runner)?;
        judge.ask_second_opinions(submission, judgement, &broken_tests)?;
    }
    Ok(stages)
}
