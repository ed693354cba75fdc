//! Loads a SWE-bench row, or a folder that holds one as files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::rows::{self, TaskParts};
use super::{TaskDefinition, TaskEntry, TaskProblem, root_of};
use crate::config::RowOptions;
use crate::input::table::records::{self, Content, ID, Record};
use crate::model::{File, Files, Protocol, SweBench, Task};
use crate::util::files;
use crate::util::json::items;

const TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_YAML_BYTES: usize = 64 << 10;
/// The YAML parser's time grows with the square of the brackets' depth. Real files have a few.
const MAX_YAML_BRACKETS: usize = 1000;
const FILES: [(&str, &str); 4] = [
    ("patch", "gold.patch"),
    ("test_patch", "test.patch"),
    ("eval_script", "eval.sh"),
    ("problem_statement", "problem_statement.md"),
];

/// Finds a task that is a folder. [`rows::find`] finds those that are rows.
pub fn find(root: &Path, folder: &Path, options: &RowOptions) -> Result<Vec<TaskEntry>> {
    if !is_folder(folder) {
        return Ok(Vec::new());
    }
    let root = root_of(root, folder);
    let row = read_folder(root, folder).map_err(TaskProblem::from);
    let language = row.as_ref().ok().and_then(rows::language);
    let definition = Box::new(SweBenchTask { row, python: options.swebench_python.clone() });
    Ok(vec![TaskEntry { language, ..TaskEntry::new(root, folder, "SWE-bench task folder", definition) }])
}

pub fn entry(root: &Path, file: &Path, row: Record, options: &RowOptions) -> Result<TaskEntry> {
    let definition = Box::new(SweBenchTask { row: Ok(row), python: options.swebench_python.clone() });
    Ok(TaskEntry::new(root, file, "SWE-bench task", definition))
}

#[derive(Debug)]
struct SweBenchTask {
    row: Result<Record, TaskProblem>,
    python: Option<PathBuf>,
}

impl TaskDefinition for SweBenchTask {
    fn swebench_row(&self) -> Option<&Record> {
        self.row.as_ref().ok()
    }

    fn load(&self, entry: &TaskEntry, _: &BTreeMap<String, String>) -> Result<Task, TaskProblem> {
        let (id, row) = (&entry.id, self.row.as_ref().map_err(Clone::clone)?);
        if has_assets(row.get("image_assets")?) {
            let reason = format!("{} needs image_assets, which vaudit cannot stage", row.place);
            return Err(TaskProblem::Unsupported(reason));
        }
        row.required("test_patch")?;
        let version = match row.get("version")? {
            Value::Number(number) => number.to_string(),
            _ => row.text("version")?.trim().to_owned(),
        };
        let mut instance = json!({
            ID: id,
            "repo": row.required("repo")?,
            "version": version,
            "base_commit": rows::base_commit(row)?,
            "test_patch": row.text("test_patch")?,
            "FAIL_TO_PASS": row.list("FAIL_TO_PASS")?,
            "PASS_TO_PASS": row.list("PASS_TO_PASS")?,
        });
        let mut scripts = Files::new();
        for field in ["image", "eval_script", "log_parser", "eval_type"] {
            row.word(field)?.into_iter().for_each(|value| instance[field] = value.into());
        }
        if row.word("eval_script")?.is_some() {
            scripts.insert("eval.sh".into(), File::plain(row.text("eval_script")?));
        }
        // Docker Hub allows no double underscore.
        let published = || format!("swebench/sweb.eval.x86_64.{}:latest", id.to_lowercase().replace("__", "_1776_"));
        let python = self.python.clone().unwrap_or("python3".into());
        let parts = TaskParts {
            prompt: row.text("problem_statement")?.to_owned(),
            image: row.word("image")?.map_or_else(published, str::to_owned),
            workdir: "/testbed",
            scripts,
            timeout: TIMEOUT,
            rest: instance.to_string(),
            protocol: Protocol::SweBench(SweBench { python, row: instance }),
        };
        let can_build = files::inside(&entry.root, &entry.folder.join("Dockerfile")).is_ok();
        Ok(rows::task(id, row, can_build.then(|| entry.folder.clone()), parts)?)
    }
}

/// Tells whether the tests need pictures, which SWE-bench Multimodal's harness downloads.
fn has_assets(assets: &Value) -> bool {
    let parsed = assets.as_str().and_then(|text| serde_json::from_str(text).ok());
    let assets = parsed.as_ref().unwrap_or(assets);
    ["patch", "test_patch"].iter().any(|key| !items(&assets[key]).is_empty())
}

pub fn is_folder(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    // Terminal-Bench's old tasks have a `task.yaml` too.
    has("gold.patch") || has("task.yaml") && ["tests.json", "eval.sh", "test.patch"].into_iter().any(has)
}

/// The fields of `task.yaml`. They are read as text, so that version 4.10 does not become 4.1.
#[derive(Deserialize, Serialize)]
struct Metadata {
    repo: Option<String>,
    version: Option<String>,
    base_commit: Option<String>,
    image: Option<String>,
    log_parser: Option<String>,
    eval_type: Option<String>,
    #[serde(default)]
    image_assets: Value,
}

fn read_folder(root: &Path, folder: &Path) -> Result<Record> {
    let path = |name| files::inside(root, &folder.join(name)).map(|_| folder.join(name));
    let yaml = path("task.yaml")?;
    let source = files::read_text(&yaml)?;
    let shown = yaml.display();
    let is_small = source.len() <= MAX_YAML_BYTES && source.matches(['[', '{']).count() <= MAX_YAML_BRACKETS;
    ensure!(is_small, "{shown} is over the limit of 64 KiB or {MAX_YAML_BRACKETS} opening brackets");
    let metadata: Metadata =
        serde_yaml_ng::from_str(&source).with_context(|| format!("{shown} is not a task's YAML"))?;
    let mut fields = Record::of(String::new(), json!(metadata))?.fields;
    for (field, name) in FILES {
        let file = path(name)?;
        let text = String::from_utf8(files::read(&file)?).ok();
        let text = text.with_context(|| format!("{} is not UTF-8, which the harness needs", file.display()))?;
        fields.push((field.into(), text.into()));
    }
    let lists = path("tests.json")?;
    match records::read(&lists)? {
        Content::Object(object) => fields.extend(object.fields),
        Content::Records(_) => bail!("{} must be an object with FAIL_TO_PASS and PASS_TO_PASS", lists.display()),
    }
    Ok(Record { place: folder.display().to_string(), fields })
}
