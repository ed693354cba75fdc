//! Finds tasks that are rows of a file, and reads what SWE-bench and SWE-Bench Pro have in common.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{TaskEntry, pro, swebench, swesmith};
use crate::config::RowOptions;
use crate::input::table::records::{self, Record};
use crate::model::{
    Digest, Environment, File, Files, ImageSource, Language, Protocol, Repository, Step, Task, Verifier,
};
use crate::util::{files, git};

pub const BUILD_TIMEOUT: Duration = Duration::from_secs(3600);

/// The parts of a task that differ between the two benchmarks.
pub struct TaskParts {
    pub protocol: Protocol,
    pub prompt: String,
    pub image: String,
    pub workdir: &'static str,
    /// The verifier's files other than `test.patch`.
    pub scripts: Files,
    pub timeout: Duration,
    /// Everything else that can change a result, which goes into the digest.
    pub rest: String,
}

/// A file that the user named must hold tasks. One in a folder may hold something else, but if it
/// looks like a file of tasks, it must be readable.
pub fn find(root: &Path, file: &Path, options: &RowOptions) -> Result<Vec<TaskEntry>> {
    let is_named = root == file;
    if file.is_dir() || !(is_named || file.is_file() && records::may_hold(file)) {
        return Ok(Vec::new());
    }
    let bytes = files::read(file)?;
    if !is_named && !bytes.starts_with(b"PAR1") && !records::mentions(&bytes, &["base_commit", "image_name"]) {
        return Ok(Vec::new());
    }
    let (format, content) = records::parse(file, bytes)?;
    let rows = content.into_records();
    if !is_named && !rows.as_ref().is_ok_and(|rows| rows.iter().any(is_task)) {
        return Ok(Vec::new());
    }
    let rows = rows?;
    let problem = "no row has a base_commit or a problem_statement; predictions and results go to --trials";
    ensure!(rows.iter().any(is_task), "{} holds no task: {problem}", file.display());
    let entry = |row: Record| {
        let (id, language, place) = (row.id()?.to_owned(), language(&row), row.place.clone());
        let entry = if pro::is_row(&row) {
            pro::entry
        } else if swesmith::is_row(&row) {
            swesmith::entry
        } else {
            swebench::entry
        };
        let entry = entry(root, file, row, options)?;
        Ok(TaskEntry { id, language, row: Some((place, format)), ..entry })
    };
    rows.into_iter().map(entry).collect()
}

pub fn is_task(row: &Record) -> bool {
    row.has("base_commit") || row.has("problem_statement") || swesmith::is_row(row)
}

/// Returns the language that the row states, or else that of most of the reference's files.
pub fn language(row: &Record) -> Option<String> {
    if let Some(stated) = ["repo_language", "language"].iter().find_map(|field| row.word(field).ok()?) {
        let stated = stated.to_lowercase();
        return Some(Language::name_of_extension(&stated).map_or(stated, str::to_owned));
    }
    let paths = row.text("patch").ok()?.lines().filter_map(|line| line.strip_prefix("+++ "));
    let extensions = paths.filter_map(|path| Some(path.trim_end().trim_end_matches('"').rsplit_once('.')?.1));
    let counts = extensions.filter_map(Language::name_of_extension).counts();
    counts.into_iter().max_by_key(|&(language, count)| (count, language)).map(|(language, _)| language.to_owned())
}

pub fn required_tests(row: &Record) -> Result<Vec<String>> {
    Ok([row.list("FAIL_TO_PASS")?, row.list("PASS_TO_PASS")?].concat())
}

/// Splits `owner/name`. Any other form is refused, because the host may clone the repository.
pub fn repo(row: &Record) -> Result<(&str, &str)> {
    let repo = row.required("repo")?;
    let is_name = |part: &str| {
        !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let parts = repo.split_once('/').filter(|(owner, name)| is_name(owner) && is_name(name));
    parts.ok_or_else(|| row.wrong("repo", &repo.into(), "a GitHub repository, as owner/name"))
}

pub fn base_commit(row: &Record) -> Result<&str> {
    let commit = row.required("base_commit")?;
    git::is_hash(commit).then_some(commit).ok_or_else(|| row.wrong("base_commit", &commit.into(), "a commit's hash"))
}

pub fn task(id: &str, row: &Record, context: Option<PathBuf>, parts: TaskParts) -> Result<Task> {
    let TaskParts { protocol, prompt, image, workdir, scripts: mut tests, timeout, rest } = parts;
    let ((owner, name), commit) = (repo(row)?, base_commit(row)?);
    row.required("patch")?;
    let (reference, required_tests) = (row.text("patch")?, required_tests(row)?);
    if row.word("test_patch")?.is_some() {
        tests.insert("test.patch".into(), File::plain(row.text("test_patch")?));
    }
    let digests = [Digest::of_parts([commit, reference, &rest]), Digest::of_parts(&required_tests)];
    let digest = Digest::of_parts(digests.into_iter().chain(tests.values().map(|file| Digest::of(&file.bytes))));

    let is_pro = matches!(protocol, Protocol::Pro(_));
    let user = (!is_pro).then(|| "0".to_owned());
    let url = format!("https://github.com/{owner}/{name}");
    let environment = Environment {
        image: ImageSource { name: Some(image), context, build_timeout: BUILD_TIMEOUT },
        repository: Repository { url: Some(url), commit: Some(commit.to_owned()), ..Repository::default() },
        workdir: Some(workdir.to_owned()),
        skips_entry_point: is_pro,
        user: user.clone(),
        ..Environment::default()
    };
    let verifier = Verifier {
        protocol,
        tests: tests.into(),
        timeout,
        user,
        variables: BTreeMap::new(),
        required_tests,
        fail_to_pass: row.list("FAIL_TO_PASS")?,
        separate: None,
    };
    Ok(Task::new(id, environment, Vec::new(), Step::solved_by(reference.into(), prompt, verifier), digest))
}
