//! Checks the formulas against `fixtures/statistics-vectors.json`.

use serde_json::{Value, json};

use super::*;
use crate::model::Interval;
use crate::model::Suspicion;

#[test]
fn every_vector_has_a_formula_and_matches_it() {
    let vectors: Value = serde_json::from_str(include_str!("../../fixtures/statistics-vectors.json")).unwrap();
    let cases = vectors["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let actual = compute(case["method"].as_str().unwrap(), &case["input"]);
        assert!(close(&actual, &case["expected"]), "got {actual} for {case}");
    }
}

#[test]
#[should_panic = "no formula checks"]
fn a_new_group_of_vectors_cannot_go_unchecked() {
    compute("another_interval", &json!({}));
}

fn compute(method: &str, input: &Value) -> Value {
    let number = |name: &str| float(&input[name]);
    let alpha = 1.0 - input["confidence"].as_f64().unwrap_or(0.95);
    let tasks = |events: &str, trials: &str| clusters(&input[events], &input[trials]);
    let clustered = |method| rate(estimate(method, &tasks("events_per_task", "trials_per_task"), alpha));
    let pooled = |method| rate(estimate(method, &[cluster(&input["events"], &input["trials"])], alpha));
    let passes = || tasks("passes_per_task", "trials_per_task");
    let design = || AuditDesign {
        trials_per_task: whole(&input["trials_per_task"]),
        rate: number("rate"),
        correlation: number("icc"),
    };
    match method {
        "beta_quantile" => json!(quantile::beta(number("q"), number("a"), number("b"))),
        "t_quantile" => json!(quantile::student(number("q"), number("df"))),
        "clustered_interval" => clustered(Interval::Padded),
        "korn_graubard_interval" => clustered(Interval::KornGraubard),
        "clopper_pearson_interval" => pooled(Interval::ClopperPearson),
        "wilson_interval" => pooled(Interval::Wilson),
        "weighted_interval" => {
            let stratum = |v: &Value| Stratum { weight: float(&v[0]), events: whole(&v[1]), trials: whole(&v[2]) };
            rate(interval::weighted(&each(&input["tasks"], |task| each(task, stratum)), alpha))
        }
        "difference_interval" => {
            let side = |events, trials| estimate(Interval::Padded, &tasks(events, trials), alpha).unwrap();
            gap(Some(Difference::between(side("events_a", "trials_a"), side("events_b", "trials_b"))))
        }
        "paired_interval" => {
            let shift = |(task, lost): (Cluster, _)| PairedCounts { gained: task.events, lost, trials: task.trials };
            let tasks = tasks("gains_per_task", "trials_per_task").into_iter();
            let shifts: Vec<_> = tasks.zip(each(&input["losses_per_task"], whole)).map(shift).collect();
            gap(Difference::paired(&shifts, alpha))
        }
        "corrected_interval" => {
            let cell = |v: &Value| Cell { trials: whole(&v[0]), reviewed: whole(&v[1]), wrong: whole(&v[2]) };
            let task = |(at, trials)| ReviewedTask {
                disagree: cell(&input["disagree"][at]),
                agree: cell(&input["agree"][at]),
                trials,
            };
            let tasks: Vec<_> = each(&input["trials_per_task"], whole).into_iter().enumerate().map(task).collect();
            rate(corrected(&tasks, alpha))
        }
        "flag_task" => {
            let judge_error = input["judge_error"].as_f64().unwrap_or(0.05);
            let suspicion = Suspicion::new(whole(&input["disagreements"]), whole(&input["judged"]), judge_error);
            json!([suspicion.p, suspicion.status])
        }
        "rank_tasks" => {
            let suspect = |task: &Value| (task[0].clone(), Suspicion::new(whole(&task[1]), whole(&task[2]), 0.05));
            let mut tasks = each(&input["tasks"], suspect);
            tasks.sort_by(|a, b| a.1.rank(&b.1).then(a.0.as_str().cmp(&b.0.as_str())));
            tasks.into_iter().map(|task| task.0).collect()
        }
        "score_interval" => rate(score(&passes(), alpha)),
        "pass_at_k_interval" => rate(pass_at_k(&passes(), whole(&input["k"]), alpha)),
        "compare_configs" => {
            let pairs: Vec<_> = tasks("passes_a", "trials_a").into_iter().zip(tasks("passes_b", "trials_b")).collect();
            gap(lead(&pairs, alpha))
        }
        "cost_per_solve" => {
            let tasks: Vec<_> = passes().into_iter().zip(each(&input["total_cost_per_task"], Value::as_f64)).collect();
            cost_per_solve(&tasks, alpha).map_or(json!([null, null, null]), |c| json!([c.cost, c.low, c.high]))
        }
        "planned_interval" => rate(Some(design().interval(whole(&input["tasks"]), alpha))),
        "plan_tasks" => json!(design().tasks_for(number("width"), alpha)),
        "plan_paired_tasks" => {
            json!(tasks_for_gap(number("difference"), number("sd"), input["power"].as_f64().unwrap_or(0.8), alpha))
        }
        _ => panic!("no formula checks the vectors of {method}"),
    }
}

fn close(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(_), Value::Number(_)) => (float(actual) - float(expected)).abs() <= 1e-6,
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| close(a, b)),
        _ => actual == expected,
    }
}

fn float(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn whole(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn each<T>(list: &Value, read: impl Fn(&Value) -> T) -> Vec<T> {
    list.as_array().unwrap().iter().map(read).collect()
}

fn cluster(events: &Value, trials: &Value) -> Cluster {
    Cluster { events: whole(events), trials: whole(trials) }
}

fn clusters(events: &Value, trials: &Value) -> Vec<Cluster> {
    events.as_array().unwrap().iter().zip(trials.as_array().unwrap()).map(|(y, m)| cluster(y, m)).collect()
}

fn rate(estimate: Option<Estimate>) -> Value {
    estimate.map_or(json!("error"), |e| json!([e.rate, e.low, e.high]))
}

fn gap(difference: Option<Difference>) -> Value {
    difference.map_or(json!("error"), |d| json!([d.difference, d.low, d.high]))
}
