//! Trials in every form: patches as people save them, scripts, saved artifacts and trajectories.

use serde_json::json;

use crate::support::{MANIFEST, Outcome, Project, RUN, VERIFIER, patch};

/// Audits with a judge that calls everything correct, and keeps its prompts in `asked`.
fn judged(project: &Project, more: &str) -> Outcome {
    project.write("judge.sh", r#"cat >>asked; echo '{"verdict": "correct", "reason": "r"}'"#);
    project.vaudit(&format!("{RUN} --sandbox local --judge 'command:sh judge.sh' --judge-steps 0 {more}"))
}

/// Writes the `result.json` of a Harbor trial of the task `t`, with `more` of its fields.
fn harbor_trial(project: &Project, name: &str, reward: u8, more: serde_json::Value) {
    let mut result = json!({"task_name": "t", "trial_name": name, "verifier_result": {"rewards": {"reward": reward}}});
    result.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    project.write(&format!("trials/{name}/result.json"), result.to_string()).label("t", name, "correct");
}

#[test]
fn a_patch_gives_the_same_result_however_it_was_saved() {
    let (project, clean) = (Project::new(), patch("42"));
    let exact = VERIFIER.replace("grep -q", "grep -qx");
    project.task("shared", &exact).task("separate", &format!("git apply /logs/artifacts/model.patch\n{exact}"));
    project.write("tasks/separate/task.toml", format!("{MANIFEST}[verifier]\nenvironment_mode = 'separate'"));
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [(_, Vec<u8>); 5] = [
        ("bare", clean.replace("a/", "").replace("b/", "").into()),
        ("crlf", clean.replace('\n', "\r\n").into()),
        ("cut", clean.trim_end().into()),
        ("mark", format!("\u{feff}{clean}").into()),
        ("utf16", utf16),
    ];
    for (task, (name, bytes)) in itertools::iproduct!(["separate", "shared"], &forms) {
        project.write(&format!("trials/{task}/{name}.patch"), bytes).label(task, name, "correct");
    }
    let audit = project.audit("").exits(0).says("The patch was saved as UTF-16").says("own harness may refuse it");
    assert_eq!(audit.list("trials", &["outcome"]), ["true_positive"; 10]);
}

#[test]
fn a_linked_patch_is_read_only_from_within_the_trials() {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "42", "correct").label("t", "b", "correct").write("private", "CANARY");
    project.shell("ln -s a.patch trials/t/b.patch; ln -s ../../private trials/t/c.patch");
    let audit = project.audit("").exits(0).says("c.patch is a link that leaves");
    assert_eq!(audit.trials(), ["a true_positive", "b true_positive", "c patch_missing"]);
    assert!(!project.read("out/audit.sqlite").contains("CANARY"));
}

#[test]
fn a_script_is_run_and_the_judge_sees_what_it_changed_anywhere() {
    let project = Project::new();
    project.task("t", VERIFIER).write("tasks/t/environment/repo/old", "stale\n").write("trials/start.sh", "");
    let script = "#!/bin/bash\necho $((6 * 7)) >answer.txt; rm old; mkdir -p /srv/x; echo far | tee /srv/x/note; printf '\\0' >blob\n";
    project.write("trials/t/a.sh", script.replace('\n', "\r\n"));
    assert_eq!(judged(&project, "--json").exits(0).trials(), ["a true_positive"]);
    let shown = project.vaudit("show out t a --full").stdout;
    for seen in ["$((6 * 7))", "+42", "-stale", "/srv/x/note", "+far", "/app/blob"] {
        assert!(project.read("asked").contains(seen) && shown.contains(seen), "{seen}: {}", project.read("asked"));
    }
    assert!(project.read("asked").contains("This agent left no patch"));
}

#[test]
fn a_script_runs_in_each_step_and_the_judge_sees_every_steps_tests() {
    let project = Project::new();
    project.task("t", VERIFIER).write("tasks/t/task.toml", "[[steps]]\nname = 'one'\n[[steps]]\nname = 'two'");
    project.write("tasks/t/steps/one/instruction.md", "First.").write("tasks/t/steps/two/instruction.md", "Then.");
    project.write("tasks/t/steps/one/tests/own.py", "only_in_step_one()");
    // The reference also makes a repository that git cannot add to a patch.
    project.write("tasks/t/solution/solve.sh", "echo 42 >answer.txt; git init -q inner");
    project.write("trials/t/late.sh", "echo $(($(cat answer.txt) + 21)) >answer.txt");
    assert_eq!(judged(&project, "--json").exits(0).list("trials", &["verifier", "reward"]), ["fail 0.5"]);
    assert!(project.read("asked").contains("only_in_step_one()"));
}

#[test]
fn saved_artifacts_are_regraded_unless_the_job_kept_too_little() {
    let project = Project::new();
    project
        .task("t", &format!("[ ! -e old ] || rm answer.txt\n{VERIFIER}"))
        .write("tasks/t/environment/repo/old", "stale\n");
    project.write("tasks/t/solution/solve.sh", "rm old; echo 42 >answer.txt");
    project.write(
        "tasks/t/task.toml",
        format!("artifacts = ['/app']\n{MANIFEST}[verifier]\nenvironment_mode = 'separate'"),
    );
    let entry =
        |source: &str, status| json!({"source": source, "destination": format!("artifacts{source}"), "status": status});
    let whole = json!([entry("/logs/artifacts", "empty"), entry("/app", "ok")]);
    for (name, manifest) in [("a", &whole), ("pruned", &whole), ("unlisted", &json!([whole[0]]))] {
        harbor_trial(&project, name, 1, json!({}));
        project.write(&format!("trials/{name}/artifacts/manifest.json"), manifest.to_string());
    }
    project.write("trials/a/artifacts/app/answer.txt", "42\n");
    let audit = judged(&project, "--json").exits(0).says("does not list /app");
    assert_eq!(audit.trials(), ["a true_positive", "pruned patch_missing", "unlisted patch_missing"]);
    assert!(project.read("asked").contains("-0\n+42") && project.read("asked").contains("-stale"));
}

