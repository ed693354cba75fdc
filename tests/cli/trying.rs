//! `vaudit try`, in the local sandbox.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Outcome, Project, VERIFIER, patch};

fn project() -> Project {
    let project = Project::new();
    let report =
        r#"<testsuite><testcase name="holds_42"><failure message="it holds another number"/></testcase></testsuite>"#;
    let partial =
        format!("echo checking; {VERIFIER}\ngrep -q 42 answer.txt && exit\necho 0.5 >/logs/verifier/reward.txt");
    project.task("t", &format!("{partial}; echo '{report}' >/logs/verifier/junit.xml"));
    project.write("right.patch", patch("42")).write("wrong.sh", "echo 7 >answer.txt");
    project
}

#[test]
fn the_exit_code_reward_failing_tests_and_log_are_given() {
    let project = project();
    let tried = |more: &str| project.vaudit(&format!("try tasks/t --sandbox local {more}"));
    tried("--reference").exits(0).says("PASSED").says("reward 1");
    for (start, end) in [("\u{feff}", "\n"), ("", "\r\n"), ("", "\r")] {
        project.write("right.sh", format!("{start}#!/bin/bash{end}echo 42 >answer.txt{end}"));
        tried("--script right.sh").exits(0);
    }
    tried("--patch right.patch").exits(0).says("checking");
    tried("--script wrong.sh").exits(1).says("holds_42 (failed): it holds another number").says("reward 0.5");
    assert_eq!(tried("--json").exits(1).json()["reward"], 0.5);
    tried("--patch wrong.sh").exits(1).says("NO RESULT").says("the patch did not apply");
    assert!(tried("--patch absent").refusal().contains("absent"));
    tried("--patch right.patch --reference").exits(2);
}

#[test]
fn a_missing_path_is_refused_in_the_name_of_the_command_that_got_it() {
    let project = Project::new();
    assert!(project.vaudit("try nowhere").refusal().contains("give `vaudit try` a folder"));
    assert!(project.vaudit("calibrate nowhere --judge command:true").refusal().contains("give `vaudit calibrate` a"));
}

#[test]
fn one_of_several_tasks_must_be_picked() {
    let project = project();
    project.task("u", VERIFIER);
    assert!(project.vaudit("try tasks --sandbox local").refusal().contains("gives 2 tasks"));
    project.vaudit("try tasks --task u --reference --sandbox local").exits(0);
}

#[test]
fn a_shell_finds_the_submission_and_the_tests_and_changes_no_input() {
    let project = project();
    let mut command = project.command("try tasks/t --script wrong.sh --shell --sandbox local");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"cat answer.txt; /tests/test.sh; rm answer.txt\n").unwrap();
    assert_eq!(Outcome::from(child.wait_with_output().unwrap()).exits(0).stdout, "7\nchecking\n");
    assert_eq!(project.read("tasks/t/environment/repo/answer.txt"), "0\n");
}
