use super::{audit, check, mend, mends, project};

#[test]
fn the_inputs_stay_as_they_are_and_the_patch_gives_the_mended_copy() {
    let project = project();
    let digest = "find tasks found -type f | sort | xargs sha256sum";
    let before = audit(&project, "--skip-references").shell(&format!("git init -q; {digest}"));
    let apply = mend(&project, "--json").exits(0).json()["apply"].as_str().unwrap().to_owned();
    for out in [".", "found", "tasks", "tasks/t/new"] {
        let refusal = project.vaudit(&format!("mend found --tasks tasks --out {out}")).refusal();
        assert!(refusal.contains("a mend never writes to its inputs"), "{out}: {refusal}");
    }
    project.write("other/tasks/mine", "");
    assert!(project.vaudit("mend found --tasks tasks --out other").refusal().contains("would be replaced"));
    assert_eq!(project.shell(digest), before);

    project.shell(&format!("{apply} && diff -r tasks/t out/tasks/t"));
    let again = mend(&project, "--json").exits(0);
    assert!(mends(&again).is_empty() && again.list("left", &["cause"])[0].contains("The task has changed"));
}

#[test]
fn a_layout_that_allows_no_safe_mend_is_left_with_the_cause() {
    for (change, cause) in [
        (
            "mv tasks/t/tests/test_sizes.py tasks; ln -s ../../test_sizes.py tasks/t/tests",
            "links to a file outside the task",
        ),
        (
            "sed -i 's,python3 -B /tests/test_sizes.py,python3 -B < /tests/test_sizes.py,' tasks/t/tests/test.sh",
            "no command in test.sh",
        ),
    ] {
        let project = project();
        project.shell(change);
        let mended = mend(check(&project, "--sandbox local --only tampering"), "--json").exits(0);
        assert!(mends(&mended).is_empty() && mended.list("left", &["cause"])[0].contains(cause), "{}", mended.stdout);
    }
}

#[test]
fn only_a_finished_folder_of_these_tasks_is_taken() {
    let project = project();
    assert!(mend(&project, "").refusal().contains("found is not an audit folder"));
    project
        .write("tasks/t/environment/Dockerfile", "FROM x\nRUN pip install six\n")
        .vaudit("check --static tasks --out found")
        .exits(0);
    project.shell("mkdir others; cp -r tasks/t others/u");
    assert!(project.vaudit("mend found --tasks others --out out").refusal().contains("holds none of the tasks"));
}
