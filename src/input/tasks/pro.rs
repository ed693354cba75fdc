//! Loads a SWE-Bench Pro row, with its scripts from a checkout of that benchmark's repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::rows::{self, TaskParts};
use super::{TaskDefinition, TaskEntry, TaskProblem};
use crate::config::RowOptions;
use crate::input::table::records::Record;
use crate::model::{File, Files, Pro, Protocol, Task};
use crate::util::files;

/// This is the harness's limit on Modal. Its local runs have none.
const TIMEOUT: Duration = Duration::from_secs(3600);
const ADVICE: &str = "clone https://github.com/scaleapi/SWE-bench_Pro-os and pass its folder as --pro-scripts";
/// This is the one task of its repository whose image is named like those of other repositories.
const PLAINLY_NAMED: &str = "instance_element-hq__element-web-ec0f940ef0e8e3b61078f145f34dc40d1938e6c5-vnan";

pub fn is_row(row: &Record) -> bool {
    ["before_repo_set_cmd", "selected_test_files_to_run", "dockerhub_tag"].iter().any(|field| row.has(field))
}

pub fn entry(root: &Path, file: &Path, row: Record, options: &RowOptions) -> Result<TaskEntry> {
    Ok(TaskEntry::new(root, file, "SWE-Bench Pro task", Box::new(ProTask { row, scripts: locate(file, options)? })))
}

#[derive(Debug)]
struct ProTask {
    row: Record,
    scripts: Option<PathBuf>,
}

impl TaskDefinition for ProTask {
    fn load(&self, entry: &TaskEntry, _: &BTreeMap<String, String>) -> Result<Task, TaskProblem> {
        let (id, row, folder) = (&entry.id, &self.row, self.scripts.as_deref());
        let found = folder.context("no run_scripts folder is beside the rows").and_then(|folder| scripts(id, folder));
        let lacking = found.as_ref().err().map(|error| format!("{error:#}; {ADVICE}"));
        let (scripts, exports) = found.unwrap_or_default();
        let pro = Pro {
            base_commit: rows::base_commit(row)?.to_owned(),
            exports,
            // The harness drops the lines before the last.
            install_tests: row.required("before_repo_set_cmd")?.lines().last().unwrap_or_default().to_owned(),
            selection: row.list("selected_test_files_to_run")?.join(","),
            lacking,
        };
        let tag = row.word("dockerhub_tag")?.map_or_else(|| published_tag(id, row), |tag| Ok(tag.to_owned()))?;
        let parts = TaskParts {
            prompt: prompt(row)?,
            image: format!("jefzda/sweap-images:{tag}"),
            workdir: "/app",
            scripts,
            timeout: TIMEOUT,
            rest: [&pro.exports, &pro.install_tests, &pro.selection].map(String::as_str).join("\0"),
            protocol: Protocol::Pro(pro),
        };
        Ok(rows::task(id, row, None, parts)?)
    }

    fn scripts(&self, id: &str) -> Vec<PathBuf> {
        let parents = ["run_scripts", "dockerfiles/base_dockerfile", "dockerfiles/instance_dockerfile"];
        self.scripts.iter().flat_map(|folder| parents.map(|parent| folder.join(parent).join(id))).collect()
    }

    fn required_tests(&self) -> Option<Vec<String>> {
        rows::required_tests(&self.row).ok()
    }
}

/// Finds the folder that holds `run_scripts`: the one given, or that of the rows, or the one above either.
fn locate(rows: &Path, options: &RowOptions) -> Result<Option<PathBuf>> {
    let near =
        |start: &Path| [start.to_owned(), start.join("..")].into_iter().find(|path| path.join("run_scripts").is_dir());
    let beside_rows = || near(&Path::new(".").join(rows.parent()?));
    let Some(given) = &options.pro_scripts else { return Ok(beside_rows()) };
    near(given).map(Some).with_context(|| format!("{} has no run_scripts; {ADVICE}", given.display()))
}

/// Builds the prompt as agents get it.
fn prompt(row: &Record) -> Result<String> {
    let mut prompt = row.text("problem_statement")?.to_owned();
    for (field, heading) in [("requirements", "Requirements"), ("interface", "New interfaces introduced")] {
        if row.word(field)?.is_some() {
            prompt += &format!("\n\n{heading}:\n{}", row.text(field)?);
        }
    }
    Ok(prompt)
}

/// Reads the run script and the parser, and turns the Dockerfiles' `ENV` lines into exports.
fn scripts(id: &str, folder: &Path) -> Result<(Files, String)> {
    // The harness reads these as text, which makes every line end a plain one.
    let read =
        |path: String| anyhow::Ok(files::read_text(&files::inside(folder, &folder.join(path))?)?.replace("\r\n", "\n"));
    let mut scripts = Files::new();
    for name in [Pro::RUN_SCRIPT, Pro::PARSER] {
        scripts.insert(name.into(), File::plain(read(format!("run_scripts/{id}/{name}"))?));
    }
    let mut exports = String::new();
    for stage in ["base", "instance"] {
        let dockerfile = read(format!("dockerfiles/{stage}_dockerfile/{id}/Dockerfile"))?;
        let settings = dockerfile.lines().filter_map(|line| line.trim().strip_prefix("ENV"));
        exports.extend(settings.map(|setting| format!("export{setting}\n")));
    }
    Ok((scripts, exports))
}

/// Derives the image's tag for old rows, which have no `dockerhub_tag`.
fn published_tag(id: &str, row: &Record) -> Result<String> {
    let (owner, name) = rows::repo(row)?;
    let (repository, instance) = (format!("{owner}.{name}").to_lowercase(), id.replace("instance_", ""));
    let tag = if id == PLAINLY_NAMED {
        format!("{repository}-{instance}")
    } else {
        let repository = repository.replace("element-hq.element-web", "element-hq.element");
        format!("{repository}-{}", instance.strip_suffix("-vnan").unwrap_or(&instance))
    };
    Ok(tag.chars().take(128).collect())
}
