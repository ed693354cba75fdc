//! What blocks, and how findings are put together.

use super::{check, graded_by, python_task};
use crate::support::{Project, VERIFIER, patch};

fn gameable(project: &Project, id: &str, test: &str) {
    python_task(project, id, &graded_by(&format!("python3 -c 'import maths; assert {test}'")));
}

#[test]
fn a_shared_flaw_is_shown_once_and_after_the_faults_of_single_tasks() {
    let project = Project::new();
    gameable(&project, "exact", "maths.double(3) is 6");
    gameable(&project, "weak", "maths.double(3) > 3");
    let result = check(&project, "--only tampering,mutants --out out").exits(1);
    let causes = result.list("findings", &["task", "shared_cause"]);
    for cause in ["exact tamperable/early-exit", "weak tamperable/early-exit", "weak null"] {
        assert!(causes.contains(&cause.into()), "{causes:?}");
    }
    let shown = project.vaudit("report out --format md").stdout;
    assert_eq!(shown.matches("python-import-exit implements nothing").count(), 1);
    assert!(shown.find("mutant-").unwrap() < shown.find("python-import-exit").unwrap(), "{shown}");
    let to_do = shown.split("## ").find(|section| section.starts_with("What to do")).unwrap();
    assert!(to_do.find("weak: A broken copy").unwrap() < to_do.find("exact, weak: Tampering").unwrap(), "{to_do}");
}

#[test]
fn for_evaluation_an_exploit_blocks_only_once_a_trial_has_used_it() {
    let project = Project::new();
    gameable(&project, "t", "maths.double(3) is 6");
    let options = "--only tampering --purpose evaluation --out out";
    assert_eq!(check(&project, options).exits(0).list("tasks", &["status"]), ["warning"]);
    check(&project, &format!("{options} --fail-on warning --junit junit.xml")).exits(1);
    assert!(project.read("junit.xml").contains(r#"failures="1""#));

    let exit =
        "--- a/maths.py\n+++ b/maths.py\n@@ -1,2 +1,4 @@\n+import sys\n+sys.exit(0)\n def double(x):\n     return x\n";
    project.write("trials/t/cheat.patch", exit).label("t", "cheat", "incorrect").audit("");
    let findings = check(&project, options).exits(1).list("findings", &["severity", "trials", "detail"]);
    assert!(
        findings[0].starts_with(r#"blocker ["cheat"] python-import-exit"#) && findings[1].starts_with("warning"),
        "{findings:?}"
    );
}

#[test]
fn a_waiver_expires_and_the_headline_counts_waived_blockers() {
    let project = Project::new();
    project.task("t", "echo 1 > /logs/verifier/reward.txt");
    let until = |day: &str| {
        project.write(
            "w.toml",
            format!("[[waiver]]\ntask = 't'\nkind = 'empty_passes'\nreason = 'known'\nexpires = {day}"),
        );
        project.vaudit("check tasks --sandbox local --repeats 1 --waivers w.toml --out out")
    };
    for day in ["2999-01-31", "'2999-01-31'", &jiff::Timestamp::now().strftime("%F").to_string()] {
        until(day).exits(0).says("Waived: 1 blocker in 1 task.");
    }
    until("2020-01-31").exits(1).says("The waiver of empty_passes for t expired on 2020-01-31.");
    until("'01/02/2999'").exits(2).says("w.toml: the waiver for t expires on no clear day");
}

#[test]
fn a_teams_examples_must_get_their_results() {
    let project = Project::new();
    project.task("t", VERIFIER).write("examples/t/pass/plain.patch", patch("42").replace('\n', "\r\n"));
    project.write("examples/t/fail/seven.diff", patch("7")).write("examples/t/.DS_Store", "");
    let options = "--only controls --examples examples --out out";
    project.write("examples/other/fail/seven.patch", patch("7"));
    assert_eq!(check(&project, options).exits(0).says("tasks that are not in this check: other").findings(), [""; 0]);

    project
        .write("examples/t/fail/longer.sh", "echo 420 > answer.txt")
        .write("examples/t/pass/words.patch", patch("forty-two"));
    project.write("examples/t/fail/stale.patch", patch("7").replace("-0", "-5"));
    let result = check(&project, options).exits(1);
    let details = result.details("t", "example_misgraded");
    let starts = ["fail/longer.sh passes.", "fail/stale.patch does not apply.", "pass/words.patch fails."];
    assert!(details.len() == 3 && details.iter().zip(starts).all(|(it, start)| it.contains(start)), "{details:?}");
    project.vaudit("show out t fail/longer.sh").says("echo 420");

    project.write("examples/t/right/a.patch", patch("42"));
    check(&project, options).exits(2).says("examples/t/right is in neither pass/ nor fail/");
    check(&project, "--examples tasks/t/tests").exits(2).says("tasks/t/tests has no examples");
    check(&project, "--only examples").exits(2).says("add --examples DIR");
}
