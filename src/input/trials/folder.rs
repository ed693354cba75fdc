//! One trial's folder, as Harbor or Pier left it or as somebody trimmed it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::matching::{TaskNames, last_part};
use crate::input::harbor_result::{
    agent_config, by_key, exception_name, expense, result_harness, string, without_suffix,
};
use crate::input::results;
use crate::model::{AgentConfig, Harness, PatchSource, Rewards, Trial};
use crate::util::files;

/// Harbor's place, Pier's, and where people put it themselves.
const PATCH_PLACES: [&str; 3] = ["artifacts/logs/artifacts/model.patch", "artifacts/model.patch", "model.patch"];
const MARKS: [&str; 5] = ["artifacts", "agent", "verifier", "trial.log", "exception.txt"];

#[derive(Default)]
pub struct Lineage {
    /// The harness's id of the agent run behind this trial.
    pub origin: Option<String>,
    pub is_regrade: bool,
}

/// `None` when `path` is not a trial's folder.
pub fn read(
    path: &Path,
    job_harness: Option<Harness>,
    names: &TaskNames,
    notes: &mut Vec<String>,
) -> Option<(Trial, Lineage)> {
    let name = files::name(path);
    let result = json(path, "result.json");
    if !is_trial(path, &result, names) {
        return None;
    }
    let result = result.unwrap_or_else(|error| {
        notes.push(format!("{error:#}; the trial is read without it"));
        Value::Null
    });
    let config = match &result["config"] {
        Value::Null => json(path, "config.json").unwrap_or_default(),
        config => config.clone(),
    };

    let stated: Vec<_> =
        [&result["task_name"], &config["task"]["path"]].into_iter().filter_map(Value::as_str).collect();
    // A trial that names its task is never matched by a cut name, which could be another task's.
    let task = match stated.first() {
        Some(first) => stated.iter().find_map(|name| names.exact(name)).unwrap_or(last_part(first)),
        None => {
            let by_parent = || names.exact(&files::name(std::path::absolute(path).ok()?.parent()?));
            names.of_trial(&name).or_else(by_parent).unwrap_or(without_suffix(&name))
        }
    };

    // An agent can leave a link in place of its patch.
    let patch = PATCH_PLACES.iter().map(|place| path.join(place)).find(|patch| patch.exists());
    let patch =
        patch.filter(|patch| files::inside(path, patch).map_err(|error| notes.push(format!("{error:#}"))).is_ok());

    let source = &config["source_trial"];
    let lineage =
        Lineage { origin: string(&source["trial_id"]).or(string(&result["id"])), is_regrade: !source.is_null() };
    let trial = Trial {
        id: string(&result["trial_name"]).unwrap_or(name.clone()),
        task: task.to_owned(),
        path: path.to_owned(),
        patch: patch.map(PatchSource::File),
        log: own_file(path, &["verifier/test-stdout.txt"]),
        trajectory: own_file(path, &["agent/trajectory.json", "agent/mini-swe-agent.trajectory.json"]),
        config: agent(path, agent_config(&result, &config)),
        harness: result_harness(&result).or(job_harness),
        recorded: recorded(path, &result),
        exception: exception(path, &result),
        expense: expense(&result),
        run: None,
    };
    Some((trial, lineage))
}

/// The first of `names` that is there, and is no link to elsewhere.
pub fn own_file(trial: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| trial.join(name)).find(|file| file.is_file() && files::inside(trial, file).is_ok())
}

fn is_trial(path: &Path, result: &Result<Value>, names: &TaskNames) -> bool {
    let has_trial_name = || path.file_name().is_some_and(|name| name.to_string_lossy().contains("__"));
    let holds_no_folder = || files::list(path).is_ok_and(|children| !children.iter().any(|child| child.is_dir()));
    // A task may be called `agent`, so a marking folder must not be one of patches.
    let is_marked = || MARKS.iter().any(|mark| path.join(mark).exists() && names.exact(mark).is_none());
    match result {
        Ok(result) if result.get("task_name").or(result.get("trial_name")).is_some() => true,
        Ok(result) if result.get("n_total_trials").is_some() => false,
        _ if is_marked() => true,
        // `<task>/model.patch` is one of a plain folder's patches.
        _ if path.join("model.patch").exists() => {
            names.exact(&files::name(path)).is_none() || path.join("result.json").exists()
        }
        Err(_) => holds_no_folder(),
        Ok(_) => {
            has_trial_name()
                && ["result.json", "config.json"].iter().any(|file| path.join(file).exists())
                && holds_no_folder()
        }
    }
}

/// `Null` when there is no such file.
pub fn json(folder: &Path, name: &str) -> Result<Value> {
    let path = folder.join(name);
    if !path.exists() {
        return Ok(Value::Null);
    }
    serde_json::from_str(&files::read_text(&path)?).with_context(|| format!("{} is not valid JSON", path.display()))
}

/// Where the harness names neither the model nor the agent, the trajectory may.
fn agent(path: &Path, stated: AgentConfig) -> AgentConfig {
    if stated.model.is_some() || stated.agent.is_some() {
        return stated;
    }
    let agent = &json(path, "agent/trajectory.json").unwrap_or_default()["agent"];
    AgentConfig { model: string(&agent["model_name"]), agent: string(&agent["name"]), ..stated }
}

/// All that a harness knows of an agent's own error is that it exited, so mini-swe-agent is asked for the cause.
fn exception(path: &Path, result: &Value) -> Option<String> {
    let name = exception_name(result)?;
    let own = || string(&json(path, "agent/mini-swe-agent.trajectory.json").ok()?["info"]["exit_status"]);
    (name == "NonZeroAgentExitCodeError").then(own).flatten().or(Some(name))
}

pub fn job_harness(job: &Path) -> Option<Harness> {
    by_key(&json(job, "lock.json").ok()?, "pier", "harbor")
}

fn recorded(path: &Path, result: &Value) -> Rewards {
    match &result["verifier_result"]["rewards"] {
        Value::Null => {
            let read = |name| files::inside(path, &path.join(name)).and_then(|file| files::read(&file)).ok();
            results::rewards(read("verifier/reward.json").as_deref(), read("verifier/reward.txt").as_deref())
        }
        rewards => Rewards { json: Some(results::reward_from_object(rewards)), txt: None },
    }
}
