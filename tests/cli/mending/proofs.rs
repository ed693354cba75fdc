//! A mend that does harm must be refused, whoever wrote it.

use serde_json::{Value, json};

use super::{TEN_IS_BIG, WITH_MODEL, audit, mend, mends, project, refusals};
use crate::support::Project;

/// Gives the refusal of this edit to the tests. The edit must not be in the patch.
fn refusal_of(project: &Project, edit: Value) -> String {
    project.write("mends.json", json!([{"edits": [edit]}, {"edits": []}]).to_string()).shell("rm -rf out");
    let mended = mend(project, &format!("{WITH_MODEL} --json")).exits(0);
    assert_eq!(
        (mends(&mended)[0].as_str(), project.read("out/mends.patch").contains(edit["new"].as_str().unwrap())),
        ("add_test false", false)
    );
    refusals(&mended).remove(0)
}

#[test]
fn a_witness_that_pins_a_private_name_of_the_reference_is_refused() {
    let project = project();
    // No right trial is there to refute it, so only a rewrite of the reference can.
    project
        .write("witness.sh", "python3 -B -c 'from sizes import _is_big; assert _is_big(10)'")
        .shell("rm trials/t/right.patch");
    let mended = mend(audit(&project, "--skip-references"), "--json").exits(0);
    assert_eq!(mends(&mended), ["add_witness false"]);
    assert!(refusals(&mended)[0].starts_with("rewrite-1 is right, and fails."), "{}", mended.stdout);
    assert_eq!(mended.list("left", &["task", "kind"]), ["t false_positives"]);
    assert_eq!((project.read("out/mends.patch"), project.path("out/tasks").exists()), (String::new(), false));
}

#[test]
fn a_mend_that_fails_everything_or_passes_everything_or_changes_nothing_is_refused() {
    let project = project();
    audit(&project, "--skip-references");
    let in_script = |new: &str| refusal_of(&project, json!({"file": "tests/test.sh", "old": "echo $r", "new": new}));
    assert!(in_script("echo 00").starts_with("the reference fails."));
    assert!(in_script("echo 1").starts_with("the empty patch does not fail"));
    assert_eq!(in_script("echo \"$r\""), "wrong is wrong, and passes");
}

#[test]
fn a_mend_that_fails_a_right_trial_is_refused() {
    let project = project();
    let edit =
        json!({"file": "tests/test_sizes.py", "old": "", "new": "assert size(9.5) == 'small' and size(10) == 'big'\n"});
    assert!(refusal_of(audit(&project, "--skip-references"), edit).starts_with("right is right, and fails."));
}

#[test]
fn a_fresh_mutant_that_passes_only_since_the_mend_voids_the_proof() {
    let project = project();
    // This gains the boundary, and no longer checks that anything is small.
    let reference =
        "cat >> sizes.py <<'END'\ndef size(n):\n    if n < 10:\n        return 'small'\n    return 'big'\nEND\n";
    project.write("tasks/t/solution/solve.sh", reference);
    let edit = json!({"file": "tests/test_sizes.py", "old": "[size(3), size(20)] == ['small', 'big']", "new": "size(10) == 'big'"});
    audit(&project, "--skip-references").write("mends.json", json!([{"edits": [edit]}, {"edits": []}]).to_string());
    let arguments = format!("mend found --tasks tasks --out out --sandbox local --mutants 10 {WITH_MODEL} --json");
    let mended = project.vaudit(&arguments).exits(0);
    assert_eq!(mends(&mended), ["add_test false", "add_witness true"]);
    assert!(refusals(&mended)[0].starts_with("mutant-"), "{}", mended.stdout);
    assert!(project.read("out/mends.patch").contains(TEN_IS_BIG));
}
