//! Finding rows of tasks, and reading what SWE-bench's and SWE-Bench Pro's have in common.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::{Source, TaskEntry, pro, swebench};
use crate::config::RowOptions;
use crate::input::table::records::{self, Record};
use crate::model::{
    Digest, Environment, File, Files, ImageSource, Language, Protocol, Reference, Repository, Task, Verifier,
};
use crate::util::files;

const BUILD_TIMEOUT: Duration = Duration::from_secs(3600);

/// What differs between the two benchmarks.
pub struct Particulars {
    pub protocol: Protocol,
    pub prompt: String,
    pub image: String,
    pub workdir: &'static str,
    /// Beside `test.patch`.
    pub scripts: Files,
    pub timeout: Duration,
    /// All else that can change a result.
    pub rest: String,
}

pub fn in_file(file: &Path, options: &RowOptions) -> Result<Vec<TaskEntry>> {
    let document = records::read(file)?;
    let rows = document.content.into_records()?;
    ensure!(!rows.is_empty(), "{} holds no task", file.display());
    ensure!(
        rows.iter().any(is_task),
        "{} holds no task: no row has a base_commit or a problem_statement; predictions and results go to --trials",
        file.display()
    );
    without_repeats(entries(rows, document.format, file, file, options)?)
}

/// Files that hold something else are passed over, but one that cannot be read might hold tasks.
pub fn in_folder(folder: &Path, options: &RowOptions) -> Result<Vec<TaskEntry>> {
    let mut all = Vec::new();
    for file in files::list(folder)?.iter().filter(|path| path.is_file() && records::may_hold(path)) {
        let bytes = files::read(file)?;
        if !bytes.starts_with(b"PAR1") && !records::mentions(&bytes, &["base_commit"]) {
            continue;
        }
        let document = records::parse(file, bytes)?;
        if let Ok(rows) = document.content.into_records()
            && rows.iter().any(is_task)
        {
            all.extend(entries(rows, document.format, file, folder, options)?);
        }
    }
    without_repeats(all)
}

pub fn is_task(row: &Record) -> bool {
    row.has("base_commit") || row.has("problem_statement")
}

fn entries(
    rows: Vec<Record>,
    form: &'static str,
    file: &Path,
    root: &Path,
    options: &RowOptions,
) -> Result<Vec<TaskEntry>> {
    let scripts = rows.iter().any(pro::is_row).then(|| pro::locate(file, options)).transpose()?.flatten();
    let entry = |row: Record| {
        let (id, language) = (row.id()?.to_owned(), language(&row));
        let source = if pro::is_row(&row) {
            Source::Pro { row, form, scripts: scripts.clone() }
        } else {
            Source::SweBench { row, form, python: swebench::python(options) }
        };
        Ok(TaskEntry { id, name: None, language, folder: file.to_owned(), root: root.to_owned(), source })
    };
    rows.into_iter().map(entry).collect()
}

/// Lite and Verified are parts of the full set, so one folder can well hold a row twice.
fn without_repeats(entries: Vec<TaskEntry>) -> Result<Vec<TaskEntry>> {
    let mut unique = BTreeMap::<String, TaskEntry>::new();
    for entry in entries {
        let Some(first) = unique.get(&entry.id) else {
            unique.insert(entry.id.clone(), entry);
            continue;
        };
        let content = |entry: &TaskEntry| entry.load(&BTreeMap::new()).ok().map(|task| (task.digest, task.prompt));
        if content(first) != content(&entry) {
            bail!("{} and {} are different tasks with the id {}; keep one", first.place(), entry.place(), entry.id);
        }
    }
    Ok(unique.into_values().collect())
}

/// As the row says, or else that of most of the reference's files.
pub fn language(row: &Record) -> Option<String> {
    if let Some(stated) = ["repo_language", "language"].iter().find_map(|field| row.word(field).ok()?) {
        let stated = stated.to_lowercase();
        return Some(Language::name_of_extension(&stated).map_or(stated, str::to_owned));
    }
    let mut counts = HashMap::<_, usize>::new();
    let paths = row.text("patch").ok()?.lines().filter_map(|line| line.strip_prefix("+++ "));
    for language in
        paths.filter_map(|path| Language::name_of_extension(path.trim_end().trim_end_matches('"').rsplit_once('.')?.1))
    {
        *counts.entry(language).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(language, count)| (count, language)).map(|(language, _)| language.to_owned())
}

pub fn required_tests(row: &Record) -> Result<Vec<String>> {
    Ok([row.list("FAIL_TO_PASS")?, row.list("PASS_TO_PASS")?].concat())
}

/// `owner/name`. The host may clone it, so it can be nothing else.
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
    let is_hash = commit.len() >= 7 && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some(commit).ok_or_else(|| row.wrong("base_commit", &commit.into(), "a commit's hash"))
}

pub fn task(id: &str, row: &Record, context: Option<PathBuf>, particulars: Particulars) -> Result<Task> {
    let Particulars { protocol, prompt, image, workdir, scripts: mut tests, timeout, rest } = particulars;
    let ((owner, name), commit) = (repo(row)?, base_commit(row)?);
    row.required("patch")?;
    let (reference, required_tests) = (row.text("patch")?, required_tests(row)?);
    if row.word("test_patch")?.is_some() {
        tests.insert("test.patch".into(), File::plain(row.text("test_patch")?));
    }
    let parts = [Digest::of_parts([commit, reference, &rest]), Digest::of_parts(&required_tests)];
    let digest = Digest::of_parts(parts.into_iter().chain(tests.values().map(|file| Digest::of(&file.bytes))));

    let is_pro = matches!(protocol, Protocol::Pro(_));
    let user = (!is_pro).then(|| "0".to_owned());
    let environment = Environment {
        image: ImageSource { name: Some(image), context, build_timeout: BUILD_TIMEOUT },
        repository: Repository {
            url: Some(format!("https://github.com/{owner}/{name}")),
            commit: Some(commit.to_owned()),
            ..Repository::default()
        },
        workdir: Some(workdir.to_owned()),
        skips_entry_point: is_pro,
        user: user.clone(),
        ..Environment::default()
    };
    let verifier =
        Verifier { protocol, tests, timeout, user, variables: BTreeMap::new(), required_tests, separate: None };
    let files = Files::from([(Reference::PATCH.into(), File::plain(reference))]);
    let reference = Reference { files, variables: BTreeMap::new(), timeout };
    Ok(Task { id: id.to_owned(), digest, prompt, environment, verifier, reference })
}
