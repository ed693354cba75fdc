//! `vaudit board`.

use serde_json::{Value, json};

use crate::support::{Outcome, Project, RUN, VERIFIER, assert_snapshot, patch};

const SCORES: [&str; 3] = ["name", "passes", "trials"];

fn board(table: &str, options: &str) -> Outcome {
    Project::new().write("t.csv", table).vaudit(&format!("board t.csv {options}"))
}

/// A row for each digit, and a task for each word.
fn rows(model: &str, rewards: &str, rest: &str) -> String {
    let tasks = rewards.split(' ').enumerate();
    tasks.flat_map(|(task, word)| word.chars().map(move |reward| format!("t{task},{model},{reward}{rest}\n"))).collect()
}

/// A Harbor trial that answers `answer`. `more` replaces parts of its result.
fn job_trial(project: &Project, task: &str, id: &str, model: &str, answer: &str, more: Value) {
    let mut result = json!({"task_name": task, "trial_name": id, "agent_info": {"model_info": {"name": model}},
        "verifier_result": {"rewards": {"reward": u8::from(answer.contains("42"))}}});
    result.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    project.write(&format!("trials/{id}/result.json"), result.to_string());
    project.write(&format!("trials/{id}/artifacts/model.patch"), patch(answer));
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-6, "{value} is not {expected}");
}

