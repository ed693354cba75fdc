//! A check and an audit in one folder.

use crate::evidence::judge;
use crate::support::{Project, VERIFIER};

const CHECK: &str = "check tasks --sandbox local --out out --only controls --json";

fn project() -> Project {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "420", "incorrect").task("lax", "echo 1 > /logs/verifier/reward.txt");
    project
}

#[test]
fn an_audit_after_a_check_runs_no_control_again() {
    let project = project();
    project.vaudit(CHECK).exits(1);
    let after_check = project.stored("run");
    let audit = project.audit("-v").exits(0);
    assert_eq!(audit.trials(), ["a false_positive"]);
    let runs: Vec<_> = audit.stderr.lines().filter(|line| line.ends_with(" starts")).collect();
    assert_eq!(runs, ["debug: t: a: run 1 of a starts", "debug: t: a: run 2 of a starts"]);
    assert_eq!((after_check, project.stored("run")), (12, 14));
}

#[test]
fn both_parts_can_be_reported_whichever_came_first() {
    for audit_first in [true, false] {
        let project = project();
        let early = audit_first.then(|| project.audit(""));
        let check = project.vaudit(CHECK).exits(1);
        let audit = early.unwrap_or_else(|| project.audit("")).exits(0);
        assert_eq!(project.vaudit("report out --json").json(), audit.json());
        let stored = project.vaudit("report out --part check --json");
        assert_eq!(stored.findings(), ["lax empty_passes"]);
        assert!(
            project.read("out/report.md").contains("Verifier errors")
                && project.read("out/check.md").contains("BLOCKED")
        );
        for command in [check.list("findings", &["show"]), stored.list("findings", &["show"])].concat() {
            project.vaudit(&command["vaudit ".len()..]).exits(0).says("The empty patch");
        }
        project.vaudit("show out t").exits(0).says("false_positive");
        project.vaudit("show out t --part check").exits(0).says("Run 3: pass");
    }
}

#[test]
fn a_missing_part_is_named_and_a_calibration_keeps_to_its_own_folder() {
    let project = project();
    project.audit("").exits(0);
    project.vaudit("report out --part check").exits(2).says("out holds no check");
    let calibrate =
        format!("calibrate tasks --sandbox local --out out {}", judge(&project, "j", "return say('correct')"));
    project.vaudit(&calibrate).exits(2).says("is from `vaudit run`");
}

#[test]
fn an_experiment_that_was_stopped_early_is_no_fail_for_a_trial() {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "42", "correct").audit("").exits(0);
    // This is what a check leaves if it has run the same patch as a mutant, under a shorter time limit.
    let stop = r#"UPDATE results SET value = json_set(value, '$.ending', 'timed_out', '$.time_limit', 20)
        WHERE rowid = (SELECT max(rowid) FROM results WHERE kind = 'run')"#;
    assert_eq!(rusqlite::Connection::open(project.path("out/audit.sqlite")).unwrap().execute(stop, []).unwrap(), 1);
    assert_eq!(project.audit("").exits(0).trials(), ["a true_positive"]);
}
