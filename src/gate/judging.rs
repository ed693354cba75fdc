//! Has the chosen checks put their questions to the judge, once a task's other experiments have run.

use anyhow::Result;
use tracing::info;

use super::Gate;
use crate::checks::{Inspection, JUDGED, JudgedCheck, controls, part};
use crate::judge::{Panel, TaskJudge};
use crate::model::{Excluded, Exclusion, Submission, Task};
use crate::runner::{Queue, RunContext, TaskRunner};

impl Gate<'_> {
    pub(super) fn judged_checks(&self) -> impl Iterator<Item = &'static dyn JudgedCheck> {
        JUDGED.iter().copied().filter(|judged| self.includes(judged.part()))
    }

    /// Fairness needs no sandbox, so it uses one only if nothing has to be downloaded or built for that.
    pub(super) fn open_if_at_hand<'t>(&self, task: &'t Task, context: &'t RunContext) -> Option<TaskRunner<'t>> {
        self.sandboxes.choose(task, context.cancel).ok().filter(|choice| choice.needs.is_empty())?;
        TaskRunner::open(context, &self.sandboxes, task).inspect_err(|error| info!("{error:#}")).ok()
    }

    pub(super) fn ask_judge(
        &self,
        inspection: &mut Inspection,
        runner: Option<&TaskRunner>,
        context: &RunContext,
        queue: &mut Queue,
    ) {
        let Some(panel) = &self.panel else { return };
        let record = &inspection.checked.record;
        // The questions differ once a sandbox is back, so asking them during an outage would pay for them twice.
        let is_waiting = record.is_pending() && (runner.is_none() || record.empty.is_empty());
        let has_survivors =
            inspection.checked.experiments.iter().any(|it| it.part == part::MUTANTS && it.finding.is_some());
        let has_experiments = self.includes(part::SOLUTIONS) && controls::hold(record) || has_survivors;
        if is_waiting || !self.includes(part::FAIRNESS) && !has_experiments {
            return;
        }
        let judge = match open_judge(panel, inspection, runner, context, queue) {
            Ok(judge) => judge,
            Err(why) => return give_up(inspection, "The judge's parts were", why),
        };
        for check in self.judged_checks() {
            if let Err(why) = check.ask(inspection, &judge, queue) {
                give_up(inspection, &format!("The part {} was", check.part()), why);
            }
        }
    }
}

/// Prepares the judge for one task, and has it list the requirements.
fn open_judge<'i: 't, 't>(
    panel: &'t Panel,
    inspection: &mut Inspection<'i>,
    runner: Option<&'t TaskRunner<'t>>,
    context: &'t RunContext,
    queue: &mut Queue,
) -> Result<TaskJudge<'t>, Excluded> {
    let (task, own_list) = (inspection.task, inspection.checked.record.requirements.clone());
    let open = || -> Result<_> {
        let reference = runner.map(TaskRunner::solution).transpose()?.map(|solution| Submission::Patch(solution.patch));
        TaskJudge::new(panel, context, task, runner, reference.iter(), own_list)
    };
    let judge = open().map_err(|error| context.exclude(error))?;
    // A report marks in the prompt the words that the judge's faults quote.
    let prompt = context.store.put_blob(task.prompt()).map_err(|error| context.exclude(error))?;
    inspection.checked.record.prompt = Some(prompt);
    let failed = |error| judge.note_failure(&[task.digest().as_str(), "requirements"], error);
    let listed = queue.ask("requirements", || judge.list_requirements().map_err(failed))?;
    listed.note.iter().for_each(|note| inspection.skip(note));
    inspection.checked.record.requirements = Some(listed);
    Ok(judge)
}

/// Keeps the task from counting as checked. A fault of the judge does not hide an earlier cause, which a finding may quote.
fn give_up(inspection: &mut Inspection, what: &str, why: Excluded) {
    if why.cause == Exclusion::JudgeError {
        inspection.skip(format!("{what} not checked in full: {}", why.detail));
        inspection.checked.record.excluded.get_or_insert(why);
    } else {
        inspection.checked.record.exclude(why);
    }
}
