//! Loads a SWE-smith row. Its patch plants a bug in a sound repository, whose own tests then grade the fix.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::{TaskDefinition, TaskEntry, TaskProblem, rows};
use crate::config::RowOptions;
use crate::input::table::records::{ID, Record};
use crate::model::{Digest, Environment, Folder, ImageSource, Protocol, Repository, Step, SweBench, Task, Verifier};
use crate::util::{patch, text};

/// This is the harness's usual limit. The `swesmith` package says which repositories get a multiple of it.
const TIMEOUT: Duration = Duration::from_secs(90);

/// Other datasets have an `image_name` too, but their tests come as a patch.
pub fn is_row(row: &Record) -> bool {
    row.has("image_name") && row.has("FAIL_TO_PASS") && row.word("test_patch").is_ok_and(|patch| patch.is_none())
}

pub fn entry(root: &Path, file: &Path, row: Record, options: &RowOptions) -> Result<TaskEntry> {
    let python = options.swebench_python.clone().unwrap_or("python3".into());
    Ok(TaskEntry::new(root, file, "SWE-smith task", Box::new(SweSmithTask { row, python })))
}

#[derive(Debug)]
struct SweSmithTask {
    row: Record,
    python: PathBuf,
}

impl TaskDefinition for SweSmithTask {
    fn load(&self, entry: &TaskEntry, _: &BTreeMap<String, String>) -> Result<Task, TaskProblem> {
        let (row, (owner, name)) = (&self.row, rows::repo(&self.row)?);
        row.required("patch")?;
        let bug = row.text("patch")?;
        let fix = patch::reverse(bug.as_bytes()).with_context(|| format!("{}: cannot reverse patch", row.place))?;
        // Early rows name their image without its account.
        let published = || format!("swebench/swesmith.x86_64.{}", name.to_lowercase().replace("__", "_1776_"));
        let image = row.word("image_name")?.filter(|image| image.contains('/')).map_or_else(published, str::to_owned);
        let instance = json!({
            ID: entry.id,
            "repo": row.required("repo")?,
            "image_name": image,
            "patch": bug,
            "FAIL_TO_PASS": row.list("FAIL_TO_PASS")?,
            "PASS_TO_PASS": row.list("PASS_TO_PASS")?,
        });
        let setup = format!("bug={}\n{}", text::shell_word(bug), include_str!("plant_bug.sh"));
        let digest = Digest::of_parts([&instance.to_string(), &setup]);
        let environment = Environment {
            image: ImageSource { name: Some(image), context: None, build_timeout: rows::BUILD_TIMEOUT },
            repository: Repository { url: Some(format!("https://github.com/{owner}/{name}")), ..Repository::default() },
            workdir: Some("/testbed".into()),
            user: Some("0".into()),
            setup: Some(setup),
            ..Environment::default()
        };
        let verifier = Verifier {
            protocol: Protocol::SweBench(SweBench { python: self.python.clone(), row: instance }),
            tests: Folder::default(),
            timeout: TIMEOUT,
            user: environment.user.clone(),
            variables: BTreeMap::new(),
            required_tests: rows::required_tests(row)?,
            fail_to_pass: row.list("FAIL_TO_PASS")?,
            separate: None,
        };
        let prompt = row.text("problem_statement")?.to_owned();
        Ok(Task::new(&entry.id, environment, Vec::new(), Step::solved_by(fix, prompt, verifier), digest))
    }
}
