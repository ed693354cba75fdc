use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::input::tasks;
use crate::model::Harness;

const PRO: &str = "instance_acme__answer-1";

/// Returns a line for each trial under the `roots` of `files`, then the notes.
fn seen<P: AsRef<str>, C: AsRef<str>>(files: &[(P, C)], roots: &[&str]) -> Result<Vec<String>> {
    let root = tempfile::tempdir()?;
    for (name, content) in files {
        let path = root.path().join("all").join(name.as_ref());
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, content.as_ref())?;
    }
    let rows = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/swebench/pro");
    let roots: Vec<_> = roots.iter().map(|name| root.path().join("all").join(name)).collect();
    let found = find(&roots, &tasks::find(&rows, &Default::default())?)?;
    let line = |trial: &Trial| {
        let patch = read_patch(trial).map_or("-".into(), |bytes| String::from_utf8(bytes).unwrap());
        let grade =
            trial.recorded.json.as_ref().map_or("-".into(), |_| trial.recorded.grade(Harness::Harbor).to_string());
        let log = if trial.log.is_some() { " log" } else { "" };
        let trajectory = if trial.trajectory.is_some() { " trajectory" } else { "" };
        format!("{} {} {patch} {grade}{log}{trajectory}", trial.task, trial.id)
    };
    Ok(found.trials.iter().map(line).chain(found.notes.clone()).collect())
}

fn prediction(task: &str, model: &str, patch: &str) -> String {
    format!("{}\n", json!({"instance_id": task, "model_name_or_path": model, "model_patch": patch}))
}

