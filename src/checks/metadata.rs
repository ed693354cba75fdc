//! Finds metadata that contradicts its task.

use std::collections::BTreeSet;

use super::{Check, Inspection, Needs, part, repository_name};
use crate::model::{FindingKind, Language, Task};
use crate::util::files;
use crate::util::patch::FileDiff;

pub struct Metadata;

impl Check for Metadata {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    fn needs(&self) -> Needs {
        Needs::Files
    }

    fn read(&self, inspection: &mut Inspection) {
        let declared = inspection.checked.record.language.as_deref().zip(inspection.reference.as_deref());
        let language = declared.and_then(|(language, reference)| of_language(language, reference));
        for cause in of_commit(inspection.task).into_iter().chain(language) {
            inspection.report(FindingKind::METADATA.warning(cause));
        }
    }
}

fn of_language(declared: &str, reference: &[FileDiff]) -> Option<String> {
    let language = Language::named(declared)?;
    let touched: BTreeSet<_> = reference.iter().filter_map(|diff| Language::of_path(&diff.path)).collect();
    let others: Vec<_> = touched.iter().map(Language::to_string).collect();
    let instead = if others.is_empty() { String::new() } else { format!(", only {}", others.join(" and ")) };
    (!touched.contains(&language))
        .then(|| format!("The task gives the language {declared}, but the reference touches no such file{instead}."))
}

fn of_commit(task: &Task) -> Vec<String> {
    let repository = &task.environment.repository;
    let Some(commit) = repository.commit.as_deref().map(str::to_lowercase) else { return Vec::new() };
    if !is_hex(&commit) {
        return vec![format!("base_commit_hash in task.toml is `{commit}`, which is no commit's hash.")];
    }
    let differs = |other: &str| !other.starts_with(&commit) && !commit.starts_with(other);
    let mut details = Vec::new();
    if ![40, 64].contains(&commit.len()) {
        details
            .push(format!("base_commit_hash in task.toml is abbreviated: {commit} has {} of 40 digits.", commit.len()));
    }

    let config = task
        .verifier()
        .tests
        .get("config.json")
        .and_then(|file| serde_json::from_slice::<GraderConfig>(&file.bytes).ok());
    if let Some(graded) =
        config.map(|config| config.base_commit.to_lowercase()).filter(|graded| is_hex(graded) && differs(graded))
    {
        details.push(format!("task.toml gives the base commit {commit}, and tests/config.json gives {graded}."));
    }

    let context = task.environment.image.context.as_ref();
    let dockerfile = context
        .and_then(|context| files::read_text(&context.join("Dockerfile")).ok())
        .unwrap_or_default()
        .to_lowercase();
    let clones = repository.url.as_deref().is_some_and(|url| dockerfile.contains(&repository_name(url)));
    let hashes: Vec<_> = dockerfile
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() == 40 && is_hex(word))
        .collect();
    if let Some(built) =
        hashes.first().filter(|_| clones && !commit.get(..7).is_some_and(|start| dockerfile.contains(start)))
    {
        details.push(format!("task.toml gives the base commit {commit}, and environment/Dockerfile names {built}."));
    }
    details
}

#[derive(serde::Deserialize)]
struct GraderConfig {
    base_commit: String,
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
