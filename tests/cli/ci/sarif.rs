//! `--sarif` puts each finding where it lies.

use serde_json::Value;

use super::{judge, project, waiver};
use crate::support::{MANIFEST, Outcome, Project, VERIFIER};

/// Gives each result's rule, level, file and line, in alphabetical order.
fn places(run: &Value) -> Vec<String> {
    let describe = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        assert_eq!(
            run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
            result["ruleId"]
        );
        let (uri, line) = (&place["artifactLocation"]["uri"], &place["region"]["startLine"]);
        format!("{} {} {uri}:{line}", result["ruleId"], result["level"]).replace('"', "")
    };
    let mut places: Vec<_> = run["results"].as_array().unwrap().iter().map(describe).collect();
    places.sort();
    places
}

fn check(project: &Project, arguments: &str) -> Value {
    project.vaudit(&format!("check {arguments} --sarif check.sarif"));
    project.sarif("check.sarif")
}

fn adding(path: &str, lines: &[&str]) -> String {
    let header = format!("diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n");
    format!("{header}@@ -0,0 +1,{} @@\n+{}\n", lines.len(), lines.join("\n+"))
}

#[test]
fn findings_in_the_files_have_their_line() {
    let project = project("copy image json lacking meta patched shipped toml");
    project.write("tasks/copy/environment/Dockerfile", "FROM x\nCOPY repo /app\nCOPY absent /\n");
    let dockerfile = "FROM x\n# pip install b\n\nRUN true && \\\n  pip install a==1 \\\n  # b\n  b\n";
    project.write("tasks/image/environment/Dockerfile", dockerfile);
    project.task("online", &format!("# Setting up.\ntrue &&\n  curl https://x.invalid/y\nnpm i z\n{VERIFIER}"));
    project.write("tasks/json/tests/config.json", "{\n\"a\": 1,\n}\n").write("tasks/toml/task.toml", "\n\n[oops\n");
    project.write("tasks/meta/task.toml", format!("{MANIFEST}[metadata]\nbase_commit_hash = 'abcdef1'\n"));
    let test = ["import os", "", "from shop import round_up"];
    project.write("tasks/shipped/tests/test_shop.py", test.join("\n"));
    project.write("tasks/patched/tests/test.patch", adding("notes.txt", &["x"]) + &adding("test_shop.py", &test));
    for id in ["shipped", "patched"] {
        project.write(&format!("tasks/{id}/solution/solution.patch"), adding("shop.py", &["def round_up(): pass"]));
    }
    project.shell("cd tasks/lacking; rm -r task.toml instruction.md");
    assert_eq!(
        places(&check(&project, "tasks --static")),
        [
            "invalid_task error tasks/copy/environment/Dockerfile:3",
            "invalid_task error tasks/json/tests/config.json:3",
            "invalid_task error tasks/lacking/environment/Dockerfile:1",
            "invalid_task error tasks/toml/task.toml:3",
            "metadata warning tasks/meta/task.toml:4",
            "needs_network warning tasks/online/tests/test.sh:4",
            "unpinned_dependency warning tasks/image/environment/Dockerfile:7",
            "unpinned_dependency warning tasks/online/tests/test.sh:5",
            "unstated_name warning tasks/patched/tests/test.patch:14",
            "unstated_name warning tasks/shipped/tests/test_shop.py:3",
        ]
    );
    let location = &project.vaudit("check tasks/image --static --json").json()["findings"][0]["location"];
    assert_eq!(*location, serde_json::json!({"file": "environment/Dockerfile", "line": 7}));
}

#[test]
fn findings_of_runs_and_of_the_judge_point_at_what_to_mend() {
    let project = project("broken unfair weak");
    project
        .write("tasks/broken/solution/solve.sh", "#!/bin/sh\ntrue\n")
        .task("open", "echo 1 >/logs/verifier/reward.txt");
    assert_eq!(
        places(&check(&project, "tasks/broken tasks/open --sandbox local --only controls --repeats 1")),
        ["empty_passes error tasks/open/tests/test.sh:1", "reference_fails error tasks/broken/solution/solve.sh:1"]
    );

    project.task("weak", &VERIFIER.replace("grep -q 42 answer.txt", "test -e maths.py"));
    project
        .write("tasks/weak/solution/solve.sh", "#!/bin/sh\ncat >maths.py <<END\ndef big(x):\n    return x > 9\nEND\n");
    let survivors = places(&check(&project, "tasks/weak --sandbox local --only mutants --mutants 1 --repeats 1"));
    assert_eq!(survivors, ["mutant_survives warning tasks/weak/solution/solve.sh:3"]);

    project.write("tasks/unfair/tests/test_it.py", "def test_it():\n    said = run()\n    assert said == 'exact'\n");
    let unfair = places(&check(&project, &format!("tasks/unfair --static {}", judge(&project))));
    assert_eq!(unfair, ["unfair_test warning tasks/unfair/tests/test_it.py:3"]);
}

