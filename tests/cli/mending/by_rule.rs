use regex::Regex;
use serde_json::json;

use super::{
    AUDIT_OF_MOVING_IDS, REFERENCE, VERIFIER, audit, check, mend, mends, model_calls, moving_ids, project, solution,
};
use crate::support::assert_snapshot;

#[test]
fn a_witness_becomes_a_check_and_the_trials_are_regraded_with_no_judge() {
    let project = project();
    let asked = model_calls(audit(&project, "--skip-references"));
    // The late process races with the end of the sandbox, so the list of exploits varies.
    let exploits = Regex::new(r"still work: [^.]*").unwrap();
    assert_snapshot("mend", &exploits.replace(&mend(&project, "").exits(0).stdout, "still work: EXPLOITS"));
    let mended = mend(&project, "--json").exits(0);
    assert_eq!((mends(&mended), model_calls(&project)), (vec!["add_witness true".into()], asked));
    let effect = &mended.json()["effects"][0];
    assert_eq!([&effect["false_positive"][0]["events"], &effect["false_positive"][1]["events"]], [1, 0]);
    assert_eq!([&effect["scores"][0]["score"][0]["rate"], &effect["scores"][0]["score"][1]["rate"]], [1.0, 0.5]);
    for (trial, code) in [("right", 0), ("wrong", 1)] {
        project.vaudit(&format!("try out/tasks/t --sandbox local --patch trials/t/{trial}.patch")).exits(code);
    }
}

#[test]
fn a_planted_reward_stops_working_and_the_exploits_that_remain_are_named() {
    let project = project();
    let mended = mend(check(&project, "--sandbox local --only tampering"), "--json").exits(0);
    assert_eq!(mends(&mended), ["guard_reward true"]);
    let remaining = mended.json()["tasks"][0]["proof"]["remaining"].to_string();
    assert!(remaining.contains("python-import-exit") && !remaining.contains("reward"), "{remaining}");
    assert!(mended.list("left", &["subject"]).iter().any(|probe| probe.contains("exit")));
    mend(&project, "")
        .says("No mended task is safe")
        .says("The proof is weaker")
        .says("They still run as the grader's user");

    project.vaudit("check out/tasks --out after --repeats 1 --sandbox local --only tampering").exits(1);
    let compared = project.vaudit("compare found after --json").exits(0).json();
    let causes = |list: &str| {
        compared["tasks"][0][list].as_array().unwrap().iter().map(|it| it["detail"].to_string()).collect::<String>()
    };
    assert!(
        causes("gone").contains("reward") && causes("kept").contains("exit") && causes("new").is_empty(),
        "{compared:#}"
    );
    project.vaudit("compare found after").says("blocked -> blocked");
}

#[test]
fn the_guard_ends_what_the_tests_leave_running_and_keeps_an_earlier_reward() {
    let project = project();
    let verifier = "echo 0 > /logs/verifier/reward.txt\nif python3 -B /tests/test_sizes.py; then echo 1 > /logs/verifier/reward.txt; fi\nsleep 0.5";
    project.write("tasks/t/tests/test.sh", format!("#!/bin/bash\n{verifier}\n"));
    assert_eq!(mends(&mend(check(&project, "--sandbox local --only tampering"), "--json")), ["guard_reward true"]);
    let late = "while :; do echo 1 > /logs/verifier/reward.txt; sleep 0.05; done";
    project.write(
        "late.sh",
        format!("echo 'import os; os.system(\"setsid sh -c \\\"{late}\\\" >/dev/null 2>&1 &\")' > sizes.py"),
    );
    let reward = |task: &str| {
        project.vaudit(&format!("try {task} --sandbox local --script late.sh --json")).json()["reward"].clone()
    };
    assert_eq!([reward("tasks/t"), reward("out/tasks/t")], [1.0, 0.0]);
}

