//! Does the gate's work in sandboxes: it runs each task's controls, and then the experiments that the checks propose.

use super::{Gate, GateTask};
use crate::checks::{Check, Experiment, Inspection, Needs, controls, part};
use crate::error::Result;
use crate::model::{Candidate, CheckedTask, Digest, Exclusion, ExperimentRecord, ExperimentResult, Origin};
use crate::runner::{Case, Queue, RunContext, Scheduler, Steps, TaskRunner};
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
        if !self.needs(Needs::Sandbox) {
            return Ok(Vec::new());
        }
        let inspections = tasks.iter_mut().filter_map(|task| self.inspect(task));
        let inspections = inspections.map(|inspection| (inspection.task, self.guess_steps(), inspection)).collect();
        let results = Scheduler::new(context, judge_jobs)?.each_task(inspections, |mut inspection, queue| {
            let runner = self.check_task(&mut inspection, context, queue);
            let runner = runner.map_err(|error| inspection.checked.record.exclude(context.exclude(error)));
            Some(then(inspection.checked, &runner.ok()?, queue))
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
            runner.run_controls(&mut inspection.checked.record, self.settings.repeats, self.settings.retry_broken)?;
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
        let [_, empty_reward] = inspection.checked.record.control_rewards();
        queue.run(&mut cases, |case, _| self.conduct(&runner, case, empty_reward).map(|()| None));
        for Case { record: (_, mut experiment), excluded, .. } in cases {
            if let Some(why) = excluded {
                let is_pending = why.cause == Exclusion::Pending;
                experiment.result = if is_pending { ExperimentResult::Pending } else { ExperimentResult::Inconclusive };
                inspection.checked.record.exclude(why);
            }
            inspection.checked.experiments.push(experiment);
        }
        Ok(runner)
    }

    fn conduct(&self, runner: &TaskRunner, case: &mut ExperimentCase, empty_reward: Option<f64>) -> Result<()> {
        let Case { candidate, record: (check, record), .. } = case;
        runner.context.store.put_blob(candidate.submission.text())?;
        let harness = self.settings.harness;
        let run = runner.run_confirmed(candidate, harness)?;
        record.runs.push(run.clone());
        record.result = match run.passed(harness) {
            Some(true) => ExperimentResult::Passed,
            Some(false) => ExperimentResult::Failed,
            None => ExperimentResult::Inconclusive,
        };
        check.assess(&mut Experiment { candidate, runner, harness, run, empty_reward, record })
    }

    /// Guesses how many sandboxes one task takes.
    fn guess_steps(&self) -> Steps {
        let experiments = self.checks.iter().map(|check| match (check.part(), check.needs()) {
            (part::MUTANTS, _) => self.settings.mutants.min(1000),
            (name, Needs::Controls) if name != part::CONTROLS => 4,
            _ => 0,
        });
        let controls = if self.needs(Needs::Controls) { 2 * self.settings.repeats.min(1000) } else { 0 };
        Steps { preparation: 4 + controls, candidates: experiments.sum() }
    }
}

fn pending(check: &dyn Check, candidate: Candidate) -> ExperimentCase<'_> {
    let (diff, remedy, flaw) = match candidate.origin.clone() {
        Origin::Experiment { diff, remedy, flaw } => (diff, remedy, flaw),
        _ => (String::from_utf8_lossy(&candidate.submission.text()).into(), None, None),
    };
    let record = ExperimentRecord {
        id: candidate.id.clone(),
        part: check.part().into(),
        description: candidate.description.clone(),
        patch: Digest::of(candidate.submission.text()),
        diff,
        runs: Vec::new(),
        result: ExperimentResult::Pending,
        finding: None,
        remedy,
        flaw,
        used_by: Vec::new(),
    };
    Case::new(candidate, (check, record))
}
