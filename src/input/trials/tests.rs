use std::fs;

use super::*;
use crate::input::tasks;
use crate::model::Harness;

const LONG: &str = "a-task-whose-name-is-longer-than-the-cut";

/// Writes `files` and finds the trials under the given folders of them.
fn found(files: &[(&str, &str)], roots: &[&str]) -> Found {
    let root = tempfile::tempdir().unwrap();
    let long = format!("tasks/{LONG}/task.toml");
    let tasks =
        [("tasks/one/task.toml", "task.name = 'org/first'"), ("tasks/one/solution/solution.patch", ""), (&long, "")];
    for (name, content) in tasks.iter().chain(files) {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let roots: Vec<_> = roots.iter().map(|name| root.path().join(name)).collect();
    find(&roots, &tasks::find(&root.path().join("tasks"), &Default::default()).unwrap()).unwrap()
}

fn ids(found: &Found) -> Vec<String> {
    found.trials.iter().map(|trial| format!("{} {}", trial.task, trial.id)).collect()
}

#[test]
fn a_job_gives_task_agent_harness_reward_and_patch() {
    let result = r#"{"task_name": "org/first", "trial_name": "first__abc", "n_agent_steps": null,
        "agent_info": {"name": "mini", "model_info": {"name": "m"}},
        "config": {"agent": {"kwargs": {"reasoning_effort": "high"}}},
        "verifier_result": {"rewards": {"reward": 1, "partial": 0.5}}}"#;
    let files = [
        ("jobs/j/result.json", r#"{"n_total_trials": 1}"#),
        ("jobs/j/first__abc/result.json", result),
        ("jobs/j/first__abc/artifacts/model.patch", ""),
        ("jobs/j/.critiques/run/first__abc/artifacts/critique-result.json", "{}"),
    ];
    let found = found(&files, &[""]);
    assert_eq!(ids(&found), ["one first__abc"]);
    let trial = &found.trials[0];
    assert_eq!(trial.config.to_string(), "m (high) under mini");
    assert_eq!((trial.harness, trial.recorded.grade(Harness::Pier)), (Some(Harness::Pier), Grade::Pass));
    assert!(trial.patch.is_some());
}

#[test]
fn trials_without_a_result_are_matched_by_name() {
    let cut = format!("t/{}__x/artifacts/logs/artifacts/model.patch", &LONG[..32]);
    let files = [
        (cut.as_str(), ""),
        ("t/one/a.patch", ""),
        ("t/one/b/model.patch", ""),
        ("t/other/c.diff", ""),
        ("t/gone__y/trial.log", ""),
    ];
    let expected =
        [format!("{LONG} {}__x", &LONG[..32]), "gone gone__y".into(), "one a".into(), "one b".into(), "other c".into()];
    assert_eq!(ids(&found(&files, &["t"])), expected);
}

#[test]
fn a_stated_task_beats_a_cut_name() {
    let file = format!("t/{}__x/result.json", &LONG[..32]);
    let found = found(&[(&file, &format!(r#"{{"task_name": "{LONG}-2"}}"#))], &["t"]);
    assert_eq!(found.trials[0].task, format!("{LONG}-2"));
}

#[test]
fn a_broken_result_is_named_and_its_trial_kept() {
    let found = found(&[("t/one__x/result.json", "{"), ("t/result.json", "{")], &["t"]);
    assert_eq!(ids(&found), ["one one__x"]);
    assert!(found.notes[0].contains("one__x/result.json is not valid JSON"), "{:?}", found.notes);
}

#[test]
fn namesakes_are_told_apart_and_a_folder_given_twice_is_read_once() {
    let files = [("x/run/one/1.patch", ""), ("y/run/one/1.patch", ""), ("y/run/one/2.patch", "")];
    assert_eq!(ids(&found(&files, &["x", "y", "y/run"])), ["one 2", "one x/1", "one y/1"]);
}

#[test]
fn a_regrade_counts_only_where_its_source_is_absent() {
    let files = [
        ("a/one__new/result.json", r#"{"id": "2", "task_name": "one", "config": {"source_trial": {"trial_id": "1"}}}"#),
        ("b/one__old/result.json", r#"{"id": "1", "task_name": "one"}"#),
    ];
    assert_eq!(ids(&found(&files, &["a", "b"])), ["one one__old"]);
    assert_eq!(ids(&found(&files, &["a"])), ["one one__new"]);
}

#[test]
fn an_exception_voids_the_status_and_leaves_the_recorded_grade() {
    let result = r#"{"task_name": "one", "verifier_result": {"rewards": {"reward": 1}},
        "exception_info": {"exception_type": "NonZeroAgentExitCodeError"}}"#;
    let trajectory = r#"{"info": {"exit_status": "ContextWindowExceededError"}}"#;
    let files = [
        ("t/one__a/result.json", result),
        ("t/one__b/result.json", result),
        ("t/one__b/agent/mini-swe-agent.trajectory.json", trajectory),
    ];
    let endings =
        found(&files, &["t"]).trials.iter().map(|trial| (trial.recorded_grade(), trial.status())).collect_vec();
    assert_eq!(endings, [(Some(Grade::Pass), TrialStatus::Pass), (Some(Grade::Pass), TrialStatus::ContextOverflow)]);
}

#[test]
fn a_job_gives_its_harness_to_the_trials_inside_it_only() {
    let files = [("a/lock.json", r#"{"pier": {}}"#), ("a/more/one__a/trial.log", ""), ("b/one__b/trial.log", "")];
    let harnesses = found(&files, &[""]).trials.iter().map(|trial| trial.harness).collect_vec();
    assert_eq!(harnesses, [Some(Harness::Pier), None]);
}
