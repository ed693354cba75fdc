//! Reads one trial's folder, as Harbor or Pier wrote it or with some of its files removed.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::artifacts;
use super::matching::{TaskNames, last_part, without_suffix};
use super::walk::{Visit, Walk, own_file};
use crate::input::json::{self, string};
use crate::input::{results, trajectory};
use crate::model::{AgentConfig, Expense, Harness, Overrides, PatchSource, Rewards, Trial};
use crate::util::files;
use crate::util::json::{entries, items};

/// Harbor uses the first place and Pier the second. People who tidy a trial use the third.
const PATCH_PLACES: [&str; 3] = ["artifacts/logs/artifacts/model.patch", "artifacts/model.patch", "model.patch"];
const TYPICAL_ENTRIES: [&str; 5] = ["artifacts", "agent", "verifier", "trial.log", "exception.txt"];
const ATIF_TRAJECTORY: &str = "agent/trajectory.json";
const MINI_TRAJECTORY: &str = "agent/mini-swe-agent.trajectory.json";

pub fn read_folder(walk: &mut Walk, visit: Visit) -> Result<bool> {
    let (path, result_file) = (visit.path, visit.path.join("result.json"));
    let result = if result_file.exists() { json::read(&result_file) } else { Ok(Value::Null) };
    if !is_trial(visit, &result, &walk.names) {
        return Ok(false);
    }
    let result = walk.or_note(result, "the trial is read without it").unwrap_or_default();
    let config = match &result["config"] {
        Value::Null => json::read(&path.join("config.json")).unwrap_or_default(),
        config => config.clone(),
    };
    // An agent can leave a link in place of its patch.
    let patch = PATCH_PLACES.iter().map(|place| path.join(place)).find(|patch| patch.exists());
    let patch =
        patch.filter(|patch| files::inside(path, patch).map_err(|error| walk.notes.push(format!("{error:#}"))).is_ok());
    let stated = from_result(path, &result, &config);
    let mut trial = Trial {
        task: task_id(path, [&result["task_name"], &config["task"]["path"]], &walk.names),
        patch: patch.map(PatchSource::File),
        has_artifacts: artifacts::has_manifest(path),
        log: own_file(path, &["verifier/test-stdout.txt"]),
        trajectory: own_file(path, &[ATIF_TRAJECTORY, MINI_TRAJECTORY]),
        harness: stated.harness.or(visit.harness),
        ..stated
    };
    fill_gaps(&mut trial);
    let format = match trial.harness {
        Some(Harness::Harbor) => "Harbor jobs",
        Some(Harness::Pier) => "Pier jobs",
        None => "trial folders",
    };
    walk.add(format, trial);
    Ok(true)
}

/// Reads the trial called `name` in `job` from its `result.json` alone.
pub fn read_result(job: &Path, name: &str) -> Result<Trial> {
    let result = json::read_in_job(job, &job.join(name).join("result.json"))?;
    Ok(from_result(&job.join(name), &result, &result["config"]))
}

fn is_trial(Visit { path, children, .. }: Visit, result: &Result<Value>, names: &TaskNames) -> bool {
    let has = |name: &str| path.join(name).exists();
    match result {
        Ok(result) if result.get("task_name").or(result.get("trial_name")).is_some() => true,
        Ok(result) if result.get("n_total_trials").is_some() => false,
        // A folder called `agent` could also hold the patches of a task with that name.
        _ if TYPICAL_ENTRIES.iter().any(|entry| has(entry) && names.exact(entry).is_none()) => true,
        // `<task>/model.patch` is a plain patch.
        _ if has("model.patch") => names.exact(&files::name(path)).is_none() || has("result.json"),
        _ if children.iter().any(|child| child.is_dir()) => false,
        Ok(_) => files::name(path).contains("__") && (has("result.json") || has("config.json")),
        Err(_) => true,
    }
}

/// A trial that states its task is never matched by its folder's name, which could be cut from another task's.
fn task_id(path: &Path, stated: [&Value; 2], names: &TaskNames) -> String {
    let (name, stated) = (files::name(path), stated.into_iter().filter_map(Value::as_str).collect_vec());
    let by_parent = || names.exact(&files::name(std::path::absolute(path).ok()?.parent()?));
    match stated.first() {
        Some(first) => stated.iter().find_map(|name| names.exact(name)).unwrap_or(last_part(first)).into(),
        None => names.of_trial(&name).or_else(by_parent).unwrap_or(without_suffix(&name)).into(),
    }
}

