//! Reads a Harbor or Pier job. Its own `result.json` holds totals, which list each trial under its reward or exception.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::harbor::harness_by_key;
use super::matching::without_suffix;
use super::walk::{Visit, Walk};
use crate::input::{json, results};
use crate::model::{AgentConfig, Reward, Trial};
use crate::util::json::{entries, items};

pub fn read_folder(walk: &mut Walk, job: Visit) -> Result<bool> {
    let [lock, result] = ["lock.json", "result.json"].map(|name| json::read(&job.path.join(name)).unwrap_or_default());
    let (harness, evals) = (harness_by_key(&lock, "pier", "harbor"), &result["stats"]["evals"]);
    if harness.is_none() && evals.is_null() {
        return Ok(false);
    }
    let (harness, start) = (harness.or(job.harness), walk.trials.len());
    walk.enter(Visit { harness, ..job })?;
    let found = &mut walk.trials[start..];
    // If any trial has its own result, then the missing trials were removed on purpose.
    if found.iter().any(|trial| trial.path.join("result.json").exists()) {
        return Ok(true);
    }
    let mut totals: BTreeMap<_, _> = entries(evals).flat_map(|(key, eval)| listed_trials(key, eval, found)).collect();
    walk.formats.extend((!totals.is_empty()).then_some("a job's totals"));
    for (total, trial) in found.iter_mut().filter_map(|trial| Some((totals.remove(trial.id.as_str())?, trial))) {
        if trial.recorded_grade().is_none() {
            trial.recorded = total.recorded;
        }
        if trial.config == AgentConfig::default() {
            trial.config = total.config;
        }
        trial.exception = total.exception;
    }
    for (name, total) in totals {
        let task = walk.names.of_trial(name).unwrap_or(without_suffix(name)).into();
        walk.trials.push(Trial { id: name.into(), task, path: job.path.join("result.json"), harness, ..total });
    }
    Ok(true)
}

/// Returns the reward, exception and configuration of each trial in one configuration's totals, by name.
fn listed_trials<'a>(key: &str, eval: &'a Value, found: &[Trial]) -> BTreeMap<&'a str, Trial> {
    let mut listed = BTreeMap::<_, Trial>::new();
    for (exception, name) in names_by_key(&eval["exception_stats"]) {
        let trial = listed.entry(name).or_default();
        trial.recorded.json = Some(Reward::Unusable(format!("was not written ({exception})")));
        trial.exception = Some(exception.clone());
    }
    // Rewards come second, because a trial whose agent timed out is still graded.
    for (reward, name) in names_by_key(&eval["reward_stats"]["reward"]) {
        listed.entry(name).or_default().recorded.json = results::rewards(None, Some(reward.as_bytes())).txt;
    }
    let known = found.iter().find(|trial| listed.contains_key(&*trial.id) && trial.config != AgentConfig::default());
    let config = known.map_or_else(|| config_in(key), |trial| trial.config.clone());
    listed.values_mut().for_each(|trial| trial.config = config.clone());
    listed
}

/// A key of the totals is `<agent>__<model>__<dataset>` or `<agent>__<dataset>`.
fn config_in(key: &str) -> AgentConfig {
    match key.split("__").collect::<Vec<_>>()[..] {
        [agent, _] => AgentConfig { model: None, agent: Some(agent.into()), effort: None },
        [agent, model, _] => AgentConfig { model: Some(model.into()), agent: Some(agent.into()), effort: None },
        _ => AgentConfig::default(),
    }
}

fn names_by_key(lists: &Value) -> impl Iterator<Item = (&String, &str)> {
    entries(lists).flat_map(|(key, names)| items(names).iter().filter_map(move |name| Some((key, name.as_str()?))))
}
