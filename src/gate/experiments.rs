//! Does the gate's work in sandboxes: it runs each task's controls, and then the experiments that the checks propose.

use super::shortcuts::Shortcuts;
use super::{Gate, GateTask};
use crate::checks::{Check, Experiment, Inspection, Needs, controls, part};
use crate::error::Result;
use crate::model::{Candidate, CheckedTask, ExperimentRecord, TaskRecord};
use crate::runner::{Case, Queue, RunContext, Scheduler, Steps, TaskRunner, TaskWork};
use crate::util::patch;

/// An experiment's case holds the check that proposed it, and the record that is being filled in.
type ExperimentCase<'a> = Case<(&'a dyn Check, ExperimentRecord)>;

impl<'a> Gate<'a> {
    /// Checks each task that can run, and calls `then` while the task's sandbox is still open. If the work is
    /// cancelled, this still gathers the stored results and marks the rest as pending.
    pub fn run<T: Send>(
        &self,
        tasks: &mut [GateTask],
        context: &RunContext,
        judge_jobs: usize,
        then: impl Fn(&CheckedTask, &TaskRunner, &mut Queue) -> T + Sync,
    ) -> Result<Vec<T>> {
        if !self.needs(Needs::Sandbox) && self.panel.is_none() {
            return Ok(Vec::new());
        }
        let inspections = tasks.iter_mut().filter_map(|task| self.inspect(task));
        let (sandboxes, steps) = (self.needs(Needs::Sandbox).then_some(&self.sandboxes), self.guess_steps());
        let inspections = inspections.map(|input| TaskWork { task: input.task, sandboxes, steps, input }).collect();
        let results = Scheduler::new(context, judge_jobs)?.each_task(inspections, |mut inspection, queue| {
            let runner = if self.needs(Needs::Sandbox) {
                let runner = self.check_task(&mut inspection, context, queue);
                runner.map_err(|error| inspection.checked.record.exclude(context.exclude(error))).ok()
            } else {
                self.open_if_at_hand(inspection.task, context)
            };
            self.ask_judge(&mut inspection, runner.as_ref(), context, queue);
            Some(then(inspection.checked, &runner?, queue))
        });
        Ok(results.into_iter().flatten().collect())
    }

    fn check_task<'t>(
        &self,
        inspection: &mut Inspection<'t>,
        context: &'t RunContext,
        queue: &mut Queue,
    ) -> Result<TaskRunner<'t>> {
        let mut runner = TaskRunner::open(context, &self.sandboxes, inspection.task)?;
        if self.needs(Needs::Controls) {
            self.run_controls(&mut runner, &mut inspection.checked.record)?;
        }
        if inspection.reference.is_none() && self.checks.iter().any(|check| check.part() == part::NAMES) {
            let patch = runner.reference_patch()?;
            if !patch::is_empty(&patch) {
                inspection.set_reference(&patch);
                inspection.part = part::NAMES;
                self.checks.iter().for_each(|check| check.read(inspection));
            }
        }

        let mut cases = Vec::new();
        for &check in self.checks.iter().filter(|check| check.needs() > Needs::Files && check.part() != part::CONTROLS)
        {
            if check.needs() == Needs::Controls && !controls::hold(&inspection.checked.record) {
                inspection.skip("No experiment was run: the controls must hold first");
                continue;
            }
            inspection.part = check.part();
            // One check that cannot be done must not keep the others from running.
            match check.propose(inspection, &runner) {
                Ok(candidates) => cases.extend(candidates.into_iter().map(|candidate| pending(check, candidate))),
                Err(error) => inspection.checked.record.exclude(context.exclude(error)),
            }
        }
        let controls = &inspection.checked.record;
        let candidates = Vec::from_iter(cases.iter().map(|case| &case.candidate));
        let shortcuts = (!self.settings.is_cold)
            .then(|| Shortcuts::prepare(&runner, controls.harness, &self.shared_flaws, &candidates));
        queue.run(&mut cases, |Case { candidate, record: (check, record), .. }, _| {
            let quick_run = shortcuts.as_ref().map_or(Ok(None), |shortcuts| shortcuts.run(candidate))?;
            check.assess(&mut Experiment::conduct(candidate, quick_run, &runner, controls, record)?).map(|()| None)
        });
        for Case { candidate, record: (_, mut experiment), excluded } in cases {
            if let Some(finding) = experiment.finding.as_mut().filter(|_| experiment.part == part::MUTANTS) {
                finding.location = inspection.locate_change(&experiment.diff);
            }
            self.shared_flaws.note(&experiment);
            inspection.misgraded.extend(experiment.finding.is_some().then_some(candidate));
            inspection.checked.add(experiment, excluded);
        }
        Ok(runner)
    }

    /// Runs the controls and, where experiments will profit, tests whether they hold from a warm start too.
    fn run_controls(&self, runner: &mut TaskRunner, record: &mut TaskRecord) -> anyhow::Result<()> {
        if !self.settings.is_cold && part::START_WARM.iter().any(|part| self.includes(part)) {
            runner.allow_warm_start();
        }
        runner.run_controls(record, self.settings.repeats, self.settings.retry_broken)?;
        if controls::hold(record) {
            runner.test_warm_start(record);
        }
        Ok(())
    }

    /// Guesses how many sandboxes one task takes.
    pub(super) fn guess_steps(&self) -> Steps {
        let experiments = self.checks.iter().map(|check| match (check.part(), check.needs()) {
            (part::SOLUTIONS, _) => 0,
            (part::MUTANTS, _) => self.settings.mutants.min(1000),
            (name, Needs::Controls) if name != part::CONTROLS => 4,
            _ => 0,
        });
        Steps { preparation: 4 + self.guess_controls(), candidates: experiments.sum() }
    }

    pub(super) fn guess_controls(&self) -> usize {
        if self.needs(Needs::Controls) { 2 * self.settings.repeats.min(1000) } else { 0 }
    }
}

fn pending(check: &dyn Check, candidate: Candidate) -> ExperimentCase<'_> {
    let record = ExperimentRecord::pending(check.part(), &candidate);
    Case::new(candidate, (check, record))
}
