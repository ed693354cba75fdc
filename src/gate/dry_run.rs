//! Tells what a check's tasks need, and guesses its work.

use anyhow::Result;
use itertools::Itertools;

use super::{Gate, GateTask};
use crate::checks::Needs;
use crate::model::Exclusion;
use crate::preflight::{DryRun, Preflight, SmokeTest, Survey};
use crate::runner::RunContext;

impl Gate<'_> {
    pub fn preflight(&self, tasks: &mut [GateTask], context: &RunContext) -> Result<Preflight> {
        let mut dry_run = DryRun::new(context);
        let batches = tasks.iter().map(|task| task.checked.batch.clone()).unique().collect_vec();
        let mut surveys = Vec::new();
        for name in batches {
            let mut survey = Survey::default();
            for task in tasks.iter_mut().filter(|task| task.checked.batch == name) {
                self.survey(task, &mut survey, &mut dry_run)?;
            }
            surveys.push(Survey { name, ..survey });
        }
        let no_judge = SmokeTest { works: Some(true), detail: "no model will be asked".into() };
        let idle = (!self.needs(Needs::Sandbox)).then_some("none of the chosen parts needs one");
        let why_empty = tasks.is_empty().then(|| self.method().why_empty());
        dry_run.finish(surveys, why_empty.as_deref().or(idle), self.panel.as_ref().ok_or(no_judge))
    }

    fn survey<'a>(&'a self, task: &mut GateTask, survey: &mut Survey, dry_run: &mut DryRun<'a>) -> Result<()> {
        let excluded = task.checked.record.excluded.clone();
        let Some(inspection) = self.inspect(task) else {
            let why = excluded.unwrap_or(
                Exclusion::BrokenTask.because(format!("{} cannot be checked; --static says why", task.entry.id)),
            );
            *survey.excluded.entry(why.cause).or_default() += 1;
            survey.problems.push(why.detail);
            return Ok(());
        };
        if self.needs(Needs::Sandbox)
            && !dry_run.place(inspection.task.clone(), self.settings.harness, &self.sandboxes, survey)?
        {
            *survey.excluded.entry(Exclusion::Pending).or_default() += 1;
            return Ok(());
        }
        survey.tasks += 1;
        let ahead = &mut dry_run.ahead;
        ahead.verifier_runs += self.guess_controls() + self.guess_steps().candidates;
        let Some(panel) = &self.panel else { return Ok(()) };
        if inspection.checked.record.requirements.is_none() {
            ahead.add_requirements(inspection.task, panel)?;
        }
        self.judged_checks().try_for_each(|check| check.estimate(&inspection, panel, ahead))
    }
}
