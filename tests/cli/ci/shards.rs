//! Shards split a check, and `vaudit join` gives what the whole check would have.

use serde_json::{Value, json};

use super::{judge, project, waiver};
use crate::support::{Outcome, Project, VERIFIER};

/// Checks each shard into the folder `s<index>`.
fn check_shards(project: &Project, count: usize, options: &str) -> Vec<Outcome> {
    let check = |index| project.vaudit(&format!("check tasks {options} --shard {index}/{count} --out s{index} --json"));
    (1..=count).map(check).collect()
}

fn tasks_of(shards: &[Outcome]) -> Vec<String> {
    shards.iter().map(|shard| shard.list("tasks", &["task"]).join(" ")).collect()
}

#[test]
fn each_task_is_in_one_shard_and_stays_there() {
    let project = project("b c d e");
    assert_eq!(tasks_of(&check_shards(&project, 3, "--static")), ["b c", "", "d e"]);
    let empty = project.vaudit("check tasks --static --shard 2/3").exits(0);
    empty.says("NOTHING WAS CHECKED: there is no task in shard 2 of 3.");
    project.vaudit("check tasks --static --shard 1/3").exits(0).says("This is only shard 1 of 3");

    project.start_branch().task("a", VERIFIER).task("f", VERIFIER);
    assert_eq!(tasks_of(&check_shards(&project, 3, "--static")), ["a b c", "f", "d e"]);
    assert_eq!(tasks_of(&check_shards(&project, 3, "--static --changed-since main")), ["a", "f", ""]);
    let joined = project.vaudit("join s1 s2 s3 --out out --json").exits(0);
    assert_eq!(joined.list("tasks", &["task"]), ["a", "f"]);
    for bad in ["0/2", "3/2", "1/0", "1", "a/b"] {
        project.vaudit(&format!("check tasks --shard {bad}")).exits(2).says("write I/N");
    }
}

#[test]
fn a_joined_check_equals_an_unsharded_one() {
    let project = project("a b c d");
    for id in ["a", "b"] {
        project.write(&format!("tasks/{id}/environment/Dockerfile"), "FROM x\nWORKDIR /app\nRUN pip install flask\n");
    }
    project.task("c", "echo 1 > /logs/verifier/reward.txt").write("tasks/d/solution/solve.sh", "#!/bin/sh\ntrue\n");
    project.write("waivers.toml", waiver("*", "reference_fails") + &waiver("[ab]", "flaky") + &waiver("gone", "flaky"));
    let options = "--sandbox local --only controls --repeats 1 --waivers waivers.toml";
    let outputs = "--out out --json --junit junit.xml --sarif check.sarif";
    let written = || ["junit.xml", "check.sarif", "out/report.md"].map(|file| project.read(file));
    let whole = project.vaudit(&format!("check tasks {options} {outputs}")).exits(1);
    let (written_by_whole, runs) = (written(), project.stored("run"));
    assert_eq!(whole.list("unused_waivers", &["task"]), ["[ab]", "gone"]);
    assert!(whole.json()["findings"][1]["shared_cause"].is_string() && runs > 0);

    let shards = check_shards(&project, 2, options);
    assert_eq!(tasks_of(&shards), ["b d", "a c"]);
    assert!(shards.iter().all(|shard| shard.list("unused_waivers", &["task"]) == ["gone"]));
    assert!(shards.iter().all(|shard| !shard.stdout.contains("--shard")));
    project.shell("mv out whole; rm junit.xml check.sarif; mv tasks away");
    assert_eq!(project.vaudit(&format!("join s2 s1 {outputs}")).exits(1).json(), whole.json());
    assert_eq!(written(), written_by_whole);

    project.shell("rm -r s1 s2; mv away tasks");
    assert_eq!(project.vaudit("report out --json").exits(0).json(), whole.json());
    project.vaudit("show out d").exits(0).says("the reference");
    project.vaudit("compare whole out").exits(0);
    assert!(project.vaudit("mend out --tasks tasks --out mended --sandbox local").code <= 1);
    let again = project.vaudit(&format!("check tasks {options} --out out -vv")).exits(1);
    assert!(again.stderr.contains("using the run") && !again.stderr.contains("no run is stored"));
}

#[test]
fn each_call_to_the_judge_counts_once_however_often_folders_are_copied_and_joined() {
    let project = project("a b");
    let options = format!("--static {}", judge(&project));
    let calls = |result: &Outcome| result.json()["method"]["judge"]["spending"][0]["calls"].as_u64().unwrap();
    let join = || calls(&project.vaudit("join s1 s2 --out out --json").exits(0));
    let paid: u64 = check_shards(&project, 2, &options).iter().map(calls).sum();
    assert_eq!([join(), join()], [paid, paid]);

    project.shell("rm -r s1 s2; cp -r out s1; mv out s2");
    check_shards(&project, 2, &options);
    assert_eq!(join(), paid);
    project.write("s1/requirements/tasks/b.toml", "[[requirement]]\ntext = 'Edited.'\nquote = '42'\n");
    join();
    assert!(project.read("out/requirements/tasks/b.toml").contains("Edited."));
}

#[test]
fn an_unfinished_shard_leaves_the_joined_check_unfinished() {
    let project = project("a");
    project.write("tasks/a/task.toml", "[verifier.env]\nKEY = '${NOT_PASSED}'\n");
    check_shards(&project, 2, "--only controls");
    project.vaudit("join s1 s2 --out out").exits(3).says("s2 (shard 2 of 2) is unfinished");
}

#[test]
fn only_all_the_shards_of_one_check_are_joined() {
    let project = project("a b");
    check_shards(&project, 2, "--static");
    let refuses = |folders: &str, words: &str| {
        let refusal = project.vaudit(&format!("join {folders} --out out")).refusal();
        assert!(refusal.contains(words) && !project.path("out").exists(), "{refusal}");
    };
    refuses("s1", "shard 2 of 2 is missing");
    refuses("s1 s2 s1", "are both shard 1 of 2");
    refuses("s1 s2 tasks", "tasks holds no shard");
    assert!(project.vaudit("join s1 s2 --out ./s1").refusal().contains("is one of the folders to join"));

    let refuses_other = |options: &str, words: &str| {
        project.vaudit(&format!("check tasks --static --out other {options}")).exits(0);
        refuses("s1 other", words);
    };
    refuses_other("", "other holds no shard");
    refuses_other("--shard 2/3", "the number of shards (2, and 3)");
    refuses_other("--shard 2/2 --seed 1", "their options (none, and --seed=1)");
    refuses_other("--shard 2/2 --fail-on warning", "--fail-on");
    refuses_other("--shard 2/2 --exclude b", "their tasks (b)");
    project.write("waivers.toml", waiver("a", "flaky"));
    refuses_other("--shard 2/2 --waivers waivers.toml", "their waivers");
    project.write("tasks/a/tests/more.sh", "true\n");
    refuses_other("--shard 2/2", "their tasks (a)");

    let store = rusqlite::Connection::open(project.path("s2/audit.sqlite")).unwrap();
    let set = |path: &str, value: Value| {
        store.execute("UPDATE checks SET record = json_set(record, ?, json(?))", [path, &value.to_string()]).unwrap()
    };
    set("$.tasks", json!([]));
    refuses("s1 s2", "no shard has checked a");
    set("$.method.version", json!("0.0.1"));
    refuses("s1 s2", "the version of vaudit");
    store.execute("INSERT INTO results (key, kind, value) VALUES ('', 'checked task in progress', '')", []).unwrap();
    refuses("s1 s2", "the check in s2 has not ended");
}