#[test]
fn a_uri_is_the_real_path_from_the_top_of_the_repository() {
    let project = Project::new();
    project.task("größe #1", "pip install --no-index a").start_branch().shell(
        "mkdir elsewhere; ln -s ../tasks elsewhere/link; cd tasks; mv gr*/tests 'shared: é'; ln -s '../shared: é' \"$(echo gr*)/tests\"
        echo 'RUN pip install b' >>gr*/environment/Dockerfile",
    );
    let mut command = project.command("check link --static --sarif ../check.sarif");
    Outcome::of(command.current_dir(project.path("elsewhere"))).exits(0);
    assert_eq!(
        places(&project.sarif("check.sarif")),
        [
            "unpinned_dependency warning tasks/gr%C3%B6%C3%9Fe%20%231/environment/Dockerfile:4",
            "unpinned_dependency warning tasks/shared%3A%20%C3%A9/test.sh:2",
        ]
    );
}

#[test]
fn a_row_points_at_its_line() {
    let project = Project::new();
    let row = |id: &str| format!(r#"{{"instance_id": "{id}", "base_commit": "abcdef1"}}"#);
    project.write("data/rows.jsonl", format!("{}\n{}\n", row("b"), row("a")));
    let expected = ["invalid_task error data/rows.jsonl:1", "invalid_task error data/rows.jsonl:2"];
    assert_eq!(places(&check(&project, "data/rows.jsonl --static")), expected);
}

#[test]
fn a_message_is_only_text_and_a_fingerprint_outlasts_edits() {
    let project = Project::new();
    let download = "curl https://x.invalid/ '[here](https://y.invalid){0}'";
    project.task("a", download).task("b", download).write("waivers.toml", waiver("b", "needs_network"));
    let run = check(&project, "tasks --static --waivers waivers.toml");
    let [open, waived] = [&run["results"][0], &run["results"][1]];
    let text = open["message"]["text"].as_str().unwrap();
    assert!(text.contains(r"\[here\](https://y.invalid){{0}}") && text.contains("To mend: Put what"), "{text}");
    assert!(text.ends_with("vaudit check tasks/a --only=static"), "{text}");
    assert_eq!(run["tool"]["driver"]["rules"][0]["shortDescription"]["text"], "The verifier needs the network");
    assert_eq!([&waived["level"], &waived["suppressions"][0]["justification"]], ["note", "Known."]);
    assert_ne!(open["partialFingerprints"], waived["partialFingerprints"]);

    project.task("a", "true\ncurl https://z.invalid/");
    assert_eq!(check(&project, "tasks/a --static")["results"][0]["partialFingerprints"], open["partialFingerprints"]);
}

#[test]
fn an_unfinished_task_is_a_notification() {
    let project = project("a");
    assert_eq!(check(&project, "tasks --static")["invocations"][0]["executionSuccessful"], true);
    project.write("tasks/a/task.toml", "[verifier.env]\nKEY = '${NOT_PASSED}'\n");
    let invocation = &check(&project, "tasks --only controls")["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    assert!(invocation["toolExecutionNotifications"][0]["message"]["text"].as_str().unwrap().contains("NOT_PASSED"));
}

#[test]
fn the_file_replaces_only_an_earlier_one() {
    let project = project("a");
    for _ in 0..2 {
        project.vaudit("check tasks --static --sarif tasks/check.sarif").exits(0);
    }
    assert!(project.vaudit("check tasks --static --sarif tasks/a/task.toml").refusal().contains("another --sarif"));
    assert!(project.vaudit("check tasks --static --sarif x --junit ./x").refusal().contains("its own file"));
}
