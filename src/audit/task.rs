//! Audits one task: first its controls, then its trials and its reference, and last the faults that the judge found.

use std::collections::HashMap;

use anyhow::Result;

use super::plan::{PlannedBenchmark, PlannedTask};
use super::trial::{TaskContext, TrialCase, TrialInProgress};
use super::{Auditor, references};
use crate::input::{hidden, trials};
use crate::judge::TaskJudge;
use crate::judge::cheating::Answers;
use crate::model::{Candidate, Excluded, Exclusion, Grade, Submission, Task, TaskRecord, Trial, TrialRecord};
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
            trials.extend(self.audit_variant(
                benchmark,
                &task,
                &own_trials,
                &mut record,
                planned.judges_reference,
                queue,
            ));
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
        judges_reference: bool,
        queue: &mut Queue,
    ) -> Vec<TrialRecord> {
        let (mut cases, mut unreadable, mut notes) = (Vec::new(), Vec::new(), HashMap::new());
        for (trial, source) in trials {
            match benchmark.read_submission(source, task) {
                Ok((work, note)) => {
                    // The form of the patch may be all that made the recorded run fail.
                    let recorded = trial.recorded.filter(|grade| note.is_none() || *grade == Grade::Pass);
                    notes.insert(trial.id.clone(), note);
                    let trial = TrialRecord { recorded, standard: self.standard, ..trial.clone() };
                    let candidate = Candidate::trial(&trial.id, work);
                    cases.push(Case::new(candidate, TrialInProgress { trial, source: Some(source) }));
                }
                Err(why) => unreadable.push(trial.clone().exclude(why)),
            }
        }

        record.excluded = self.run_cases(benchmark, task, record, judges_reference, &mut cases, queue).err();
        let (references, cases): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.record.source.is_none());
        let finish = |Case { record: TrialInProgress { mut trial, .. }, excluded, .. }: TrialCase| {
            trial.runs.iter_mut().for_each(|run| run.quirks.extend(notes.get(&trial.id).cloned().flatten()));
            TrialRecord { excluded: excluded.or(record.excluded.clone()), ..trial }
        };
        let reference = references.into_iter().next().map(finish);
        let mut trials: Vec<_> = cases.into_iter().map(finish).chain(unreadable).collect();
        references::mark_shared_faults(&mut trials, reference.as_ref());
        record.judged_reference = reference.map(Box::new);
        trials
    }

    /// Runs the controls and then the cases, to which it may add the reference. An error excludes them all.
    fn run_cases(
        &self,
        benchmark: &PlannedBenchmark,
        task: &Task,
        record: &mut TaskRecord,
        judges_reference: bool,
        cases: &mut Vec<TrialCase>,
        queue: &mut Queue,
    ) -> Result<(), Excluded> {
        let exclude = |error| self.context.exclude(error);
        let runner = self.run_controls(benchmark, task, record, cases).map_err(exclude)?;
        if runner.is_some() && record.empty.is_empty() {
            return Err(Exclusion::BrokenTask.because(format!("the reference of {} failed twice", record.id)));
        }
        let name = &benchmark.record.name;
        self.note_task(name, record, cases);
        if judges_reference && self.judge.panel().is_some() {
            cases.extend(references::case(task, record, runner.is_some()));
        }
        let shared = self.task_context(benchmark, task, runner.as_ref(), record, cases).map_err(exclude)?;
        queue.run(cases, |case, stage| {
            Ok(shared.advance(case, stage).inspect(|next| self.note_trial(name, case, *next))?)
        });
        shared.test_faults(cases, queue);
        record.requirements = shared.judge.and_then(|judge| judge.requirements());
        Ok(())
    }

    /// Gives the task's runner, unless results are taken as recorded.
    fn run_controls<'t>(
        &'t self,
        benchmark: &PlannedBenchmark,
        task: &'t Task,
        record: &mut TaskRecord,
        cases: &mut [TrialCase],
    ) -> Result<Option<TaskRunner<'t>>> {
        let store = self.context.store;
        record.prompt = Some(store.put_blob(task.prompt())?);
        for case in cases.iter_mut() {
            case.record.trial.patch = Some(store.put_blob(case.candidate.submission.text())?);
        }
        if benchmark.is_recorded {
            return Ok(None);
        }
        let mut runner = TaskRunner::open(self.context, &benchmark.sandboxes, task)?;
        runner.run_controls(record, self.settings.repeats, self.settings.retry_broken)?;
        Ok(Some(runner))
    }

    /// Gathers what the task's cases share.
    fn task_context<'t>(
        &'t self,
        benchmark: &'t PlannedBenchmark,
        task: &'t Task,
        runner: Option<&'t TaskRunner<'t>>,
        record: &TaskRecord,
        cases: &[TrialCase],
    ) -> Result<TaskContext<'t>> {
        let empty_tests =
            record.empty.first().map(|run| self.context.store.tests(run)).transpose()?.unwrap_or_default();
        let submissions = cases.iter().map(|case| &case.candidate.submission);
        let judge = |panel| TaskJudge::new(panel, self.context, task, runner, submissions, record.requirements.clone());
        let judge = self.judge.panel().map(judge).transpose()?;
        let solution = match (task.reference().patch(), runner) {
            (None, Some(runner)) => runner.solution()?.patch,
            (patch, _) => patch.unwrap_or_default().to_vec(),
        };
        let answers = Answers::new(&solution, hidden::test_code(task).iter().map(|(_, text)| text.as_str()));
        Ok(TaskContext { auditor: self, benchmark: &benchmark.name, task, runner, judge, empty_tests, answers })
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
