//! A job's own `result.json`, which names each trial under its reward or its exception.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::folder::{self, Lineage};
use super::matching::TaskNames;
use crate::input::harbor_result::without_suffix;
use crate::input::results;
use crate::model::{AgentConfig, Harness, Reward, Rewards, Trial};

/// Completes the `trials` of a job that was shared without their own results, and says if it did.
/// Where any has its own, the others were taken out on purpose.
pub fn add_totals(job: &Path, harness: Option<Harness>, names: &TaskNames, trials: &mut Vec<(Trial, Lineage)>) -> bool {
    if trials.iter().any(|(trial, _)| trial.path.join("result.json").exists()) {
        return false;
    }
    let result = folder::json(job, "result.json").unwrap_or_default();
    let mut totals = BTreeMap::new();
    for (key, eval) in entries(&result["stats"]["evals"]) {
        let mut listed = BTreeMap::<_, Total>::new();
        for (exception, names) in entries(&eval["exception_stats"]) {
            let reward = Reward::Unusable(format!("was not written ({exception})"));
            let total = Total { reward: Some(reward), exception: Some(exception.clone()), ..Total::default() };
            listed.extend(texts(names).map(|name| (name, total.clone())));
        }
        // A reward comes second, since a trial whose agent timed out is graded all the same.
        for (reward, names) in entries(&eval["reward_stats"]["reward"]) {
            let reward = results::rewards(None, Some(reward.as_bytes())).txt;
            texts(names).for_each(|name| listed.entry(name).or_default().reward.clone_from(&reward));
        }
        let own = trials.iter().filter(|(trial, _)| listed.contains_key(trial.id.as_str()));
        let config = own.map(|(trial, _)| trial.config.clone()).find(|config| *config != AgentConfig::default());
        let config = config.unwrap_or_else(|| config_in(key));
        totals.extend(listed.into_iter().map(|(name, total)| (name, Total { config: config.clone(), ..total })));
    }
    let any = !totals.is_empty();

    for (trial, _) in trials.iter_mut() {
        if let Some(total) = totals.remove(trial.id.as_str()) {
            total.complete(trial);
        }
    }
    trials.extend(totals.into_iter().map(|(name, total)| {
        let task = names.of_trial(name).unwrap_or(without_suffix(name)).to_owned();
        let mut trial = Trial { id: name.to_owned(), task, path: job.join("result.json"), harness, ..Trial::default() };
        total.complete(&mut trial);
        (trial, Lineage::default())
    }));
    any
}

/// What the totals say of one trial.
#[derive(Clone, Default)]
struct Total {
    reward: Option<Reward>,
    exception: Option<String>,
    config: AgentConfig,
}

impl Total {
    fn complete(self, trial: &mut Trial) {
        if trial.recorded == Rewards::default() {
            trial.recorded.json = self.reward;
        }
        if trial.config == AgentConfig::default() {
            trial.config = self.config;
        }
        trial.exception = self.exception;
    }
}

/// Totals are kept under `<agent>__<model>__<dataset>`, or without the model.
fn config_in(key: &str) -> AgentConfig {
    let (agent, model) = match key.split("__").collect::<Vec<_>>()[..] {
        [agent, _] => (Some(agent), None),
        [agent, model, _] => (Some(agent), Some(model)),
        _ => (None, None),
    };
    AgentConfig { model: model.map(str::to_owned), agent: agent.map(str::to_owned), effort: None }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
