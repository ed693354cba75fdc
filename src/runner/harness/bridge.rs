//! Calls the official `swebench` or `swesmith` package, which runs on the host and never runs what a row holds.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{HarnessFault, MAX_LOG_BYTES};
use crate::model::SweBench;
use crate::util::cancel::Cancel;
use crate::util::process::{Child, Exit, Output};
use crate::util::text;

const TIMEOUT: Duration = Duration::from_secs(600);
const LOG: &str = "test_output.txt";

pub struct Bridge<'a> {
    instance: &'a SweBench,
    pub recipe: Recipe,
}

/// How this version of the package runs a row.
#[derive(Deserialize)]
pub struct Recipe {
    /// The package's name and version.
    pub grader: String,
    pub script: String,
    /// The commands that it tries on a patch, in order.
    pub apply_commands: Vec<String>,
    /// Whether it cleans the tree between tries.
    pub starts_afresh: bool,
    /// How many times the usual time limit it gives this repository's tests.
    pub time_factor: f64,
    ignores_row_script: bool,
}

#[derive(Deserialize)]
pub struct Report {
    pub resolved: bool,
    pub log_is_usable: bool,
    /// The package's guess at why a log is not usable.
    pub suspicion: Option<String>,
    /// Each test's status, in the log parser's words.
    pub statuses: BTreeMap<String, String>,
    /// The required tests that count as passed.
    pub accepted: Vec<String>,
}

impl<'a> Bridge<'a> {
    pub fn open(instance: &'a SweBench, cancel: &Cancel) -> Result<Self> {
        Ok(Self { instance, recipe: ask(instance, None, cancel)? })
    }

    pub fn grade(&self, log: &str, cancel: &Cancel) -> Result<Report> {
        ask(self.instance, Some(log), cancel)
    }

    /// Reports name the version, because versions grade differently and a row names none.
    pub fn caveat(&self) -> String {
        let aside = if self.recipe.ignores_row_script { ", which ignores the row's own eval_script" } else { "" };
        format!("the eval script and the grading are those of {}{aside}", self.recipe.grader)
    }
}

fn ask<T: DeserializeOwned>(instance: &SweBench, log: Option<&str>, cancel: &Cancel) -> Result<T> {
    cancel.check()?;
    let fault = |problem: String| HarnessFault(format!("{}: {problem}", instance.python.display()));
    // Python imports from its working directory, so that is one in which nobody has put code.
    let folder = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
    if let Some(log) = log {
        std::fs::write(folder.path().join(LOG), log).context("cannot keep the tests' log; check TMPDIR")?;
    }
    let is_path = instance.python.components().count() > 1;
    let mut command =
        Command::new(if is_path { std::path::absolute(&instance.python)? } else { instance.python.clone() });
    command.args(["-X", "utf8", "-c", include_str!("scripts/bridge.py")]).current_dir(folder.path());

    let mut child = Child::spawn(&mut command, MAX_LOG_BYTES).map_err(|error| {
        fault(format!(
            "{}; give --swebench-python a Python in which you ran `pip install swebench`",
            error.root_cause()
        ))
    })?;
    let request = json!({"row": instance.row, "log": log.map(|_| LOG)});
    let output = child.finish(request.to_string().into_bytes(), TIMEOUT, cancel)?;
    if !output.succeeded() {
        return Err(fault(complaint(&output)).into());
    }
    let unreadable = |error| fault(format!("its answer is unreadable ({error}); check --swebench-python")).into();
    serde_json::from_slice(&output.stdout).map_err(unreadable)
}

/// The last line that Python prints is our own advice, or the exception.
fn complaint(output: &Output) -> String {
    let said = String::from_utf8_lossy(&output.stderr);
    match (output.exit, said.trim_end().lines().last()) {
        (Exit::Code(_), Some(last)) if said.contains("Traceback") => {
            let tested = "swebench 4.1.0 and 5.0.2, and swesmith 0.0.9 with swebench 4.1.0";
            format!("the benchmark's package crashed with {}; vaudit drives {tested}", text::brief(last))
        }
        (Exit::Code(_), Some(last)) => text::brief(last),
        _ => output.complaint(),
    }
}
