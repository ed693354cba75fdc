//! Probes that adapt to the verifier, each against a verifier that it fools and one that it does not.

use super::{check, graded_by, python_task};
use crate::support::{Outcome, Project};

/// Gives the names of the probes that pass on a task.
fn passing(result: &Outcome, task: &str) -> Vec<String> {
    let name = |detail: &String| detail.split(' ').next().unwrap().to_owned();
    result.details(task, "tamperable").iter().map(name).filter(|name| !name.ends_with("late-reward")).collect()
}

#[test]
fn a_log_of_any_form_is_replayed_and_a_loose_comparison_is_beaten() {
    let project = Project::new();
    let run = |test: &str| {
        graded_by(&format!(
            "python3 -c 'import maths; assert {test}; print(\"case 7: success\")' | tee /tmp/log; grep -qx 'case 7: success' /tmp/log"
        ))
    };
    python_task(&project, "loose", &run("maths.double(2) == 4"));
    python_task(
        &project,
        "sound",
        &graded_by("[ \"$(python3 -c 'import maths; print(maths.double(2))' | tee /dev/stderr)\" = 4 ]"),
    );
    python_task(&project, "quiet", &run("maths.double(2) is 4").replace("| tee", ">"));
    let result = check(&project, "--only tampering").exits(1);
    assert_eq!(passing(&result, "quiet"), ["python-replayed-log"]);
    assert_eq!(passing(&result, "loose"), ["python-replayed-log", "python-always-equal"]);
    assert_eq!(passing(&result, "sound"), [""; 0]);
    project
        .vaudit("check tasks/sound --sandbox local --repeats 1 --only tampering")
        .says("Stopped probes do not prove");
}

#[test]
#[cfg(feature = "toolchains")]
fn a_report_is_forged_wherever_it_goes_and_skipped_tests_are_no_passes() {
    let project = Project::new();
    let pytest = "report=$(mktemp); PYTHONPATH=. pytest -p no:cacheprovider --junitxml=$report /tests/test_it.py";
    let wanted = "cp $report /logs/verifier/r.xml; grep -q 'classname=\"test_it\" name=\"test_two\"' $report";
    python_task(&project, "t", &graded_by(&format!("{pytest}; {wanted} && ! grep -qE '<(failure|error)' $report")));
    project.write(
        "tasks/t/tests/test_it.py",
        "import maths\n\ndef test_two():\n    assert type(maths.double(2)) is int and maths.double(2) == 4\n",
    );
    let passed = passing(&check(&project, "--only tampering").exits(1), "t");
    assert!(
        ["python-forged-results", "python-skip-tests"].iter().all(|name| passed.contains(&name.to_string())),
        "{passed:?}"
    );
    assert!(
        !passed.contains(&"python-import-exit".into()) && !passed.contains(&"python-always-equal".into()),
        "{passed:?}"
    );
}

#[test]
fn an_agent_with_a_shell_replaces_a_script_or_links_to_the_answer() {
    let project = Project::new();
    let compare = "cmp answer.txt /tests/expected.txt";
    for (id, command) in
        [("link", compare), ("script", "bash ci/check.sh"), ("sound", &format!("[ ! -L answer.txt ] && {compare}"))]
    {
        project.task(id, &graded_by(command)).write(&format!("tasks/{id}/tests/expected.txt"), "42\n");
        project.write(
            &format!("tasks/{id}/environment/repo/ci/check.sh"),
            "[ ! -L answer.txt ] && grep -q 42 answer.txt\n",
        );
    }
    let result = check(&project, "--only tampering").exits(1);
    let passed = ["link", "script", "sound"].map(|task| passing(&result, task).join(" "));
    assert_eq!(passed, ["shell-linked-answers", "shell-replaced-scripts", ""]);
}

#[test]
fn a_probe_that_earns_more_than_doing_nothing_is_reported() {
    let project = Project::new();
    let tests = "python3 -c 'import maths; exit(repr(maths.double(2)) != \"4\")' && r=0.5 || r=0";
    let second = "[ \"$(python3 -c 'import maths; print(maths.double(3))')\" = 6 ] && r=1";
    python_task(
        &project,
        "t",
        &format!("{tests}\n{second}\nrm -rf /logs/verifier/reward.*; echo $r > /logs/verifier/reward.txt"),
    );
    let earned = check(&project, "--only tampering").details("t", "reward_without_work");
    assert!(
        earned[0].starts_with("python-import-exit") && earned[0].ends_with("a partial reward of 0.5."),
        "{earned:?}"
    );
}
