//! Checks the formulas against `fixtures/statistics-vectors.json`.

use serde_json::{Value, json};

use super::{Cluster, Suspicion, estimate, quantile};
use crate::model::Interval;

fn check(method: &str, compute: impl Fn(&Value) -> Value) {
    let vectors: Value = serde_json::from_str(include_str!("../../fixtures/statistics-vectors.json")).unwrap();
    let cases: Vec<_> = vectors["cases"].as_array().unwrap().iter().filter(|case| case["method"] == method).collect();
    assert!(!cases.is_empty(), "no vectors for {method}");
    for case in cases {
        let actual = compute(&case["input"]);
        assert!(close(&actual, &case["expected"]), "got {actual} for {case}");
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

fn interval(method: Interval, input: &Value) -> Value {
    let list = |one: &str, many: &str| input[many].as_array().cloned().unwrap_or(vec![input[one].clone()]);
    let (events, trials) = (list("events", "events_per_task"), list("trials", "trials_per_task"));
    let clusters: Vec<_> =
        events.iter().zip(&trials).map(|(y, m)| Cluster { events: whole(y), trials: whole(m) }).collect();
    let alpha = 1.0 - input["confidence"].as_f64().unwrap_or(0.95);
    estimate(method, &clusters, alpha).map_or(json!("error"), |e| json!([e.rate, e.low, e.high]))
}

#[test]
fn quantiles() {
    check("beta_quantile", |input| json!(quantile::beta(float(&input["q"]), float(&input["a"]), float(&input["b"]))));
    check("t_quantile", |input| json!(quantile::student(float(&input["q"]), float(&input["df"]))));
}

#[test]
fn intervals() {
    check("clustered_interval", |input| interval(Interval::Padded, input));
    check("korn_graubard_interval", |input| interval(Interval::KornGraubard, input));
    check("clopper_pearson_interval", |input| interval(Interval::ClopperPearson, input));
    check("wilson_interval", |input| interval(Interval::Wilson, input));
}

#[test]
fn flags() {
    check("flag_task", |input| {
        let judge_error = input["judge_error"].as_f64().unwrap_or(0.05);
        let suspicion = Suspicion::new(whole(&input["disagreements"]), whole(&input["judged"]), judge_error);
        json!([suspicion.p, suspicion.status])
    });
    check("rank_tasks", |input| {
        let suspect = |task: &Value| {
            (task[0].as_str().unwrap().to_owned(), Suspicion::new(whole(&task[1]), whole(&task[2]), 0.05))
        };
        let mut tasks: Vec<_> = input["tasks"].as_array().unwrap().iter().map(suspect).collect();
        tasks.sort_by(|a, b| a.1.rank(&b.1).then(a.0.cmp(&b.0)));
        tasks.into_iter().map(|task| task.0).collect()
    });
}
