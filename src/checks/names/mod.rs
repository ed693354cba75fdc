//! Finds names that the tests need, and that neither the prompt nor the repository gives.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::mutate::{self, SolverKnowledge};
use super::{Check, Inspection, Needs, part};
use crate::error::Error;
use crate::input::hidden;
use crate::model::{Candidate, Change, File, Files, FindingKind};
use crate::runner::{Solution, TaskRunner};
use crate::sandbox;
use crate::util::{files, patch, text};

/// A larger file is taken to be data.
const MAX_SOURCE_BYTES: u64 = 2 << 20;

/// Reads the repository from the host, when the gate opens no sandbox.
pub struct NamesOnHost;

impl Check for NamesOnHost {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    fn read(&self, inspection: &mut Inspection) {
        if !inspection.is_static || !inspection.checked.is_valid() {
            return;
        }
        if inspection.reference.is_none() {
            inspection.skip("The reference was not read: it is only a script, which --static does not run");
        } else if let Err(why) = read_on_host(inspection) {
            inspection.skip(format!("Names that the tests need were not checked: {why:#}"));
        }
    }
}

pub struct NamesInSandbox;

impl Check for NamesInSandbox {
    fn part(&self) -> &'static str {
        part::NAMES
    }

    fn needs(&self) -> Needs {
        Needs::Sandbox
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>, Error> {
        let reference = runner.solution()?;
        report(inspection, &reference.changes, &shared_words(runner, &reference)?);
        Ok(Vec::new())
    }
}

fn read_on_host(inspection: &mut Inspection) -> Result<()> {
    let Inspection { task, settings, .. } = *inspection;
    let root = sandbox::workspace_at_hand(&settings.sandbox, &task.id, &task.environment.repository);
    let root = root.context("the repository is not at hand; pass --workspaces, or leave out --static")?;
    let read = |path: &str| files::inside(&root, &root.join(path)).and_then(|path| files::read_text(&path)).ok();
    let changes =
        patch::changes(task.reference().patch().unwrap_or_default(), read).context("cannot read the reference")?;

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
    report(inspection, &changes, &words);
    Ok(())
}

/// Gives the words that the reference shares with the repository.
pub fn shared_words(runner: &TaskRunner, solution: &Solution) -> Result<HashSet<String>> {
    let wanted: String = words_of(&solution.changes).iter().map(|word| format!("{word}\n")).collect();
    let files = Files::from([("vaudit/words".into(), File::plain(wanted))]);
    let found = runner.search(include_str!("words.sh"), &[], &files).context("cannot read the repository's words")?;
    Ok(found.lines().map(str::to_owned).collect())
}

fn words_of(changes: &[Change]) -> BTreeSet<&str> {
    let texts = changes.iter().flat_map(|change| change.after.iter().chain([&change.path]));
    texts.flat_map(|text| mutate::words(text)).collect()
}

fn report(inspection: &mut Inspection, changes: &[Change], repository_words: &HashSet<String>) {
    let known = SolverKnowledge { prompt: &inspection.task.prompt(), repository_words };
    let names = mutate::unstated_names(changes, &known, &hidden::test_code(inspection.task));
    let described = names.iter().map(|it| format!("`{}` (from {}, used in {})", it.name, it.defined_in, it.used_in));
    let (count, list) = (text::count(names.len(), "name"), text::some_of(&Vec::from_iter(described)));
    if let Some(first) = names.first() {
        let location = inspection.locate_test(&first.used_in, first.line);
        let cause = format!("The tests need {count} that neither the prompt nor the repository gives: {list}.");
        inspection.report(FindingKind::UNSTATED_NAME.warning(cause).at(location));
    }
}
