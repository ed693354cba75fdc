//! An audit gives sampled trials to the pipeline, and asks a judge what each of them deserved.

mod collision;
mod dry_run;
mod inputs;
mod labels;
mod plan;
mod progress;
mod references;
mod task;
mod trial;
mod witnesses;

use anyhow::Result;

use crate::agent;
use crate::config::{AuditSettings, Escalate};
use crate::judge::{ChosenJudge, Panel};
use crate::model::{Accuracy, AuditRecord, Method, Results, Standard};
use crate::runner::{RunContext, Scheduler, Steps, TaskWork};
pub use plan::Plan;

pub struct Auditor<'a> {
    pub settings: &'a AuditSettings,
    pub judge: &'a ChosenJudge,
    pub standard: Standard,
    pub context: &'a RunContext<'a>,
}

impl Auditor<'_> {
    /// If the work is cancelled, this still gathers the stored results and marks the rest as pending.
    pub fn run(&self, plan: &Plan, calibration: Option<Accuracy>) -> Result<AuditRecord> {
        let tasks = plan.tasks().map(|(benchmark, planned)| TaskWork {
            task: &planned.task,
            sandboxes: Some(&benchmark.sandboxes),
            steps: Steps { preparation: 1, candidates: planned.trials.len() },
            input: (benchmark, planned),
        });
        let scheduler = Scheduler::new(self.context, self.settings.judge.jobs)?;
        self.note_plan(plan);
        let audited = scheduler.each_task(tasks.collect(), |(benchmark, task), queue| {
            let (task, trials) = self.audit(benchmark, task, queue);
            self.note_finished(&benchmark.record.name, std::slice::from_ref(&task), &trials);
            (task, trials)
        });

        let (mut audited, mut benchmarks) = (audited.into_iter(), Vec::new());
        for planned in &plan.benchmarks {
            let mut benchmark = planned.record.clone();
            for (task, trials) in audited.by_ref().take(planned.tasks.len()) {
                benchmark.tasks.push(task);
                benchmark.trials.extend(trials);
            }
            benchmark.tasks.sort_by(|a, b| a.id.cmp(&b.id));
            benchmark.trials.sort_by(|a, b| (&a.task, &a.id).cmp(&(&b.task, &b.id)));
            benchmarks.push(benchmark);
        }
        let mut audit = AuditRecord { method: self.method(calibration)?, benchmarks };
        audit.apply(self.standard);
        Ok(audit)
    }

    fn method(&self, calibration: Option<Accuracy>) -> Result<Method> {
        let (settings, panel) = (self.settings, self.judge.panel());
        Ok(Method {
            version: env!("CARGO_PKG_VERSION").into(),
            date: crate::util::text::today(),
            judge: if let ChosenJudge::Direct(judge) = self.judge { judge.name() } else { settings.judge.name() },
            judge_note: settings.judge.note.clone(),
            informed_on_disagreement_only: panel.is_some() && settings.judge.escalate == Escalate::Disagreements,
            prompts: panel.map(Panel::prompts),
            judge_steps: panel.filter(|_| !settings.recorded).map_or(0, |panel| panel.steps),
            standard: self.standard,
            grades_faults: panel.is_some(),
            downgrades: panel.map(|panel| panel.downgrades(self.context.store)).transpose()?.unwrap_or_default(),
            spending: agent::spending(self.context.store)?,
            calibration,
            results: if settings.recorded { Results::Recorded } else { Results::Rerun },
            repeats: settings.repeats,
            interval: settings.interval,
            judge_error: settings.judge.assumed_error,
        })
    }
}
