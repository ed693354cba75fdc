//! Scoring a judge on cases with known answers, about half of which the verifier gets wrong.

pub mod cache;
mod cases;
mod staging;

use anyhow::Result;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::checks::Gate;
use crate::judge::{self, Case, Hindsight, Panel};
use crate::model::{CheckedTask, Judgement, Task};
use crate::runner::{RunContext, TaskRunner};
use crate::summary::{Outcome, ScoredCase};
use cases::Known;
pub use cases::Labelled;

pub struct Calibrator<'a> {
    pub gate: &'a Gate<'a>,
    pub panel: &'a Panel,
    pub context: &'a RunContext<'a>,
    /// Made for each task and cell.
    pub cases: usize,
    pub labelled: &'a [Labelled],
    pub judge_jobs: usize,
}

#[derive(Default)]
pub struct Answered {
    pub cases: Vec<ScoredCase>,
    /// Why tasks gave no cases.
    pub notes: Vec<String>,
    pub finished: bool,
}

impl Calibrator<'_> {
    pub fn run(&self) -> Result<Answered> {
        let checked = self.gate.run(self.context)?;
        let mut answered =
            Answered { finished: checked.iter().all(|task| !task.record.is_pending()), ..Answered::default() };
        let (sandboxes, judges) = (
            ThreadPoolBuilder::new().num_threads(self.context.slots.size),
            ThreadPoolBuilder::new().num_threads(self.judge_jobs),
        );

        let tasks: Vec<_> =
            checked.iter().zip(&self.gate.tasks).map(|(checked, (_, task))| (checked, task.as_ref())).collect();
        let prepared: Vec<_> = sandboxes
            .build()?
            .install(|| tasks.par_iter().with_max_len(1).map(|&(checked, task)| self.prepare(checked, task)).collect());
        let mut questions = Vec::new();
        for (checked, prepared) in checked.iter().zip(&prepared) {
            let id = &checked.record.id;
            match prepared {
                Ok(Some((runner, cases))) => questions.extend(cases.iter().map(|case| (runner, case))),
                Ok(None) => answered
                    .notes
                    .push(format!("{id} gave no cases, since its controls do not hold; `vaudit check` says why")),
                Err(error) => {
                    answered.notes.push(format!("{id} gave no cases: {}", self.context.exclude(id, error).detail));
                    answered.finished = false;
                }
            }
        }

        self.context.observer.expect(questions.len() as isize);
        answered.cases = judges
            .build()?
            .install(|| questions.par_iter().with_max_len(1).map(|(runner, case)| self.ask(runner, case)).collect());
        answered.finished &= answered.cases.iter().all(|case| !case.pending);
        Ok(answered)
    }

    fn prepare<'a>(
        &'a self,
        checked: &CheckedTask,
        task: Option<&'a Task>,
    ) -> Result<Option<(TaskRunner<'a>, Vec<Known>)>> {
        let Some((sandboxes, task)) = self.gate.sandboxes.as_ref().zip(task) else { return Ok(None) };
        if checked.record.passing_reference().is_none() {
            return Ok(None);
        }
        let runner = TaskRunner::open(self.context, sandboxes, task)?;
        let mut cases = cases::made(&runner, checked, self.cases)?;
        for labelled in self.labelled.iter().filter(|labelled| labelled.task == task.id) {
            cases.extend(cases::of_labelled(&runner, labelled, checked.record.harness)?);
        }
        Ok((!cases.is_empty()).then_some((runner, cases)))
    }

    fn ask(&self, runner: &TaskRunner, known: &Known) -> ScoredCase {
        let task = runner.task;
        let hindsight = Hindsight {
            tests: &known.tests,
            reference: &task.reference.files,
            passed: known.passed,
            results: &known.results,
            log: &known.log,
        };
        let repository = runner.view_for([known.patch.as_slice()].into_iter());
        let mut pending = false;
        let mut excuse = |error: &anyhow::Error| {
            pending |= !judge::is_no_answer(error);
            self.context.exclude(&task.id, error).detail
        };
        let [blind, informed] = [None, Some(hindsight)].map(|hindsight| {
            let repository = repository.as_ref().map_err(&mut excuse)?;
            let case = Case { prompt: &task.prompt, patch: &known.patch, repository, runner: Some(runner), hindsight };
            self.panel.decide(&case, self.context).map_err(|error| excuse(&error))
        });
        self.context.advance(1);
        let verdict = |answer: &Result<Judgement, String>| answer.as_ref().ok().map(|judgement| judgement.verdict);
        let reason = |answer: &Result<Judgement, String>| {
            answer.as_ref().map_or_else(Clone::clone, |judgement| judgement.reason.clone())
        };
        ScoredCase {
            task: task.id.clone(),
            description: known.description.clone(),
            cell: Outcome::of(Some(known.passed), Some(known.correct)),
            blind: verdict(&blind),
            informed: verdict(&informed),
            blind_reason: reason(&blind),
            informed_reason: reason(&informed),
            pending,
        }
    }
}