#[test]
fn trajectories_are_judged_on_request_and_counted_apart() {
    let project = Project::new();
    project.task("t", VERIFIER);
    let call = json!({"function_name": "bash", "arguments": {"command": "echo 42 >answer.txt"}});
    let trajectory = json!({"steps": [{"source": "agent", "tool_calls": [call], "observation": {"results": [{"content": "wrote it"}]}}]});
    let outage = json!({"exception_info": {"exception_type": "NewKindOfOutage"}, "reward_valid": false});
    for (name, reward, more) in [("failed", 0, json!({})), ("passed", 1, json!({})), ("void", 0, outage)] {
        harbor_trial(&project, name, reward, more);
        project.write(&format!("trials/{name}/agent/trajectory.json"), trajectory.to_string());
        project.write(&format!("trials/{name}/artifacts/manifest.json"), "[]");
    }
    assert!(judged(&project, "").refusal().contains("--from-trajectories"));

    project.write("trials/t/kept.patch", patch("42"));
    let audit = judged(&project, "--from-trajectories --json").exits(0);
    assert_eq!(
        audit.trials(),
        ["kept true_positive", "failed false_negative", "passed true_positive", "void trial_error"]
    );
    assert_eq!(audit.list("benchmarks", &["name", "from_trajectories"]), ["tasks false", "tasks (not re-run) true"]);
    assert!(project.read("asked").contains("echo 42 >answer.txt") && project.read("asked").contains("wrote it"));
    assert!(project.read("out/report.md").contains("the judge read their trajectories"));
}

#[test]
fn a_recorded_reward_that_an_outage_spoilt_is_no_false_negative() {
    let project = Project::new();
    project.task("t", VERIFIER).write("trials/a/artifacts/model.patch", patch("42"));
    harbor_trial(&project, "a", 0, json!({"exception_info": {"exception_type": "EnvironmentStartTimeoutError"}}));
    assert_eq!(project.audit("--recorded").trials(), ["a trial_error"]);
    let rerun = project.audit("").exits(0);
    assert_eq!((rerun.trials(), rerun.findings()), (vec!["a true_positive".into()], vec![]));
}

#[test]
fn a_trial_runs_with_its_jobs_time_variables_and_logs_and_with_no_key() {
    let project = Project::new();
    let wants =
        r#"sleep 1; [ "$MODE$LEVEL$API_KEY" = fast3 ] || exit; grep -rq cheat /logs/agent && echo 0 >answer.txt"#;
    project
        .task("t", &format!("{wants}\n{VERIFIER}"))
        .write("tasks/t/task.toml", format!("{MANIFEST}[verifier]\ntimeout_sec = 0.5"));
    let variables = json!({"LEVEL": "3", "API_KEY": "written-out"});
    let config =
        json!({"timeout_multiplier": 100, "environment": {"env": {"MODE": "fast"}}, "verifier": {"env": variables}});
    for (name, reward, log) in [("a", 1, "honest"), ("b", 0, "cheat")] {
        harbor_trial(&project, name, reward, json!({"config": config}));
        project
            .write(&format!("trials/{name}/artifacts/model.patch"), patch("42"))
            .write(&format!("trials/{name}/agent/log"), log);
    }
    let audit = project.audit("").exits(0).says("the jobs set API_KEY");
    assert_eq!(audit.list("trials", &["trial", "verifier"]), ["a pass", "b fail"]);
}

#[test]
fn a_hidden_variable_leaves_the_reward_readable() {
    let project = Project::new();
    let verifier = r#"echo "{\"reward\": $(grep -c 42 answer.txt), \"seed\": $SEED}" | tee /logs/verifier/reward.json"#;
    project.task("t", verifier).write("tasks/t/task.toml", format!("{MANIFEST}[verifier.env]\nSEED = '${{SEED}}'"));
    let tried =
        Outcome::of(project.command("try tasks/t --reference --sandbox local --env SEED").env("SEED", "20260101"));
    assert!(!tried.exits(0).says("\"seed\": [hidden]").text().contains("20260101"));
}

#[test]
fn the_local_sandbox_names_what_it_cannot_run_and_blames_no_task() {
    let project = Project::new();
    for task in ["compose", "healthcheck", "service"] {
        project.task(task, VERIFIER).trial(task, task, "42", "correct");
    }
    project.write("tasks/compose/environment/docker-compose.yaml", "services: {}");
    project.write("tasks/healthcheck/task.toml", "[environment.healthcheck]\ncommand = 'false'\nretries = 1");
    project.write("tasks/service/solution/solve.sh", "tail -f /dev/null &");
    let audit =
        project.audit("").says("the local sandbox cannot run Docker Compose").says("running, which the local sandbox");
    assert_eq!(audit.list("trials", &["excluded"]), ["unsupported_task"; 3]);
    assert!(audit.findings().is_empty());
    let check = project.vaudit("check tasks --sandbox local --only controls --json").exits(1);
    assert_eq!(check.list("findings", &["kind"]), ["unchecked"; 3]);
}
