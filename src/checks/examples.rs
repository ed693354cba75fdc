//! Runs a team's own submissions that must pass or must fail.

use tracing::warn;

use super::{Check, Experiment, Inspection, part};
use crate::error::Result;
use crate::input::examples;
use crate::model::{Candidate, Ending, FindingKind, Grade};
use crate::runner::TaskRunner;
use crate::util::text;

pub struct Examples;

impl Check for Examples {
    fn part(&self) -> &'static str {
        part::EXAMPLES
    }

    /// Refuses unusable examples before any work is done, and points out those that would be passed over.
    fn read_all(&self, inspections: &mut [Inspection]) -> Result<()> {
        let Some(root) = inspections.first().and_then(|it| it.settings.examples.as_deref()) else { return Ok(()) };
        inspections.iter().filter(|it| it.is_selected).try_for_each(|inspection| of_task(inspection).map(drop))?;
        let is_checked = |task: &String| inspections.iter().any(|inspection| inspection.task.id == *task);
        let unused: Vec<_> = examples::tasks(root)?.into_iter().filter(|task| !is_checked(task)).collect();
        if !unused.is_empty() {
            warn!("{} has examples for tasks that are not in this check: {}", root.display(), text::some_of(&unused));
        }
        Ok(())
    }

    fn propose(&self, inspection: &mut Inspection, _: &TaskRunner) -> Result<Vec<Candidate>> {
        of_task(inspection)
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        let (Candidate { id, expected, .. }, run) = (experiment.candidate, &experiment.run);
        let cause = match experiment.passed() {
            passed if passed == expected.map(|grade| grade == Grade::Pass) => return Ok(()),
            Some(true) => format!("The example {id} passes."),
            Some(false) => format!("The example {id} fails. {}", experiment.runner.why_failed(run)?),
            None if run.ending == Ending::PatchRejected => {
                let why = experiment.runner.why_failed(run)?;
                let finding = FindingKind::EXAMPLE_MISGRADED.blocker(format!("The example {id} does not apply. {why}"));
                experiment.report(finding.with_remedy("Make the patch again from the task's present repository."));
                return Ok(());
            }
            None => format!("The example {id} gets no grade: {}. {}", run.ending, experiment.runner.why_failed(run)?),
        };
        experiment.report(FindingKind::EXAMPLE_MISGRADED.blocker(cause));
        Ok(())
    }
}

fn of_task(inspection: &Inspection) -> Result<Vec<Candidate>> {
    let root = inspection.settings.examples.as_deref();
    Ok(root.map_or(Ok(Vec::new()), |root| examples::read(root, &inspection.task.id))?)
}
