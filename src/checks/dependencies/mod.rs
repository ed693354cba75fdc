//! Finds what makes a task's result depend on something outside the task.

mod commands;

use itertools::Itertools;

use super::{Check, Inspection, part};
use crate::input::hidden;
use crate::model::{Finding, FindingKind, Location, Network, Protocol};
use crate::util::{files, patch, text};
use commands::Command;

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
            if let Some((mut finding, line)) = unpinned(&path, &read("Dockerfile").unwrap_or_default(), read) {
                if task.environment.image.name.is_some() {
                    finding.cause += " The task names a prebuilt image, so this matters when that is built again.";
                }
                inspection
                    .report(finding.at(Some(Location { file: inspection.dockerfile_in(context), line: Some(line) })));
            }
        }
        // Where the verifier has no network, the controls show whether it needs one.
        let is_offline = task.verifier_environment().limits.network == Network::None;
        for (name, script) in hidden::scripts(task) {
            let read = |name: &str| Some(text::decode(&task.verifier().tests.get(name)?.bytes));
            if let Some((finding, line)) = unpinned(&format!("tests/{name}"), &script, read) {
                inspection.report(finding.at(inspection.locate_test(&name, line)));
            }
            let download = commands::split(&script).into_iter().find(|command| commands::downloads(&command.words));
            if let Some(command) = download.filter(|_| !is_offline || inspection.is_static) {
                let risk =
                    if is_offline { "but the task gives it no network" } else { "so an outage fails right work" };
                let location = inspection.locate_test(&name, *command.lines.start());
                let command = text::brief(&command.words.join(" "));
                let cause = format!("tests/{name} downloads while it grades, {risk}: `{command}`.");
                inspection.report(FindingKind::NEEDS_NETWORK.warning(cause).caused_by("downloads").at(location));
                break;
            }
        }
    }
}

/// Tells whether any command in this part of a script needs the network.
pub fn has_download(script: &str) -> bool {
    commands::split(script).iter().any(|command| commands::downloads(&command.words))
}

/// Gives the finding for a script, with the line that installs the first of its unpinned packages. `read` gives a file
/// that lies beside the script.
fn unpinned(path: &str, script: &str, read: impl Fn(&str) -> Option<String>) -> Option<(Finding, usize)> {
    let beside = |path: &str| read(path).or_else(|| read(patch::split(path).1));
    let commands = commands::split(script);
    let of_command = |command: &Command| commands::unpinned(&command.words, beside);
    let packages = commands.iter().flat_map(of_command).unique().collect_vec();
    let (first, Command { lines, .. }) = packages.first().zip(commands.iter().find(|it| !of_command(it).is_empty()))?;
    let names_it =
        |line: &str| text::without_comments(line).split([' ', '\t', '"', '\'', '\\', ';']).contains(&first.as_str());
    let naming = script.lines().zip(1..).find(|(line, number)| lines.contains(number) && names_it(line));
    let line = naming.map_or(*lines.start(), |(_, number)| number);

    let (count, names) = (text::count(packages.len(), "package"), text::some_of(&packages));
    let cause = format!("{path} installs {count} unpinned, so a new release can change the result: {names}.");
    let subjects = [vec![path.into()], packages].concat();
    Some((Finding { subjects, ..FindingKind::UNPINNED_DEPENDENCY.warning(cause).caused_by("unpinned") }, line))
}
