//! The `result.json` that Harbor and Pier write for a trial.

use serde_json::Value;

use super::json::timestamp as moment;
use crate::model::{AgentConfig, Expense, Harness};

/// What ran, else what `config` asked for.
pub fn agent_config(result: &Value, config: &Value) -> AgentConfig {
    let (ran, asked) = (&result["agent_info"], &config["agent"]);
    AgentConfig {
        model: string(&ran["model_info"]["name"]).or(string(&asked["model_name"])),
        agent: string(&ran["name"]).or(string(&asked["name"])),
        effort: string(&asked["kwargs"]["reasoning_effort"]),
    }
}

/// Of the trial, or of one of its steps.
pub fn exception_name(result: &Value) -> Option<String> {
    [result].into_iter().chain(steps(result)).find_map(|part| string(&part["exception_info"]["exception_type"]))
}

pub fn expense(result: &Value) -> Expense {
    let total = |amount: fn(&Value) -> Option<f64>| {
        amount(result).or_else(|| steps(result).first().and(steps(result).iter().map(amount).sum()))
    };
    Expense {
        output_tokens: total(|part| Expense::amount(&part["agent_result"]["n_output_tokens"])),
        seconds: total(|part| {
            let [start, end] = ["started_at", "finished_at"].map(|key| moment(&part["agent_execution"][key]));
            Some(end? - start?).filter(|seconds| *seconds >= 0.0)
        }),
        cost: total(|part| Expense::amount(&part["agent_result"]["cost_usd"])),
    }
}

/// Each harness writes a key that the other does not.
pub fn result_harness(result: &Value) -> Option<Harness> {
    by_key(result, "n_agent_steps", "verifier_environment_mode")
}

pub fn by_key(json: &Value, pier: &str, harbor: &str) -> Option<Harness> {
    json.get(pier).map(|_| Harness::Pier).or(json.get(harbor).map(|_| Harness::Harbor))
}

/// A trial is named for its task, `__` and a suffix.
pub fn without_suffix(trial: &str) -> &str {
    trial.rsplit_once("__").map_or(trial, |(task, _)| task)
}

pub fn string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn steps(result: &Value) -> &[Value] {
    result["step_results"].as_array().map_or(&[], Vec::as_slice)
}
