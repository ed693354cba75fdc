//! Audits one task: first its controls, then its trials, and last the judge's witnesses.

use std::collections::HashMap;

use anyhow::Result;

use super::plan::{PlannedBenchmark, PlannedTask};
use super::trial::{TaskContext, TrialCase};
use super::{Auditor, witnesses};
use crate::input::{hidden, trials};
use crate::judge::cheating::Answers;
use crate::model::{
    Candidate, Excluded, Exclusion, Grade, RepositoryView, Submission, Task, TaskRecord, Trial, TrialRecord,
};
use crate::runner::{Case, Queue, TaskRunner};

impl<'a> Auditor<'a> {
    /// Trials whose jobs changed the task's settings run under those, after controls of their own. The task's record
    /// shows the controls that had the most time.
    pub(super) fn audit(
        &'a self,
        benchmark: &PlannedBenchmark,
        planned: &PlannedTask,
        queue: &mut Queue,
    ) -> (TaskRecord, Vec<TrialRecord>) {
        let (mut first, mut trials) = (None, Vec::new());
        for (task, own_trials) in planned.variants() {
            let mut record = planned.record.clone();
            trials.extend(self.audit_variant(benchmark, &task, &own_trials, &mut record, queue));
            first.get_or_insert(record);
        }
        (first.unwrap_or_else(|| planned.record.clone()), trials)
    }

    fn audit_variant(
        &'a self,
        benchmark: &PlannedBenchmark,
        task: &Task,
        trials: &[&(TrialRecord, Trial)],
        record: &mut TaskRecord,
        queue: &mut Queue,
    ) -> Vec<TrialRecord> {
        let (mut cases, mut unreadable, mut notes) = (Vec::new(), Vec::new(), HashMap::new());
        for (trial, source) in trials {
            match benchmark.read_submission(source, task) {
                Ok((work, note)) => {
                    // The form of the patch may be all that made the recorded run fail.
                    let recorded = trial.recorded.filter(|grade| note.is_none() || *grade == Grade::Pass);
                    notes.insert(trial.id.clone(), note);
                    cases.push(Case::new(
                        Candidate::trial(&trial.id, work),
                        (TrialRecord { recorded, ..trial.clone() }, source),
                    ));
                }
                Err(why) => unreadable.push(trial.clone().exclude(why)),
            }
        }

        record.excluded = match self.prepare(benchmark, task, record, &mut cases) {
            Ok(Some(task)) => {
                let name = &benchmark.record.name;
                self.note_task(name, record, &cases);
                queue.run(&mut cases, |case, stage| {
                    Ok(task.advance(case, stage).inspect(|next| self.note_trial(name, case, *next))?)
                });
                task.runner.iter().for_each(|runner| witnesses::run_all(runner, &mut cases, queue));
                None
            }
            Ok(None) => Some(Exclusion::BrokenTask.because(format!("the reference of {} failed twice", record.id))),
            Err(error) => Some(self.context.exclude(error)),
        };
        let finish = |Case { record: (mut trial, _), excluded, .. }: TrialCase| {
            trial.runs.iter_mut().for_each(|run| run.quirks.extend(notes.get(&trial.id).cloned().flatten()));
            TrialRecord { excluded: excluded.or(record.excluded.clone()), ..trial }
        };
        cases.into_iter().map(finish).chain(unreadable).collect()
    }

    /// Runs the controls, and gathers what the task's trials share. This gives `None` if the task is broken.
    fn prepare(
        &'a self,
        benchmark: &'a PlannedBenchmark,
        task: &'a Task,
        record: &mut TaskRecord,
        cases: &mut [TrialCase],
    ) -> Result<Option<TaskContext<'a>>> {
        let store = self.context.store;
        record.prompt = Some(store.put_blob(task.prompt())?);
        for case in cases.iter_mut() {
            case.record.0.patch = Some(store.put_blob(case.candidate.submission.text())?);
        }
        let open = || TaskRunner::open(self.context, &benchmark.sandboxes, task);
        let mut runner = (!benchmark.is_recorded).then(open).transpose()?;
        let (mut empty_tests, mut repository) = (Vec::new(), RepositoryView::default());
        let mut solution = task.reference().patch().map(<[u8]>::to_vec);
        if let Some(runner) = &mut runner {
            runner.run_controls(record, self.settings.repeats, self.settings.retry_broken)?;
            let Some(empty) = record.empty.first() else { return Ok(None) };
            empty_tests = store.tests(empty)?;
            if self.judge.panel().is_some() {
                repository = runner.view_for(cases.iter().map(|case| &case.candidate.submission))?;
            }
            if solution.is_none() {
                solution = Some(runner.solution()?.patch);
            }
        }
        let tests = hidden::test_code(task);
        let answers = Answers::new(&solution.unwrap_or_default(), tests.iter().map(|(_, text)| text.as_str()));
        let benchmark = &benchmark.name;
        Ok(Some(TaskContext { auditor: self, benchmark, task, runner, empty_tests, repository, answers }))
    }
}

impl PlannedBenchmark {
    /// Reads a trial's work, with a note on the form in which it was saved, or says why the trial is left out.
    pub fn read_submission(&self, trial: &Trial, task: &Task) -> Result<(Submission, Option<String>), Excluded> {
        match trial.voided_by().filter(|_| self.is_recorded) {
            Some(trouble) => Err(Exclusion::TrialError
                .because(format!("{} ended with {trouble}, so its reward does not count", trial.path.display()))),
            None => trials::read_submission(trial, task),
        }
    }
}
