//! A SWE-bench row, or the folder that holds one as files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::TaskProblem;
use super::rows::{self, Particulars};
use crate::config::RowOptions;
use crate::input::table::records::{self, Content, ID, Record};
use crate::model::{File, Files, Protocol, SweBench, Task};
use crate::util::files;

const TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_YAML_BYTES: usize = 64 << 10;
/// The YAML parser's time grows with the square of their depth. Real files have a few.
const MAX_YAML_BRACKETS: usize = 1000;
const FILES: [(&str, &str); 4] = [
    ("patch", "gold.patch"),
    ("test_patch", "test.patch"),
    ("eval_script", "eval.sh"),
    ("problem_statement", "problem_statement.md"),
];

pub fn python(options: &RowOptions) -> PathBuf {
    options.swebench_python.clone().unwrap_or("python3".into())
}

/// `context` is a folder from which the image can be built.
pub fn load(id: &str, row: &Record, python: &Path, context: Option<PathBuf>) -> Result<Task> {
    if has_assets(row.get("image_assets")?) {
        bail!(TaskProblem::Unsupported(format!("{} needs image_assets, which vaudit cannot stage", row.place)));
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
    let particulars = Particulars {
        prompt: row.text("problem_statement")?.to_owned(),
        image: row.word("image")?.map_or_else(published, str::to_owned),
        workdir: "/testbed",
        scripts,
        timeout: TIMEOUT,
        rest: instance.to_string(),
        protocol: Protocol::SweBench(SweBench { python: python.to_owned(), row: instance }),
    };
    rows::task(id, row, context, particulars)
}

/// SWE-bench Multimodal's pictures, which its harness downloads for the tests.
fn has_assets(assets: &Value) -> bool {
    let parsed = assets.as_str().and_then(|text| serde_json::from_str(text).ok());
    let assets = parsed.as_ref().unwrap_or(assets);
    ["patch", "test_patch"].iter().any(|key| assets[key].as_array().is_some_and(|list| !list.is_empty()))
}

pub fn is_folder(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    // Terminal-Bench's old tasks have a `task.yaml` too.
    has("gold.patch") || has("task.yaml") && ["tests.json", "eval.sh", "test.patch"].into_iter().any(has)
}

/// As texts, so that version 4.10 stays that.
#[derive(Deserialize)]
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

pub fn read_folder(root: &Path, folder: &Path) -> Result<Record> {
    let path = |name| files::inside(root, &folder.join(name)).map(|_| folder.join(name));
    let yaml = path("task.yaml")?;
    let source = files::read_text(&yaml)?;
    ensure!(
        source.len() <= MAX_YAML_BYTES && source.matches(['[', '{']).count() <= MAX_YAML_BRACKETS,
        "{} is over the limit of 64 KiB or {MAX_YAML_BRACKETS} opening brackets",
        yaml.display()
    );
    let Metadata { repo, version, base_commit, image, log_parser, eval_type, image_assets } =
        serde_yaml_ng::from_str(&source).with_context(|| format!("{} is not a task's YAML", yaml.display()))?;
    let stated = [
        ("repo", repo),
        ("version", version),
        ("base_commit", base_commit),
        ("image", image),
        ("log_parser", log_parser),
        ("eval_type", eval_type),
    ];
    let mut fields: Vec<_> = stated.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
    fields.push(("image_assets".into(), image_assets));

    for (field, name) in FILES {
        let file = path(name)?;
        let text = String::from_utf8(files::read(&file)?).ok();
        let text = text.with_context(|| format!("{} is not UTF-8, which the harness needs", file.display()))?;
        fields.push((field.into(), text.into()));
    }
    let lists = path("tests.json")?;
    match records::read(&lists)?.content {
        Content::Object(object) => fields.extend(object.fields),
        Content::Records(_) => bail!("{} must be an object with FAIL_TO_PASS and PASS_TO_PASS", lists.display()),
    }
    Ok(Record { place: folder.display().to_string(), fields })
}
