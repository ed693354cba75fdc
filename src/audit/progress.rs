//! Notes in the store how far an audit has come, for `vaudit show`.

use super::trial::TrialCase;
use super::{Auditor, Plan};
use crate::model::{TaskRecord, TrialRecord};
use crate::runner::Stage;
use crate::store::Moment;

impl Auditor<'_> {
    pub(super) fn note_plan(&self, plan: &Plan) {
        let store = self.context.store;
        for benchmark in &plan.benchmarks {
            let (name, tasks) = (&benchmark.record.name, &benchmark.tasks);
            self.note_finished(name, &benchmark.record.tasks, &benchmark.record.trials);
            store.note_tasks(name, tasks.iter().map(|task| &task.record), Moment::Planned);
            let trials = tasks.iter().flat_map(|task| &task.trials).map(|(trial, _)| trial.clone());
            store.note_pending(name, trials, Moment::Planned);
        }
    }

    /// Notes a task whose trials have yet to run.
    pub(super) fn note_task(&self, benchmark: &str, task: &TaskRecord, cases: &[TrialCase]) {
        self.context.store.note_tasks(benchmark, [task], Moment::Reached);
        self.context.store.note_pending(benchmark, cases.iter().map(|case| case.record.trial.clone()), Moment::Reached);
    }

    /// Notes a trial after one of its stages. The reference is noted only with its finished task.
    pub(super) fn note_trial(&self, benchmark: &str, case: &TrialCase, next: Option<Stage>) {
        if case.record.source.is_none() {
            return;
        }
        let trial = TrialRecord { excluded: case.excluded.clone(), ..case.record.trial.clone() };
        match next {
            Some(_) => self.context.store.note_pending(benchmark, [trial], Moment::Reached),
            None => self.context.store.note_trials(benchmark, [&trial], Moment::Reached),
        }
    }

    pub(super) fn note_finished(&self, benchmark: &str, tasks: &[TaskRecord], trials: &[TrialRecord]) {
        self.context.store.note_tasks(benchmark, tasks, Moment::Reached);
        self.context.store.note_trials(benchmark, trials, Moment::Reached);
    }
}