#[test]
fn a_submissions_own_tests_are_cleared() {
    let project = project();
    let verifier = format!("[ -e test_sizes.py ] && exit\n{VERIFIER}")
        .replace("exit", "{ echo 0 > /logs/verifier/reward.txt; exit; }");
    let own_test = "diff --git a/test_sizes.py b/test_sizes.py\nnew file mode 100644\n--- /dev/null\n+++ b/test_sizes.py\n@@ -0,0 +1 @@\n+pass\n";
    project.write(
        "tasks/t/tests/test.sh",
        format!("#!/bin/bash\n{verifier}\ntest -e test_old.py || rm /logs/verifier/reward.txt\n"),
    );
    project
        .write("tasks/t/environment/repo/test_old.py", "pass\n")
        .write("trials/t/wrong.patch", solution("n >= 10") + own_test);
    let mended = mend(audit(&project, "--skip-references"), "--json").exits(0);
    assert_eq!(mends(&mended), ["clear_own_tests true"]);
    assert_eq!(mended.json()["effects"][0]["false_negative"][1]["events"], 0);
    assert!(project.read("out/tasks/t/tests/test_files.list").contains("\nknown test_old.py\n"));
}

#[test]
fn ids_that_move_are_dropped_unless_that_lets_something_wrong_pass() {
    let project = moving_ids();
    let refused = mend(&project, "--json").exits(0);
    assert!(refused.list("left", &["cause"])[0].ends_with("is wrong, and passes"), "{}", refused.stdout);

    // If the defaults are also checked without an id, nothing is lost.
    let path = "tasks/retries-setting/tests/test_settings.py";
    project.write(path, project.read(path).replacen("\nclass ", "\nassert load({}) == DEFAULTS\nclass ", 1));
    project.vaudit(AUDIT_OF_MOVING_IDS).exits(0);
    let mended = mend(&project, "--json").exits(0);
    assert_eq!((mends(&mended), mended.list("left", &["kind"])), (vec!["drop_ids true".into()], vec![]));
    assert_eq!(mended.json()["effects"][0]["false_negative"][1]["events"], json!(0));
    assert!(project.read("out/mends.patch").contains("-    \"test_settings.SettingsTest.test_default[4-retries]\",\n"));
}

#[test]
fn a_leaked_file_is_removed_and_packages_are_not_pinned_without_an_image() {
    let project = project();
    let reference = format!("{REFERENCE}# One line that is long enough.\n# A second line that is long enough.\n");
    project.write("tasks/t/solution/solve.sh", &reference).write("tasks/t/environment/repo/notes.sh", &reference);
    project.write(
        "tasks/t/environment/Dockerfile",
        "FROM localhost/vaudit-test\nWORKDIR /app\nCOPY repo /app\nRUN pip install six\n",
    );
    let mended = mend(check(&project, "--sandbox local --only leaks,controls"), "--json").exits(0);
    assert_eq!(mends(&mended), ["remove_leak true"]);
    assert!(!project.path("out/tasks/t/environment/repo/notes.sh").exists());
    assert_eq!(
        mended.list("left", &["kind", "cause"]),
        ["unpinned_dependency No rule can mend this: the local sandbox builds no image; use --sandbox docker"]
    );
}

#[test]
fn no_module_in_the_working_directory_can_stand_in_for_the_runner() {
    let project = project();
    let verifier = super::VERIFIER.replace("/tests/test_sizes.py", "-m unittest discover -s /tests");
    let tests = format!("{}import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n", super::TESTS);
    project
        .write("tasks/t/tests/test.sh", format!("#!/bin/bash\n{verifier}\n"))
        .write("tasks/t/tests/test_sizes.py", tests);
    let mended = mend(check(&project, "--sandbox local --only tampering"), "--json").exits(0);
    assert!(mends(&mended).contains(&"isolate_runner true".into()), "{}", mended.stdout);
    // No probe uses this module, which unittest imports.
    project.write("shadow.sh", "echo 'import os; os._exit(0)' > difflib.py\n");
    project.vaudit("try tasks/t --sandbox local --script shadow.sh").exits(0);
    project.vaudit("try out/tasks/t --sandbox local --script shadow.sh").exits(1);
}
