//! Audits one task: first its controls, then its trials, and last the judge's witnesses.

use anyhow::Result;

use super::plan::{PlannedBenchmark, PlannedTask};
use super::trial::{TaskContext, TrialCase};
use super::{Auditor, witnesses};
use crate::input::{hidden, trials};
use crate::judge::cheating::Answers;
use crate::model::{Candidate, Excluded, Exclusion, RepositoryView, Submission, TaskRecord, Trial, TrialRecord};
use crate::runner::{Case, Queue, TaskRunner};
use crate::util::patch;

impl<'a> Auditor<'a> {
    pub(super) fn audit(
        &'a self,
        benchmark: &PlannedBenchmark,
        planned: &PlannedTask,
        queue: &mut Queue,
    ) -> (TaskRecord, Vec<TrialRecord>) {
        let (mut record, mut cases, mut unreadable) = (planned.record.clone(), Vec::new(), Vec::new());
        for (trial, source) in &planned.trials {
            match read_submission(source) {
                Ok(work) => cases.push(Case::new(Candidate::trial(&trial.id, work), (trial.clone(), source))),
                Err(why) => unreadable.push(trial.clone().exclude(why)),
            }
        }

        record.excluded = match self.prepare(benchmark, planned, &mut record, &mut cases) {
            Ok(Some(task)) => {
                self.note_task(task.benchmark, &record, &cases);
                queue.run(&mut cases, |case, stage| {
                    Ok(task.advance(case, stage).inspect(|next| self.note_trial(task.benchmark, case, *next))?)
                });
                task.runner.iter().for_each(|runner| witnesses::run_all(runner, &mut cases, queue));
                None
            }
            Ok(None) => Some(Exclusion::BrokenTask.because(format!("the reference of {} failed twice", record.id))),
            Err(error) => Some(self.context.exclude(error)),
        };
        let finish =
            |case: TrialCase| TrialRecord { excluded: case.excluded.or(record.excluded.clone()), ..case.record.0 };
        let trials = cases.into_iter().map(finish).chain(unreadable).collect();
        (record, trials)
    }

    /// Runs the controls, and gathers what the task's trials share. This gives `None` if the task is broken.
    fn prepare(
        &'a self,
        benchmark: &'a PlannedBenchmark,
        PlannedTask { task, .. }: &'a PlannedTask,
        record: &mut TaskRecord,
        cases: &mut [TrialCase],
    ) -> Result<Option<TaskContext<'a>>> {
        let store = self.context.store;
        record.prompt = Some(store.put_blob(task.prompt())?);
        for case in cases.iter_mut() {
            case.record.0.patch = Some(store.put_blob(case.candidate.submission.text())?);
        }
        let open = || TaskRunner::open(self.context, &benchmark.sandboxes, task);
        let mut runner = (!self.settings.recorded).then(open).transpose()?;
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
        let benchmark = &benchmark.record.name;
        Ok(Some(TaskContext { auditor: self, benchmark, task, runner, empty_tests, repository, answers }))
    }
}

pub fn read_submission(trial: &Trial) -> Result<Submission, Excluded> {
    let bytes = trials::read_patch(trial).map_err(|error| Exclusion::PatchMissing.because(format!("{error:#}")))?;
    // Every empty patch shares the runs of the control.
    Ok(if patch::is_empty(&bytes) { Submission::NOTHING } else { Submission::Patch(bytes) })
}
