//! The checks that run no verifier.

mod contamination;
mod metadata;
mod names;
mod validity;

use std::collections::HashSet;

use crate::config::CheckSettings;
use crate::input::tasks::TaskEntry;
use crate::model::{CheckedTask, Exclusion, FindingKind, Part, Task, TaskRecord};
use crate::runner::{Solution, TaskRunner};
use crate::util::cancel::Cancel;
use crate::util::patch::{self, FileDiff};
pub use metadata::repository_name;
pub use names::repository_words;

/// The task itself is given only if it can run.
pub fn read(batch: &str, entry: &TaskEntry, settings: &CheckSettings, cancel: &Cancel) -> (CheckedTask, Option<Task>) {
    let record = TaskRecord { harness: settings.harness, ..entry.record() };
    let mut checked = CheckedTask {
        batch: batch.to_owned(),
        path: entry.folder.display().to_string(),
        record,
        ..CheckedTask::default()
    };
    let task = match entry.load(&settings.sandbox.variables) {
        Ok(task) => task,
        Err(problem) => {
            let excluded = problem.excluded();
            match excluded.cause {
                Exclusion::Pending if settings.parts != [Part::Static] => checked.record.leave_out(excluded),
                Exclusion::BrokenTask => checked.record.leave_out(excluded),
                _ => checked.skipped.push(format!("Nothing was checked: {}", excluded.detail)),
            }
            return (checked, None);
        }
    };
    checked.record.digest = Some(task.digest.clone());
    checked.profile.repository = task.environment.repository.url.as_deref().map(repository_name);
    checked.profile.prompt_chars = Some(task.prompt.chars().count());

    let flaws = validity::flaws(&task, entry);
    let is_valid = flaws.is_empty();
    checked.faults.extend(flaws.into_iter().map(|flaw| (Part::Static, FindingKind::InvalidTask.blocker(flaw))));
    checked.faults.extend(
        metadata::of_commit(&task).into_iter().map(|detail| (Part::Static, FindingKind::Metadata.warning(detail))),
    );

    let diffs = task.reference.patch().and_then(|patch| patch::files(patch).ok());
    if let Some(diffs) = &diffs {
        read_reference(&task, diffs, Part::Static, settings, &mut checked, cancel);
    }
    // A sandbox shows what the host cannot.
    if settings.parts == [Part::Static] && is_valid {
        let unread = if diffs.is_some() { names::on_host(&task, settings, &mut checked).err() } else { None };
        checked.skipped.extend(unread.map(|why| format!("Names that the tests need were not checked: {why:#}")));
        checked.skipped.extend(
            diffs
                .is_none()
                .then(|| "The reference was not read: it is only a script, which --static does not run".into()),
        );
    }
    (checked, is_valid.then_some(task))
}

/// Reads what had to wait for a sandbox.
pub fn read_in_sandbox(
    runner: &TaskRunner,
    solution: &Solution,
    repository_words: &HashSet<String>,
    settings: &CheckSettings,
    checked: &mut CheckedTask,
) {
    if checked.profile.files.is_none() && !patch::is_empty(&solution.patch) {
        let diffs = patch::files(&solution.patch).unwrap_or_default();
        read_reference(runner.task, &diffs, Part::Names, settings, checked, runner.context.cancel);
    }
    names::report(runner.task, &solution.changes, repository_words, Part::Names, checked);
}

fn read_reference(
    task: &Task,
    diffs: &[FileDiff],
    part: Part,
    settings: &CheckSettings,
    checked: &mut CheckedTask,
    cancel: &Cancel,
) {
    checked.profile.files = Some(diffs.len());
    checked.profile.added_lines = Some(diffs.iter().map(|diff| diff.added.lines().count()).sum());
    let language = checked.record.language.as_deref().and_then(|language| metadata::of_language(language, diffs));
    checked.faults.extend(language.map(|detail| (part, FindingKind::Metadata.warning(detail))));
    if let Some(upstream) = &settings.upstream {
        match contamination::search(task, diffs, upstream, cancel) {
            Ok(found) => checked.faults.extend(found.map(|detail| (part, FindingKind::Contaminated.warning(detail)))),
            Err(why) => checked.skipped.push(format!("Later commits were not searched: {why:#}")),
        }
    }
}
