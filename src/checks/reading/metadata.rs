//! Metadata that contradicts the task.

use std::collections::BTreeSet;

use crate::model::{Language, Task};
use crate::util::files;
use crate::util::patch::FileDiff;

pub fn of_language(declared: &str, reference: &[FileDiff]) -> Option<String> {
    let language = Language::named(declared)?;
    let touched: BTreeSet<_> = reference.iter().filter_map(|diff| Language::of_path(&diff.path)).collect();
    let others: Vec<_> = touched.iter().map(Language::to_string).collect();
    let instead = if others.is_empty() { String::new() } else { format!(", only {}", others.join(" and ")) };
    (!touched.contains(&language))
        .then(|| format!("The task gives the language {declared}, but the reference touches no such file{instead}."))
}

pub fn of_commit(task: &Task) -> Vec<String> {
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
        .verifier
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

/// One spelling for all of a repository's URLs, without any password. `owner/name` is on GitHub.
pub fn repository_name(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let place = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
    let place = place.rsplit_once('@').map_or(place, |(_, rest)| rest).replacen(':', "/", 1);
    let name = place.trim_start_matches("www.").trim_end_matches('/').trim_end_matches(".git");
    match name.split_once('/') {
        Some((owner, rest)) if !owner.is_empty() && !owner.contains('.') && !rest.contains('/') => {
            format!("github.com/{name}")
        }
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_has_one_name() {
        for url in [
            "https://GitHub.com/A/b.js.git/",
            "git@github.com:a/b.js.git",
            "https://me:key@www.github.com/a/b.js",
            "a/b.js",
        ] {
            assert_eq!(repository_name(url), "github.com/a/b.js");
        }
    }
}
