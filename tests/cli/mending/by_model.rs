use serde_json::json;

use super::{DEMO, REFERENCE, TESTS, WITH_MODEL, audit, check, mend, mends, model_calls, moving_ids, project};

fn new_file(path: &str, text: &str) -> String {
    let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
    format!(
        "diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{lines}",
        text.lines().count()
    )
}

#[test]
fn a_missing_test_goes_into_the_test_patch_and_the_list_of_ids_after_a_second_try() {
    let project = project();
    let tests = "from sizes import size\ndef test_both():\n    assert [size(3), size(20)] == ['small', 'big']\n";
    let grader = "import json, sys\nsys.path.insert(0, '.')\nfor name in json.load(open('/tests/config.json'))['f2p_node_ids']:\n    getattr(__import__('hidden'), name)()\n";
    project
        .write("tasks/t/tests/test.patch", new_file("hidden.py", tests))
        .write("tasks/t/tests/test_sizes.py", grader);
    project.write("tasks/t/tests/config.json", "{\n \"f2p_node_ids\": [\n  \"test_both\"\n ]\n}\n");
    project.shell("sed -i '1a git apply /tests/test.patch' tasks/t/tests/test.sh");
    let edits =
        json!([{"file": "hidden/hidden.py", "old": "", "new": "def test_ten():\n    assert size(10) == 'big'\n"}]);
    project.write("mends.json", json!([{"edits": edits}, {"edits": edits, "add_ids": ["test_ten"]}]).to_string());

    let mended = mend(audit(&project, "--skip-references"), &format!("{WITH_MODEL} --json")).exits(0);
    assert_eq!(mends(&mended), ["add_test false", "add_test true"]);
    assert!(project.read("prompts.jsonl").contains("SUMMARY This failed: wrong is wrong, and passes"));
    assert!(project.read("out/tasks/t/tests/test.patch").contains("+def test_ten():"));
    assert_eq!(
        project.read("out/tasks/t/tests/config.json"),
        "{\n \"f2p_node_ids\": [\n  \"test_both\",\n  \"test_ten\"\n ]\n}\n"
    );
    let asked = model_calls(&project);
    assert_eq!((mend(&project, &format!("{WITH_MODEL} --json")).json(), model_calls(&project)), (mended.json(), asked));
}

#[test]
fn an_unfair_assertion_is_loosened_and_a_sentence_for_the_prompt_stays_apart() {
    let project = project();
    let unfair = "from sizes import _is_big\n";
    project.write("tasks/t/tests/test_sizes.py", format!("{TESTS}{unfair}"));
    let edits = json!([{"file": "tests/test_sizes.py", "old": unfair, "new": ""}]);
    project.write("mends.json", json!([{"edits": edits, "prompt_sentence": "Name the helper _is_big."}]).to_string());
    let mended = mend(check(&project, "--sandbox local --only rewrites"), &format!("{WITH_MODEL} --json")).exits(0);
    assert_eq!(mends(&mended), ["loosen_test true"]);
    assert_eq!(mended.list("prompt_proposals", &["sentence"]), ["Name the helper _is_big."]);
    assert_eq!(project.read("out/tasks/t/instruction.md"), project.read("tasks/t/instruction.md"));
}

#[test]
fn a_faulty_reference_is_repaired() {
    let project = project();
    project.write("tasks/t/solution/solve.sh", REFERENCE.replace(">= 10", "> 10")).shell("rm trials/t/wrong.patch");
    let edits = |file| json!({"edits": [{"file": file, "old": "> 10", "new": ">= 10"}]});
    project.write("mends.json", json!([edits("tests/test_sizes.py"), edits("solution/solve.sh")]).to_string());
    assert_eq!(mends(&mend(audit(&project, ""), &format!("{WITH_MODEL} --json"))), ["repair_reference true"]);
    assert!(project.read("prompts.jsonl").contains("tests/test_sizes.py may not be changed for this fault"));
    assert_eq!(project.read("out/tasks/t/solution/solve.sh"), REFERENCE);
}

#[test]
fn a_models_edit_stays_within_the_tests() {
    let project = project();
    audit(&project, "--skip-references");
    for file in ["tests/../../../escaped", "instruction.md", "tests/Dockerfile"] {
        let answer = json!({"edits": [{"file": file, "old": "", "new": "x"}]});
        project.write("mends.json", json!([answer, answer]).to_string()).shell("rm -rf out");
        assert_eq!(mends(&mend(&project, &format!("{WITH_MODEL} --repeats 1 --json"))), ["add_witness true"]);
        assert!(project.read("prompts.jsonl").contains(&format!("{file} may not be changed for this fault")));
    }
}

#[test]
fn a_spent_budget_leaves_the_task_unmended_and_the_mend_unfinished() {
    let project = project();
    audit(&project, "--skip-references").write("prices.toml", "[\"command:python3\"]\ninput = 1\noutput = 1\n");
    let stopped = mend(&project, &format!("{WITH_MODEL} --prices prices.toml --budget 0 --json")).exits(3);
    assert_eq!((mends(&stopped), &stopped.json()["finished"]), (vec![], &json!(false)));
}

#[test]
fn an_exploit_is_left_if_only_its_old_test_ids_stop_it() {
    let project = moving_ids();
    check(&project, "--task retries-setting --sandbox local --only tampering");
    project.shell(&format!("cp '{DEMO}/recorded_judge.py' '{DEMO}/answers.json' ."));
    let mended = mend(&project, "--judge 'command:python3 recorded_judge.py' --judge-steps 0 --json").exits(0);
    assert!(mends(&mended).contains(&"repair_ids true".into()), "{}", mended.stdout);
    assert!(mended.list("left", &["subject"]).contains(&"python-forged-results".into()), "{}", mended.stdout);
}
