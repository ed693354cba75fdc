//! Finds metadata that contradicts its task.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use super::{Check, Inspection, part, repository_name};
use crate::model::{FindingKind, Language, Task};
use crate::util::files;
use crate::util::patch::FileDiff;

pub struct Metadata;

impl Check for Metadata {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    fn read(&self, inspection: &mut Inspection) {
        let declared = inspection.checked.record.language.as_deref().zip(inspection.reference.as_deref());
        let language = declared.and_then(|(language, reference)| of_language(language, reference));
        let of_commit = of_commit(inspection.task).into_iter().map(|cause| ("base_commit_hash", cause));
        for (key, cause) in of_commit.chain(language.map(|cause| ("language", cause))) {
            inspection.report(FindingKind::METADATA.warning(cause).at(inspection.locate_key(key)));
        }
    }
}

fn of_language(declared: &str, reference: &[FileDiff]) -> Option<String> {
    let language = Language::named(declared)?;
    let touched: BTreeSet<_> = reference.iter().filter_map(|diff| Language::of_path(&diff.path)).collect();
    let instead = if touched.is_empty() { String::new() } else { format!(", only {}", touched.iter().join(" and ")) };
    let cause = format!("The task gives the language {declared}, but the reference touches no such file{instead}.");
    (!touched.contains(&language)).then_some(cause)
}

fn of_commit(task: &Task) -> Vec<String> {
    let repository = &task.environment.repository;
    let Some(commit) = repository.commit.as_deref().map(str::to_lowercase) else { return Vec::new() };
    if !is_hex(&commit) {
        return vec![format!("base_commit_hash in task.toml is `{commit}`, which is no commit's hash.")];
    }
    let differs = |other: &str| !other.starts_with(&commit) && !commit.starts_with(other);
    let (mut causes, digits) = (Vec::new(), commit.len());
    if ![40, 64].contains(&digits) {
        causes.push(format!("base_commit_hash in task.toml is abbreviated: {commit} has {digits} of 40 digits."));
    }

    let config = task.verifier().tests.get("config.json");
    let config: Value = config.and_then(|file| serde_json::from_slice(&file.bytes).ok()).unwrap_or_default();
    if let Some(graded) = config["base_commit"].as_str().map(str::to_lowercase).filter(|it| is_hex(it) && differs(it)) {
        causes.push(format!("task.toml gives the base commit {commit}, and tests/config.json gives {graded}."));
    }

    let path = task.environment.image.context.as_ref().map(|context| context.join("Dockerfile"));
    let dockerfile = path.and_then(|path| files::read_text(&path).ok()).unwrap_or_default().to_lowercase();
    let clones = repository.url.as_deref().is_some_and(|url| dockerfile.contains(&repository_name(url)));
    let names_commit = commit.get(..7).is_some_and(|start| dockerfile.contains(start));
    let hash = dockerfile.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| word.len() == 40 && is_hex(word));
    if let Some(built) = hash.filter(|_| clones && !names_commit) {
        causes.push(format!("task.toml gives the base commit {commit}, and environment/Dockerfile names {built}."));
    }
    causes
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