fn from_result(path: &Path, result: &Value, config: &Value) -> Trial {
    let (name, steps) = (files::name(path), items(&result["step_results"]));
    let (ran, asked, rewards) = (&result["agent_info"], &config["agent"], &result["verifier_result"]["rewards"]);
    let total = |amount: fn(&Value) -> Option<f64>| amount(result).or_else(|| steps.iter().map(amount).sum1()?);
    Trial {
        task: string(&result["task_name"]).unwrap_or(without_suffix(&name).into()),
        id: string(&result["trial_name"]).unwrap_or(name),
        path: path.to_owned(),
        config: AgentConfig {
            model: string(&ran["model_info"]["name"]).or(string(&asked["model_name"])),
            agent: string(&ran["name"]).or(string(&asked["name"])),
            effort: string(&asked["kwargs"]["reasoning_effort"]),
        },
        harness: harness_by_key(result, "n_agent_steps", "verifier_environment_mode"),
        recorded: Rewards { json: (!rewards.is_null()).then(|| results::reward_from_object(rewards)), txt: None },
        exception: [result].into_iter().chain(steps).find_map(|part| string(&part["exception_info"]["exception_type"])),
        reward_valid: result["reward_valid"].as_bool(),
        overrides: overrides(config),
        expense: Expense {
            output_tokens: total(|part| Expense::amount(&part["agent_result"]["n_output_tokens"])),
            seconds: total(|part| {
                let time = |key| json::timestamp(&part["agent_execution"][key]);
                Some(time("finished_at")? - time("started_at")?).filter(|seconds| *seconds >= 0.0)
            }),
            cost: total(|part| Expense::amount(&part["agent_result"]["cost_usd"])),
        },
        original_id: string(&config["source_trial"]["trial_id"]).or(string(&result["id"])),
        is_regrade: !config["source_trial"].is_null(),
        ..Trial::default()
    }
}

fn overrides(config: &Value) -> Overrides {
    let (environment, verifier) = (&config["environment"], &config["verifier"]);
    let positive = |value: &Value| value.as_f64().filter(|number| *number > 0.0);
    let variables = |table: &Value| {
        entries(table).filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into()))).collect()
    };
    Overrides {
        harness: Harness::default(),
        seconds: positive(&verifier["override_timeout_sec"]),
        max_seconds: positive(&verifier["max_timeout_sec"]),
        multiplier: positive(&config["verifier_timeout_multiplier"]).or(positive(&config["timeout_multiplier"])),
        cpus: positive(&environment["override_cpus"]),
        memory_mb: positive(&environment["override_memory_mb"]).map(|megabytes| megabytes as u64),
        storage_mb: positive(&environment["override_storage_mb"]).map(|megabytes| megabytes as u64),
        variables: variables(&environment["env"]),
        verifier_variables: variables(&verifier["env"]),
    }
}

/// Takes what `result.json` does not say from the trial's reward files and trajectories.
fn fill_gaps(Trial { path, config, recorded, exception, .. }: &mut Trial) {
    if *recorded == Rewards::default() {
        let read = |name| files::read(&own_file(path, &[name])?).ok();
        *recorded = results::rewards(read("verifier/reward.json").as_deref(), read("verifier/reward.txt").as_deref());
    }
    let header = |name| trajectory::read_header(&path.join(name)).unwrap_or_default();
    if config.model.is_none() && config.agent.is_none() {
        *config = AgentConfig { effort: config.effort.take(), ..header(ATIF_TRAJECTORY).config };
    }
    // The harness knows only that the agent exited with an error, while mini-swe-agent records the cause.
    if exception.as_deref() == Some("NonZeroAgentExitCodeError") {
        *exception = header(MINI_TRAJECTORY).exit_status.or(exception.take());
    }
}

/// Tells the harnesses apart by a key that only one of them writes.
pub fn harness_by_key(json: &Value, pier: &str, harbor: &str) -> Option<Harness> {
    json.get(pier).map(|_| Harness::Pier).or(json.get(harbor).map(|_| Harness::Harbor))
}
