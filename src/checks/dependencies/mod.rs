//! Finds what makes a task's result depend on something outside the task.

mod commands;

use itertools::Itertools;

use super::{Check, Inspection, part};
use crate::input::hidden;
use crate::model::{Finding, FindingKind, Network, Protocol};
use crate::util::{files, patch, text};

pub struct Dependencies;

impl Check for Dependencies {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    fn read(&self, inspection: &mut Inspection) {
        let task = inspection.task;
        if !matches!(task.verifier().protocol, Protocol::Harbor) {
            return;
        }
        for context in task.environments().flat_map(|environment| &environment.image.context).unique() {
            let read = |name: &str| files::read_text(&files::inside(context, &context.join(name)).ok()?).ok();
            let read = |name: &str| read(name).or_else(|| read(&format!("repo/{name}")));
            let path = format!("{}/Dockerfile", files::name(context));
            report_unpinned(inspection, &path, &read("Dockerfile").unwrap_or_default(), read);
        }
        // Where the verifier has no network, the controls show whether it needs one.
        let is_offline = task.verifier_environment().limits.network == Network::None;
        for (name, script) in hidden::scripts(task) {
            let read = |name: &str| Some(text::decode(&task.verifier().tests.get(name)?.bytes));
            report_unpinned(inspection, &format!("tests/{name}"), &script, read);
            let download = commands::split(&script).into_iter().find(|command| commands::downloads(command));
            if let Some(command) = download.filter(|_| !is_offline || inspection.is_static) {
                let risk =
                    if is_offline { "but the task gives it no network" } else { "so an outage fails right work" };
                let command = text::brief(&command.join(" "));
                let cause = format!("tests/{name} downloads while it grades, {risk}: `{command}`.");
                inspection.report(FindingKind::NEEDS_NETWORK.warning(cause).caused_by("downloads"));
                break;
            }
        }
    }
}

/// `read` gives a file that lies beside the script.
fn report_unpinned(inspection: &mut Inspection, path: &str, script: &str, read: impl Fn(&str) -> Option<String>) {
    let beside = |path: &str| read(path).or_else(|| read(patch::split(path).1));
    let packages = commands::split(script).into_iter().flat_map(|command| commands::unpinned(&command, beside));
    let packages = packages.unique().collect_vec();
    if !packages.is_empty() {
        let (count, names) = (text::count(packages.len(), "package"), text::some_of(&packages));
        let cause = format!("{path} installs {count} unpinned, so a new release can change the result: {names}.");
        let subjects = [vec![path.into()], packages].concat();
        inspection.report(Finding { subjects, ..FindingKind::UNPINNED_DEPENDENCY.warning(cause) });
    }
}