#[test]
fn tasks_count_alike_and_a_missing_cost_is_unknown() {
    let table =
        ["task,model,reward,cost\n", &rows("a", "1110 00", ",2"), &rows("b", "10 10", ",1"), "t2,b,0,\n"].concat();
    let outcome = board(&table, "--json").exits(0);
    let json = outcome.json();
    let [a, b] = [0, 1].map(|at| &json["configs"][at]);
    assert_near(&a["score"]["rate"], 0.375);
    assert_near(&a["pass_at_k"]["rate"], 0.5);
    assert_near(&a["rerun_margin"], 0.244995);
    assert_near(&a["cost_per_solve"], 2.0 / 0.375);
    assert_near(&b["on_shared_tasks"]["rate"], 0.5);
    assert_eq!(
        outcome.list("configs", &["median_cost", "median_seconds", "pareto_fronts"]),
        [r#"2.0 null ["cost"]"#, r#"1.0 null ["cost"]"#]
    );
    assert_eq!([&b["cost_per_solve"], &b["rerun_margin"], &b["pass_at_k"]["rate"]], [&Value::Null; 3]);
    assert_snapshot("board_terminal", &board(&table, "").exits(0).text());
    for format in ["md", "latex"] {
        assert_snapshot(&format!("board_{format}"), &board(&table, &format!("--format {format}")).exits(0).stdout);
    }
}

#[test]
fn only_clear_leads_part_groups_and_inverted_tasks_are_named() {
    let model = |name, solved: usize, last| {
        rows(name, &format!("{}{}{last}", "111 ".repeat(solved), "000 ".repeat(40 - solved)), "")
    };
    let table =
        ["task,model,reward\n".into(), model("a", 39, "000"), model("b", 38, "000"), model("c", 2, "111")].concat();
    let outcome = board(&table, "--json");
    assert_eq!(outcome.list("pairs", &["first", "second", "clear"]), ["0 1 false", "0 2 true", "1 2 true"]);
    assert_eq!(outcome.list("configs", &["possible_ranks"]), ["[1,2]", "[1,2]", "[3,3]"]);
    let json = outcome.json();
    assert_eq!(json["groups"], json!([[0, 1], [2]]));
    let separation = &json["separation"];
    assert_eq!([&separation["never_solved"], &separation["always_solved"]], [&json!(["t39"]), &json!(["t0", "t1"])]);
    assert_eq!(separation["inverted"][0]["task"], "t40");
    assert_near(&separation["inverted"][0]["chance"], 0.05);
}

#[test]
fn ten_tasks_say_little_about_two_harnesses() {
    let (own, other) = (rows("m", "1 1 1 1 1 0 0 0 0 0", ",x,900"), rows("m", "1 1 0 0 0 1 0 0 0 0", ",y,4000"));
    let outcome = board(&format!("task,model,reward,harness,n_output_tokens\n{own}{other}"), "").exits(0);
    assert_snapshot("board_of_two_harnesses", &outcome.says("would take about 334 tasks").text());
}

#[test]
fn an_audit_corrects_each_configuration_from_its_own_trials() {
    let project = Project::new();
    project.task("a", VERIFIER).task("b", VERIFIER);
    project.write("tasks/b/instruction.md", "Make answer.txt hold exactly 42. Do not add tests.");
    for (model, answers) in
        [("lucky", ["420", "42", "421", "422"]), ("sound", ["42", "42", "42", "7"]), ("unseen", ["42", "7", "7", "7"])]
    {
        for (number, (task, answer)) in ["a", "a", "b", "b"].into_iter().zip(answers).enumerate() {
            let id = format!("{task}__{model}{number}");
            job_trial(&project, task, &id, model, answer, json!({}));
            let verdict = if answer == "42" { "correct" } else { "incorrect" };
            project.label(task, &id, if model == "unseen" { "unsure" } else { verdict });
        }
    }
    project.audit("").exits(0);
    let table = [
        "task,model,reward\n".into(),
        rows("lucky", "11 11", ""),
        rows("sound", "11 01", ""),
        rows("unseen", "01 00", ""),
    ];
    project.write("t.csv", table.concat().replace("t0", "a").replace("t1", "b"));
    for inputs in ["trials out", "out", "out t.csv"] {
        let outcome = project.vaudit(&format!("board {inputs} --json")).exits(0);
        let json = outcome.json();
        let [lucky, sound, unseen] = [0, 1, 2].map(|at| &json["configs"][at]["audited"]);
        assert_eq!(
            [&lucky["score"]["rate"], &sound["score"]["rate"], unseen],
            [&json!(0.25), &json!(0.75), &Value::Null]
        );
        assert_eq!(json["audit"]["flagged_tasks"], json!(["b"]));
        assert_eq!(json["configs"][1]["without_flagged_tasks"]["rate"], 1.0);
        assert_eq!(
            outcome.list("behaviour", &["name", "prompt"])[..2],
            ["lucky allows_tests", "lucky discourages_tests"]
        );
    }
    project.vaudit("board trials out --charts svg").says("lucky goes from rank 1 to 2.").says("audited-scores.svg");
    project
        .write("u.csv", "task,reward\nz,1\n")
        .vaudit("board u.csv out")
        .exits(2)
        .says("none of the trials in the audit");
}

#[test]
fn errors_are_left_out_and_a_verifier_timeout_fails_once_the_reference_is_in_time() {
    let project = Project::new();
    project.task("a", VERIFIER);
    let spent = json!({"agent_result": {"n_output_tokens": 50, "cost_usd": 0.5},
        "agent_execution": {"started_at": "2026-01-01T00:00:00", "finished_at": "2026-01-01T00:01:30Z"}});
    job_trial(&project, "a", "a__0", "m", "42", json!({"step_results": [spent, spent]}));
    job_trial(&project, "a", "a__1", "m", "42", json!({"exception_info": {"exception_type": "AgentTimeoutError"}}));
    for name in ["ContextWindowExceededError", "RateLimitError", "VerifierTimeoutError"] {
        let more = json!({"exception_info": {"exception_type": name}, "verifier_result": null});
        job_trial(&project, "a", &format!("a__{name}"), "m", "7", more);
    }
    let fields = ["passes", "trials", "excluded", "median_output_tokens", "median_seconds", "median_cost"];
    assert_eq!(
        project.vaudit("board trials --json").list("configs", &fields),
        [r#"1 3 {"provider_error":1,"verifier_timeout":1} 100.0 180.0 1.0"#]
    );
    project.label("a", "a__0", "correct").audit("");
    assert_eq!(
        project.vaudit("board trials out --json").list("configs", &fields[..3]),
        [r#"1 4 {"provider_error":1}"#]
    );
}

#[test]
fn behaviour_says_what_is_by_rule_and_what_by_the_judge() {
    let project = Project::new();
    project
        .task("a", VERIFIER)
        .write("reply", r#"{"verdict": "incorrect", "reason": "No.", "tag": "missed_requirement"}"#);
    job_trial(&project, "a", "a__0", "m", "7", json!({}));
    let step = json!({"source": "agent", "tool_calls": [{"arguments": {"command": "git log; pytest; echo 7 > a.py"}}]});
    project.write("trials/a__0/agent/trajectory.json", json!({"steps": [step]}).to_string());
    let shown = |inputs: &str| {
        format!("$ vaudit board {inputs}\n{}", project.vaudit(&format!("board {inputs}")).exits(0).stdout)
    };
    let by_rule = [shown("trials"), shown("trials --tasks tasks")];
    project.vaudit(&format!("{RUN} --recorded --judge 'command:cat {}'", project.path("reply").display())).exits(0);
    assert_snapshot("board_behaviour", &[by_rule.join("\n"), shown("trials out")].join("\n"));
}

#[test]
fn names_that_are_nearly_alike_are_pointed_out() {
    board("task,model,reward\na,GPT,1\na.,gpt,0\n", "--format csv")
        .exits(0)
        .says("apart: GPT and gpt")
        .says("apart: a and a.");
}

#[test]
fn names_stay_text_in_every_format() {
    let project = Project::new();
    let name = "=<img src=x>\\input{x}\u{1b}[2J";
    project.write("t.csv", ["task,model,reward,cost\n", &rows(name, "1 0", ",2"), &rows("b", "0 0", ",0")].concat());
    for (file, danger) in
        [("o.html", "<img src"), ("o.tex", "\\input{x"), ("o.csv", ",=<"), ("o.md", "=<img"), ("o.txt", "\u{1b}")]
    {
        project.vaudit(&format!("board t.csv -o {file} --charts svg")).exits(0);
        assert!(project.read(file).contains("img src") && !project.read(file).contains(danger), "{file}");
    }
    for chart in ["scores", "score-by-cost"] {
        let svg = project.read(&format!("svg/{chart}.svg"));
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(
            !svg.contains("NaN")
                && document.descendants().any(|node| node.text().is_some_and(|text| text.starts_with("=<img")))
        );
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused() {
    let cases = [
        ("task,a,b\nt,1,0\n", ""),
        ("task,reward\nt,0.5\n", ""),
        ("task,reward\nt,timeout\n", ""),
        ("task,model,reward\nt,a,1\nu,,1\n", ""),
        ("task,trial,reward\nt,x,1\nt,x,0\n", ""),
        ("task,benchmark,reward\nt,x,1\nt,y,0\n", ""),
        ("task,reward,cost\nt,1,free\n", ""),
        ("task,reward\nt,error\n", ""),
        ("task,reward\nt,1\n", "-o t.csv"),
    ];
    let errors = cases
        .map(|(table, options)| format!("table {table:?}, options {options:?}\n{}", board(table, options).refusal()));
    assert_snapshot("board_errors", &errors.join("\n"));
    let options = "--column task=id --column reward=r --pass-at 0.5 --word late=fail --json";
    assert_eq!(board("id;r\na;0,5\nb;late\nc;\n", options).list("configs", &SCORES), ["t 1 2"]);
}

#[test]
#[cfg(feature = "shared-data")]
fn real_results_give_their_published_figures() {
    let data = crate::shared_data::data();
    let board = |rest: &str| Project::new().vaudit(&format!("board {}/{rest} --json", data.display())).exits(0);
    let maka = board("deepswe-maka/maka-vs-opencode.csv --wide agent=maka,opencode");
    assert_eq!(maka.list("configs", &SCORES), ["maka 52 111", "opencode 40 112"]);
    assert_eq!(maka.list("pairs", &["tasks", "first_wins", "second_wins", "clear"]), ["110 34 20 false"]);
    assert_eq!(
        board("swebench-pro/eval-results").list("configs", &SCORES),
        [
            "claude-45sonnet-10132025 319 730",
            "gpt-5-250-turns-10132025 265 729",
            "claude-sonnet-4-paper 166 663",
            "claude-opus-4-1-paper 206 891",
            "gptoss-paper 118 728",
            "gpt-4o-paper 36 619"
        ]
    );
    assert_eq!(board("swebench-verified-gemini3").list("configs", &SCORES[1..]), ["247 329"]);
    assert_eq!(
        board("deepswe-devin/pier-job").list("configs", &["passes", "trials", "excluded"]),
        [r#"110 112 {"verifier_timeout":1}"#]
    );
}

/// The expected labels are model-labelled, from a reading of each trajectory.
#[test]
#[cfg(feature = "shared-data")]
fn the_rules_agree_with_a_reading_of_ten_real_trajectories() {
    let data = crate::shared_data::data();
    let runs = data.join("swebench-verified-gemini3").display().to_string();
    for (task, runs_suite) in [
        ("django__django-11163", 0),
        ("django__django-14765", 1),
        ("django__django-15127", 1),
        ("django__django-16255", 1),
        ("django__django-16429", 1),
        ("django__django-16667", 1),
        ("django__django-17029", 1),
        ("psf__requests-2317", 1),
        ("pytest-dev__pytest-7205", 1),
        ("scikit-learn__scikit-learn-26194", 1),
    ] {
        let json =
            Project::new().vaudit(&format!("board {runs}/trajs/{task} {runs}/logs/{task} --json")).exits(0).json();
        let labels = json!({"trajectories": 1, "reads_history": 0, "writes_tests": 1, "keeps_tests": 0, "with_patch": 1,
            "runs_suite": runs_suite, "checks_last_edit": 1});
        assert_eq!(json["behaviour"][0]["by_rule"], labels, "{task}");
        assert_eq!(json["behaviour"][0]["prompt"], "discourages_tests");
    }
}
