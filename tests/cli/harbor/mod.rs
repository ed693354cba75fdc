//! vaudit must give each kind of task the rewards that Harbor gives it.

mod tasks;

use rayon::prelude::*;

use crate::support::Project;
use tasks::{Kind, MULTIPLIER};

/// Names the rewards of each task's reference and of doing nothing.
fn table(kinds: &[Kind], rewards: impl Fn(&Kind) -> [f64; 2] + Sync) -> Vec<String> {
    kinds.par_iter().map(|kind| format!("{} {:?}", kind.id, rewards(kind))).collect()
}

fn every_kind_of_task_gets_its_rewards(sandbox: &str) {
    let project = Project::new();
    let kinds = tasks::write(&project);
    let reward = |kind: &Kind, submission| {
        let tried =
            project.vaudit(&format!("try tasks/{} {submission} --sandbox {sandbox} {MULTIPLIER} --json", kind.id));
        let reward = tried.json()["reward"].as_f64().unwrap_or_else(|| panic!("{}: {}", kind.id, tried.text()));
        tried.exits(i32::from(reward < 1.0));
        reward
    };
    let seen = table(&kinds, |kind| ["--reference", ""].map(|submission| reward(kind, submission)));
    assert_eq!(seen, table(&kinds, |kind| kind.rewards));
}

#[cfg(feature = "docker")]
#[test]
fn docker_gives_every_kind_of_task_its_rewards() {
    every_kind_of_task_gets_its_rewards("docker");
}

#[cfg(feature = "podman")]
#[test]
fn podman_gives_every_kind_of_task_its_rewards() {
    every_kind_of_task_gets_its_rewards("podman");
}

#[cfg(feature = "harbor")]
#[test]
fn harbor_gives_the_same_rewards_and_its_job_is_regraded_to_them() {
    use std::collections::BTreeMap;

    use serde_json::{Value, json};

    let project = Project::new();
    let kinds = tasks::write(&project);
    project.write(
        "job.json",
        json!({"agents": [{"name": "oracle"}, {"name": "nop"}], "datasets": [{"path": "tasks"}]}).to_string(),
    );
    let harbor = concat!(env!("CARGO_MANIFEST_DIR"), "/target/harbor/bin/harbor");
    // Harbor spends most of a trial waiting for its containers to stop.
    project.shell(&format!(
        "HARBOR_TELEMETRY=0 {harbor} run -c job.json -o jobs --job-name job -n 6 --yes --quiet {MULTIPLIER}"
    ));

    let mut recorded = BTreeMap::new();
    for path in glob::glob(&project.path("jobs/job/*/result.json").to_string_lossy()).unwrap() {
        let result: Value = serde_json::from_slice(&std::fs::read(path.unwrap()).unwrap()).unwrap();
        let [task, agent, trial] =
            ["/task_name", "/agent_info/name", "/trial_name"].map(|at| result.pointer(at).unwrap().as_str().unwrap());
        let reward = result["verifier_result"]["rewards"]["reward"].as_f64();
        let reward = reward.unwrap_or_else(|| panic!("{trial}: {}", result["exception_info"]));
        project.label(task, trial, if agent == "oracle" { "correct" } else { "incorrect" });
        recorded.insert(format!("{task} {agent}"), (trial.to_owned(), reward));
    }
    let trials = |kind: &Kind| ["oracle", "nop"].map(|agent| &recorded[&format!("{} {agent}", kind.id)]);
    assert_eq!(table(&kinds, |kind| trials(kind).map(|(_, reward)| *reward)), table(&kinds, |kind| kind.rewards));

    // The job's own multiplier holds without the option.
    let audit = project
        .vaudit("run --tasks tasks --trials jobs --out out --sandbox docker --judge labels:labels.csv --json")
        .exits(0);
    let fate = |kind: &Kind, (trial, reward): &(String, f64)| match kind.is_regradable {
        true => format!("{trial} {reward:?} null"),
        false => format!("{trial} null patch_missing"),
    };
    let mut expected: Vec<_> = kinds.iter().flat_map(|kind| trials(kind).map(|trial| fate(kind, trial))).collect();
    let mut seen = audit.list("trials", &["trial", "reward", "excluded"]);
    expected.sort();
    seen.sort();
    assert_eq!(seen, expected);
    assert_eq!(audit.findings(), ["output-file reward_without_work"]);
}
