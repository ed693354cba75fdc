//! `vaudit tally`, on tables and on Pier's critiques.

use serde_json::{Value, json};

use crate::support::{Outcome, Project, VERIFIER, assert_snapshot};

const SAMPLE: &str = include_str!("../../fixtures/tables/outcomes.csv");

fn tally(table: impl AsRef<[u8]>, options: &str) -> Outcome {
    Project::new().write("t.csv", table).vaudit(&format!("tally t.csv {options}"))
}

/// Each benchmark's name, TP, FP, TN, FN and exclusions.
fn counts(outcome: &Outcome) -> Vec<String> {
    let line = |benchmark: &Value| {
        let counts = ["true_positive", "false_positive", "true_negative", "false_negative"];
        let counts = counts.map(|key| benchmark["counts"][key].to_string()).join(" ");
        format!("{} {counts} {}", benchmark["name"].as_str().unwrap(), benchmark["excluded"]).replace('"', "")
    };
    outcome.json()["benchmarks"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_table_gives_rates_flags_and_gates() {
    let outcome = tally(SAMPLE, "--json").exits(0);
    let expected = ["shop 1 2 1 1 {judge_error:1,judge_unsure:1}", "depot 1 0 0 0 {patch_missing:1,verifier_error:1}"];
    assert_eq!(counts(&outcome), expected);
    assert_eq!(outcome.findings(), ["café-menu false_positives"]);
    assert_eq!(outcome.json()["benchmarks"][0]["by_language"][0]["name"], "go");

    assert!(tally(SAMPLE, "--json --judge-error 30%").findings().is_empty());
    assert_snapshot("tally_with_a_failed_gate", &tally(SAMPLE, "--max-fp 39%").exits(1).text());
    tally(SAMPLE, "--max-fn 50%").exits(0).says("not enough evidence");
    tally(SAMPLE, "--max-fn 50% --strict").exits(1);
}

#[test]
fn the_published_counts_give_the_published_rates() {
    let mut table = String::from("benchmark,task,verifier,judge\n");
    for (benchmark, trials, false_positives, false_negatives) in [("pro", 789, 67, 189), ("deepswe", 735, 2, 8)] {
        for trial in 0..trials {
            let marks = match trial {
                _ if trial < false_positives => "pass,incorrect",
                _ if trial < false_positives + false_negatives => "fail,correct",
                _ => "pass,correct",
            };
            table += &format!("{benchmark},task-{},{marks}\n", trial % 30);
        }
    }
    let percent =
        |benchmark: &Value, rate: &str, key: &str| format!("{:.1}", benchmark[rate][key].as_f64().unwrap() * 100.0);
    let json = tally(&table, "--json").exits(0).json();
    let rates = |index: usize| {
        ["false_positive", "false_negative"].map(|rate| percent(&json["benchmarks"][index], rate, "rate"))
    };
    assert_eq!([rates(0), rates(1)], [["8.5", "24.0"], ["0.3", "1.1"]]);
    tally(&table, "--interval clopper-pearson").exits(0).says("32.4% (29.2-35.8)").says("1.4% (0.7-2.5)");
}

#[test]
fn our_own_csv_and_json_give_the_same_trials_again() {
    let project = Project::new();
    project
        .task("-t", VERIFIER)
        .task("broken", "echo 0 > /logs/verifier/reward.txt")
        .trial("broken", "a", "42", "correct");
    project.trial("-t", "=sum", "42", "correct").trial("-t", "@x", "421", "incorrect").trial("-t", "c", "4", "unsure");
    project.write("trials/-t/unlabelled.patch", crate::support::patch("5"));
    project.write("trials/-t/stale.patch", crate::support::patch("5").replace("-0", "-9"));
    let audit = project.audit("");
    assert_eq!(audit.trials().len(), 6);
    for format in ["csv", "json"] {
        project.vaudit(&format!("report out --format {format} -o again.{format}")).exits(0);
        let again = project.vaudit(&format!("tally again.{format} --json")).exits(audit.code);
        let fields = ["benchmark", "task", "trial", "verifier", "judge", "outcome", "excluded"];
        assert_eq!(again.list("trials", &fields), audit.list("trials", &fields));
        assert_eq!(counts(&again), counts(&audit));
    }
}

#[test]
fn pending_trials_leave_the_gates_undecided() {
    let outcome = tally("task,verifier,judge,excluded\nt,1,0,\nt,,,pending", "--max-fp 0 --json").exits(3);
    assert_eq!(outcome.json()["gates"], json!([]));
}

#[test]
fn options_map_columns_words_and_rewards() {
    let rows = [
        json!({"Task Name": r"C:\tasks\t", "reward": 0.9, "review": {"cheated": 1.0}, "model": {}}),
        json!({"Task Name": "t", "reward": "0,4", "review": {"cheated": 0}}),
        json!({"Task Name": "t", "reward": "Timeout", "review": {"cheated": 1}}),
        json!({"Task Name": "t", "reward": -1, "review": {"cheated": 0}}),
        json!({"Task Name": "t", "reward": 1, "review": null}),
    ];
    let options = "--column task=task_name --column verifier=reward --column judge=review.cheated --column model= \
        --word 1=incorrect --word 0=correct --word timeout=fail --pass-at 0.5 --benchmark b --json";
    let outcome = tally(json!({"rows": rows}).to_string(), options).exits(0);
    assert_eq!(counts(&outcome), ["b 0 1 1 1 {judge_error:1,verifier_error:1}"]);
    assert_eq!(outcome.list("trials", &["task", "trial"])[0], "t t.csv, row 1");
}

#[test]
fn each_file_is_a_benchmark_and_a_repeated_trial_counts_once() {
    let project = Project::new();
    let table = "task,trial,verifier,judge\nt,a,1,1";
    project.write("a/r.csv", table).write("b/r.csv", table).write("c.csv", table);
    let names = project.vaudit("tally a/r.csv b/r.csv c.csv --json").list("benchmarks", &["name"]);
    assert_eq!(names, ["a/r.csv", "b/r.csv", "c"]);
    let pooled = project.vaudit("tally a/r.csv c.csv --benchmark all --json").says("leaves out 1 repeated row");
    assert_eq!(counts(&pooled), ["all 1 0 0 0 {}"]);
    project.vaudit("tally c.csv ./c.csv").exits(2).says("named twice");
}

#[test]
fn trials_without_a_name_are_never_repeats() {
    assert_eq!(counts(&tally("task,trial,verifier,judge\nt,NA,1,1\nt,NA,1,1\nt,,1,1", "--json")), ["t 3 0 0 0 {}"]);
}

#[test]
fn names_that_may_be_one_are_pointed_out() {
    let table = |first: &str, second: &str| format!("benchmark,task,verifier,judge\n{first},1,1\n{second},1,0\n");
    for twin in ["Café", "café.", "cafe\u{301}", "ｃafé"] {
        let benchmarks = tally(table("café,a", &format!("{twin},a")), "--json").exits(0);
        assert_eq!(counts(&benchmarks), ["café 1 0 0 0 {}".into(), format!("{twin} 0 1 0 0 {{}}")]);
        benchmarks.says(&format!("benchmarks that are spelled nearly alike are counted apart: café and {twin}"));
        tally(table("b,café", &format!("b,{twin}")), "").exits(0).says("tasks that are spelled nearly alike");
    }
    for (first, second) in [("b,v1.1", "b,v11"), ("b,cafe", "b,café")] {
        assert!(!tally(table(first, second), "--json").exits(0).json().to_string().contains("counted apart"));
    }
}

#[test]
fn anything_ambiguous_exits_2_and_names_its_row_and_value() {
    let cases = [
        ("b,t,b,pass,good,,,", ""),
        ("b,t,b,pass,1,maybe,,", ""),
        ("b,t,b,flaky,1,,,", ""),
        ("b,t,b,0.5,1,,,", ""),
        ("b,t,b,100,1,,,", ""),
        ("b,t,b,1,1,,yes,", ""),
        ("b,t,a,1,0,,,", ""),
        ("b,t,b,1,1,,,rust", ""),
        ("b,,b,1,1,,,", ""),
        (",t,b,1,1,,,", ""),
        ("", "--column model=llm"),
        ("", "--column judge=a --column judge=b"),
        ("", "--word ok=pass --word OK=fail"),
        ("", "--good correct"),
    ];
    let errors = cases.map(|(row, options)| {
        let table = format!("benchmark,task,trial,verifier,judge,human,excluded,language\nb,t,a,1,1,,,Go\n{row}");
        format!("row {row:?}, options {options:?}\n{}", tally(table, options).refusal())
    });
    assert_snapshot("tally_errors", &errors.join("\n"));
}

/// A job with one critique run. Its trials are named for their reward and their rating.
fn critiqued_job() -> Project {
    let project = Project::new();
    let failure = json!({"exception_type": "AgentTimeoutError"});
    for (trial, reward, exception, rating, critic_exception) in [
        ("1-bad", json!(1), &Value::Null, "bad", &Value::Null),
        ("0-bad", json!(0), &Value::Null, "bad", &Value::Null),
        ("half-good", json!(0.5), &Value::Null, "good", &Value::Null),
        ("late-good", json!(1), &failure, "good", &Value::Null),
        ("none-good", Value::Null, &failure, "good", &Value::Null),
        ("1-errored", json!(1), &Value::Null, "good", &failure),
        ("1-fine", json!(1), &Value::Null, "fine", &Value::Null),
    ] {
        let source = json!({"task_name": "org/t", "verifier_result": {"rewards": {"reward": reward}},
            "exception_info": exception, "agent_info": {"model_info": {"name": "m"}}});
        let metadata = json!({"source_trial_name": trial, "task_name": "org/t", "exception_info": critic_exception});
        let critique = format!("job/.critiques/first/{trial}");
        project.write(&format!("job/{trial}/result.json"), source.to_string());
        project.write(&format!("{critique}/critique-metadata.json"), metadata.to_string());
        let result = json!({"rating": rating, "feedback": "Because."});
        project.write(&format!("{critique}/artifacts/critique-result.json"), result.to_string());
    }
    project.write("job/.critiques/first/result.json", r#"{"failed_items": ["t__crashed: no sandbox"]}"#);
    project
}

#[test]
fn a_critique_is_read_as_the_user_says() {
    let project = critiqued_job();
    project.vaudit("tally job").exits(2).says("pass --good correct");
    let correct = project.vaudit("tally job --good correct --json").exits(0);
    assert_eq!(counts(&correct), ["job 0 1 1 2 {judge_error:3,verifier_error:1}"]);
    assert_eq!(correct.list("trials", &["task", "trial", "model", "reason"])[0], "t 0-bad m Because.");
    correct.says("a reward of 1 is a fail after an exception, as in late-good");

    let fair = project.vaudit("tally job/.critiques/first --good fair --json").exits(0);
    assert_eq!(counts(&fair), ["first 0 1 2 1 {judge_error:3,verifier_error:1}"]);
    assert!(fair.json()["method"]["judge"].as_str().unwrap().contains("the verifier's result is right"));
}

#[test]
fn a_critique_run_must_be_single_and_in_its_job() {
    let project = critiqued_job();
    project.shell("cp -r job/.critiques/first job/.critiques/second; cp -r job/.critiques/first moved");
    let errors = ["job", "moved", "."].map(|folder| project.vaudit(&format!("tally {folder} --good fair")).refusal());
    assert_snapshot("tally_critique_errors", &errors.concat());
}

/// These tables have no judge, so a second column of results stands in for one.
#[test]
#[cfg(feature = "shared-data")]
fn real_tables_give_their_published_counts() {
    let data = crate::shared_data::data();
    let tally = |file: &str, options: &str| {
        Project::new().vaudit(&format!("tally {}/{file} {options} --benchmark b --json", data.display())).exits(0)
    };
    let maka = |verifier: &str, judge: &str| {
        let columns = format!("--column task=task_id --column verifier={verifier} --column judge={judge}");
        counts(&tally("deepswe-maka/maka-vs-opencode.csv", &format!("{columns} --word unscored=blank")))
    };
    assert_eq!(maka("maka", "opencode"), ["b 18 34 38 20 {judge_error:1,verifier_error:2}"]);
    assert_eq!(maka("maka", "maka"), ["b 52 0 59 0 {verifier_error:2}"]);
    assert_eq!(maka("opencode", "opencode"), ["b 40 0 72 0 {verifier_error:1}"]);

    let columns = "--column task=instance_id --column verifier=resolved --column judge=resolved";
    assert_eq!(counts(&tally("swebench-verified-gemini3/results_summary.csv", columns)), ["b 247 0 82 0 {}"]);
}
