//! Names that the tests need, and that neither the prompt nor the repository gives.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::checks::mutate::{self, Known};
use crate::config::CheckSettings;
use crate::input::hidden;
use crate::model::{Change, CheckedTask, File, Files, FindingKind, Part, Task};
use crate::runner::harness::Subject;
use crate::runner::{ScriptJob, Solution, TaskRunner};
use crate::sandbox;
use crate::util::{files, patch, text};

/// Larger files are data.
const MAX_SOURCE_BYTES: u64 = 2 << 20;

pub fn on_host(task: &Task, settings: &CheckSettings, checked: &mut CheckedTask) -> Result<()> {
    let root =
        sandbox::workspace_at_hand(settings.sandbox.workspaces.as_deref(), &task.id, &task.environment.repository);
    let root = root.context("the repository is not at hand; pass --workspaces, or leave out --static")?;
    let read = |path: &str| files::inside(&root, &root.join(path)).and_then(|path| files::read_text(&path)).ok();
    let changes =
        patch::changes(task.reference.patch().unwrap_or_default(), read).context("cannot read the reference")?;

    let wanted = words_of(&changes);
    let mut words = HashSet::new();
    for entry in WalkDir::new(&root).min_depth(1).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        let is_source = entry.file_type().is_file() && entry.metadata()?.len() <= MAX_SOURCE_BYTES;
        let content = if is_source { files::read_text(entry.path())? } else { String::new() };
        let name = entry.file_name().to_string_lossy();
        words.extend(
            mutate::words(&content).chain(mutate::words(&name)).filter(|word| wanted.contains(word)).map(str::to_owned),
        );
    }
    report(task, &changes, &words, Part::Static, checked);
    Ok(())
}

/// The words that the reference shares with the repository.
pub fn repository_words(runner: &TaskRunner, solution: &Solution) -> Result<HashSet<String>> {
    let wanted: String = words_of(&solution.changes).iter().map(|word| format!("{word}\n")).collect();
    let said = runner.run_script(&ScriptJob {
        subject: Subject::Patch(&[]),
        script: include_str!("words.sh"),
        arguments: &[],
        files: &Files::from([("vaudit/words".into(), File::plain(wanted))]),
        timeout: Duration::from_secs(600),
    })?;
    Ok(said.checked("read the repository's words")?.lines().map(str::to_owned).collect())
}

fn words_of(changes: &[Change]) -> BTreeSet<&str> {
    changes
        .iter()
        .flat_map(|change| change.after.iter().chain([&change.path]))
        .flat_map(|text| mutate::words(text))
        .collect()
}

pub fn report(
    task: &Task,
    changes: &[Change],
    repository_words: &HashSet<String>,
    part: Part,
    checked: &mut CheckedTask,
) {
    let names =
        mutate::unstated_names(changes, &Known { prompt: &task.prompt, repository_words }, &hidden::test_code(task));
    let described: Vec<_> = names
        .iter()
        .map(|name| format!("`{}` (from {}, used in {})", name.name, name.defined_in, name.used_in))
        .collect();
    if !described.is_empty() {
        let count = text::count(names.len(), "name");
        let detail = format!(
            "The tests need {count} that neither the prompt nor the repository gives: {}.",
            text::some_of(&described)
        );
        checked.faults.push((part, FindingKind::UnstatedName.warning(detail)));
    }
}