#[test]
fn predictions_come_in_three_shapes_and_copies_count_once() {
    let row = prediction("a__1", "m", "p");
    let files = [
        ("lines.json", row.repeat(2)),
        ("list.json", format!("[{row}]")),
        ("keyed.json", format!(r#"{{"a__1": {row}}}"#)),
    ];
    for root in ["lines.json", "list.json", "keyed.json", ""] {
        assert_eq!(seen(&files, &[root]).unwrap(), ["a__1 m p -"]);
    }
    let null = [("p.json", r#"[{"instance_id": "a__1", "model_patch": null}]"#)];
    assert_eq!(seen(&null, &[""]).unwrap(), ["a__1 all  -"]);
}

#[test]
fn one_trial_seen_through_every_file_is_one() {
    let logs = "logs/run_evaluation/r1/org__m-4.1";
    let files = [
        (
            "out/preds.jsonl".into(),
            ["a__1", "a__2"].map(|task| prediction(task, "org/m-4.1", task)).concat()
                + &prediction("a__3", "@org/m-4.1", ""),
        ),
        ("out/a__1/a__1.traj.json".into(), r#"{"info": {"submission": "a__1"}, "messages": ["\udc80"]}"#.into()),
        (format!("{logs}/a__1/report.json"), r#"{"a__1": {"resolved": true}}"#.into()),
        (format!("{logs}/a__1/patch.diff"), "a__1\r\n".into()),
        (format!("{logs}/a__1/test_output.txt"), String::new()),
        (format!("{logs}/a__2/patch.diff"), "a__2".into()),
        (format!("{logs}/a__2/run_instance.log"), String::new()),
        (
            "org__m-4.1.r1.json".into(),
            r#"{"resolved_ids": ["a__1"], "error_ids": ["a__2"], "empty_patch_ids": ["a__3"]}"#.into(),
        ),
        ("settings.json".into(), r#"{"debug": true}"#.into()),
    ];
    let expected = ["a__1 org/m-4.1 a__1 pass log trajectory", "a__2 org/m-4.1 a__2 error log", "a__3 org/m-4.1  fail"];
    assert_eq!(seen(&files, &[""]).unwrap(), expected);
    assert_eq!(seen(&files, &["org__m-4.1.r1.json", "logs", "out", "out/preds.jsonl"]).unwrap(), expected);
    assert_eq!(seen(&files, &["logs"]).unwrap(), ["a__1 org/m-4.1 a__1\r\n pass log", "a__2 org/m-4.1 a__2 - log"]);
}

#[test]
fn runs_of_one_model_stay_apart_even_with_the_same_patch() {
    let files = [
        ("x/preds.json", prediction("a__1", "m", "p")),
        ("x/logs/a__1/report.json", r#"{"resolved": true}"#.into()),
        ("y/preds.json", prediction("a__1", "m", "p")),
        ("y/results.csv", "Instance ID;Resolved\na__1;FALSE".into()),
        ("z/eval_results.json", r#"{"a__1": true}"#.into()),
    ];
    assert_eq!(seen(&files, &[""]).unwrap(), ["a__1 x/m p pass", "a__1 y/m p fail", "a__1 z - pass"]);
    let guessed = seen(&files, &["x/preds.json", "z"]).unwrap();
    assert_eq!(guessed[0], "a__1 m p pass");
    assert!(guessed[1].contains("eval_results.json are taken to be those of preds.json"));
}

#[test]
fn pro_outputs_keep_the_results_that_its_list_overwrites() {
    let passed = ["test_answer (tests)", "test_exists (tests)"].map(|name| json!({"name": name, "status": "PASSED"}));
    let patches = ["one", "two"].map(|prefix| json!({"instance_id": PRO, "patch": prefix, "prefix": prefix}));
    let files = [
        ("patches.json".into(), json!(patches).to_string()),
        ("eval_results.json".into(), json!({PRO: false}).to_string()),
        (format!("{PRO}/one_output.json"), json!({"tests": passed}).to_string()),
        (format!("{PRO}/one_stdout.log"), String::new()),
        (format!("{PRO}/two_output.json"), json!({"tests": []}).to_string()),
        (format!("{PRO}/two_patch.diff"), "two".into()),
        (format!("{PRO}/workspace/patch.diff"), "two".into()),
    ];
    assert_eq!(seen(&files, &[""]).unwrap(), [format!("{PRO} one one pass log"), format!("{PRO} two two fail")]);
    assert!(seen(&files[..2], &[""]).unwrap_err().to_string().contains("could be any of 2 trials"));
}

#[test]
fn what_is_ambiguous_is_refused_by_file_row_and_value() {
    let two_patches = prediction("a__1", "m", "p") + &prediction("a__1", "m", "q");
    let cases: [(&[(&str, &str)], &str); 8] = [
        (&[("eval_results.json", r#"{"a__1": true, "a__1": false}"#)], "two verdicts: pass in"),
        (&[("eval_results.json", r#"{"a__1": "maybe"}"#)], r#"eval_results.json: a__1 is "maybe""#),
        (&[("r.csv", "instance_id,resolved\na__1,0.5")], r#"r.csv, line 2: resolved is "0.5""#),
        (&[("m.r.json", r#"{"resolved_ids": ["a__1"], "unresolved_ids": ["a__1"]}"#)], "m.r.json, unresolved_ids"),
        (
            &[("logs/a__1/report.json", r#"{"resolved": true}"#), ("r.csv", "instance_id,resolved\na__1,no")],
            "r.csv, line 2",
        ),
        (&[("logs/a__1/report.json", r#"{"a__2": {"resolved": true}}"#)], "the report of a__2 in the folder of a__1"),
        (&[("p.jsonl", &two_patches)], "p.jsonl, line 2; remove the stale one"),
        (&[("p.jsonl", &two_patches[..100])], "p.jsonl is not valid JSON"),
    ];
    for (files, expected) in cases {
        let error = seen(files, &[""]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_job_without_its_trials_results_gives_its_totals() {
    let eval = json!({"reward_stats": {"reward": {"1.0": ["t__a"], "0": ["t__b"]}}, "exception_stats": {"Late": ["t__b", "t__c"]}});
    let job = json!({"n_total_trials": 3, "stats": {"evals": {"e": eval}}}).to_string();
    let files = [
        ("result.json", job.as_str()),
        ("t__a/artifacts/model.patch", "p"),
        ("t__b/result.json", r#"{"task_name": "C:\\tasks\\t"}"#),
    ];
    assert_eq!(seen(&files[..2], &[""]).unwrap(), ["t t__a p pass", "t t__b - fail", "t t__c - error"]);
    assert_eq!(seen(&files, &[""]).unwrap(), ["t t__a p -", "t t__b - -"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_attempt_is_one_trial_with_its_own_verdict(
        attempts in prop::collection::btree_map((0..3, 0..4), (0..2, any::<bool>(), any::<[bool; 2]>()), 1..10),
    ) {
        let mut files = std::collections::BTreeMap::<String, String>::new();
        let mut expected = Vec::new();
        for ((run, task), (patch, passed, [has_diff, has_trajectory])) in attempts {
            let (task, patch) = (format!("a__{task}"), format!("p{patch}"));
            *files.entry(format!("{run}/preds.jsonl")).or_default() += &prediction(&task, "m", &patch);
            files.insert(format!("{run}/logs/{task}/report.json"), json!({"resolved": passed}).to_string());
            files.extend(has_diff.then(|| (format!("{run}/logs/{task}/patch.diff"), patch.clone())));
            let trajectory = json!({"info": {"submission": patch}}).to_string();
            files.extend(has_trajectory.then(|| (format!("{run}/trajs/{task}.traj.json"), trajectory)));
            expected.push(format!("{task} {patch} {}{}", Grade::of(passed), if has_trajectory { " trajectory" } else { "" }));
        }
        let without_id = |line: &String| line.split(' ').filter(|word| !word.ends_with('m')).collect::<Vec<_>>().join(" ");
        let mut found: Vec<_> = seen(&Vec::from_iter(files), &[""]).unwrap().iter().map(without_id).collect();
        found.sort();
        expected.sort();
        prop_assert_eq!(found, expected);
    }
}
