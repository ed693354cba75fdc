//! Runs a team's own submissions that must pass or must fail.

use tracing::info;

use super::{Check, Experiment, Inspection, part};
use crate::error::{Error, Result};
use crate::input::examples;
use crate::model::{Candidate, Ending, FindingKind, Grade};
use crate::runner::TaskRunner;
use crate::util::{files, text};

pub struct Examples;

impl Check for Examples {
    fn part(&self) -> &'static str {
        part::EXAMPLES
    }

    /// Refuses unusable examples before any work is done, and points out those that would be passed over.
    fn read_all(&self, inspections: &mut [Inspection]) -> Result<()> {
        let Some(root) = inspections.first().and_then(|it| it.settings.examples.as_deref()) else { return Ok(()) };
        let mut found = 0;
        for inspection in &*inspections {
            found += of_task(inspection)?.len();
        }
        let is_task = |name: &String| inspections.iter().any(|it| it.task.id.split('/').next() == Some(name));
        let folders = files::list(root)?.into_iter().filter(|path| path.is_dir()).map(|path| files::name(&path));
        let unused: Vec<_> = folders.filter(|name| !name.starts_with('.') && !is_task(name)).collect();
        if found == 0 {
            let advice = "put each in <task>/pass or <task>/fail, under the name of the task's folder";
            return Err(Error::new(format!("{} has no example for any of these tasks; {advice}", root.display())));
        }
        if !unused.is_empty() {
            info!("{} also has examples for tasks that are not checked: {}", root.display(), text::some_of(&unused));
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
