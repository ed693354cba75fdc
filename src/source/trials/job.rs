//! A job's own `result.json`, which names each trial under its reward or its exception.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::folder::{self, Lineage};
use super::matching::{TaskNames, without_suffix};
use crate::model::{AgentConfig, Harness, Reward, Rewards, Trial};
use crate::results;

/// Completes the `trials` of a job that was shared without their own results, and says if it did.
/// Where any has its own, the others were taken out on purpose.
pub fn add_totals(job: &Path, harness: Option<Harness>, names: &TaskNames, trials: &mut Vec<(Trial, Lineage)>) -> bool {
    if trials.iter().any(|(trial, _)| trial.path.join("result.json").exists()) {
        return false;
    }
    let result = folder::json(job, "result.json").unwrap_or_default();
    let mut totals = BTreeMap::new();
    for (_, eval) in entries(&result["stats"]["evals"]) {
        // A reward comes second, since a trial whose agent timed out is graded all the same.
        for (exception, listed) in entries(&eval["exception_stats"]) {
            totals.extend(texts(listed).map(|name| (name, Reward::Unusable(format!("was not written ({exception})")))));
        }
        for (reward, listed) in entries(&eval["reward_stats"]["reward"]) {
            let reward = results::rewards(None, Some(reward.as_bytes())).txt;
            totals.extend(texts(listed).filter_map(|name| Some((name, reward.clone()?))));
        }
    }
    let any = !totals.is_empty();

    for (trial, _) in trials.iter_mut() {
        let total = totals.remove(trial.id.as_str());
        if trial.recorded == Rewards::default() {
            trial.recorded.json = total;
        }
    }
    trials.extend(totals.into_iter().map(|(name, reward)| {
        let trial = Trial {
            id: name.to_owned(),
            task: names.of_trial(name).unwrap_or(without_suffix(name)).to_owned(),
            path: job.join("result.json"),
            patch: None,
            log: None,
            trajectory: None,
            config: AgentConfig::default(),
            harness,
            recorded: Rewards { json: Some(reward), txt: None },
        };
        (trial, Lineage::default())
    }));
    any
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
