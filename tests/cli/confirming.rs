//! Nothing counts against a verifier that our own load, a suspension or a stale result has caused.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use rustix::process::Signal;

use crate::evidence::judge;
use crate::support::{Outcome, Project, RUN, VERIFIER, signal};

const NOTE: &str = "A run beside other sandboxes ended otherwise";

/// Makes a task whose verifier runs a command from the test first, if the answer matches `pattern`.
fn remote_controlled(project: &Project, pattern: &str, seconds: u32) -> TcpListener {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let ask = format!("exec 3<>/dev/tcp/127.0.0.1/{port}; echo >&3; read -r command <&3; eval \"$command\"");
    project.task("t", &format!("if grep -q '{pattern}' answer.txt; then {ask}; fi\n{VERIFIER}"));
    project.write("tasks/t/task.toml", format!("[verifier]\ntimeout_sec = {seconds}"));
    listener
}

fn next_run(listener: &TcpListener) -> TcpStream {
    let stream = listener.accept().unwrap().0;
    BufReader::new(&stream).read_line(&mut String::new()).unwrap();
    stream
}

/// Has two right patches meet in their sandboxes, where both run `crowded`. Later runs run `alone`.
fn crowd(crowded: &'static str, alone: &'static str) -> Project {
    let project = Project::new();
    let listener = remote_controlled(&project, "42 ", 60);
    project.trial("t", "a", "42 a", "correct").trial("t", "b", "42 b", "correct");
    std::thread::spawn(move || {
        for mut run in [next_run(&listener), next_run(&listener)] {
            writeln!(run, "{crowded}").unwrap();
        }
        loop {
            writeln!(next_run(&listener), "{alone}").unwrap();
        }
    });
    project
}

#[test]
fn a_failure_that_does_not_recur_alone_is_only_a_note() {
    for crowded in ["echo 0 > answer.txt", "exit"] {
        let project = crowd(crowded, "true");
        let audit = project.audit("--jobs 2").exits(0).says(NOTE);
        assert_eq!(audit.trials(), ["a true_positive", "b true_positive"]);
        assert_eq!((audit.findings(), audit.list("watched", &["kind"])), (vec![], vec![]));
        project.vaudit("show out t a").says(NOTE);
        let stored = project.stored("run");
        assert_eq!((project.audit("--jobs 1").json(), project.stored("run")), (audit.json(), stored));
    }
}

#[test]
fn a_failure_that_recurs_alone_counts_and_costs_only_the_usual_second_run() {
    let project = crowd("echo 0 > answer.txt", "echo 0 > answer.txt");
    assert_eq!(project.audit("--jobs 2").exits(0).trials(), ["a false_negative", "b false_negative"]);
    assert_eq!(project.stored("run"), 2 + 4);
}

#[test]
fn the_judge_is_asked_again_about_the_run_that_counts() {
    let project = crowd("echo 0 > answer.txt; echo SPOILT", "true");
    let judge = judge(&project, "j", "return dict(verdict='correct', reason=str('SPOILT' in prompt))");
    let audit = project.vaudit(&format!("{RUN} --sandbox local --jobs 2 --json {judge}")).exits(0);
    assert_eq!(audit.list("trials", &["outcome", "reason"]), ["true_positive False"; 2]);
}

#[test]
fn a_suspension_uses_up_no_time_limit() {
    let project = Project::new();
    let listener = remote_controlled(&project, "42 a", 4);
    project.trial("t", "a", "42 a", "correct");
    let child = project.command(&format!("{RUN} --sandbox local --judge labels:labels.csv --json")).spawn().unwrap();
    let mut run = next_run(&listener);
    drop(listener);
    signal(&child, Signal::STOP);
    std::thread::sleep(Duration::from_secs(5));
    signal(&child, Signal::CONT);
    writeln!(run, "sleep 0.2").unwrap();
    let audit = Outcome::from(child.wait_with_output().unwrap()).exits(0);
    assert_eq!((audit.trials(), project.stored("run")), (vec!["a true_positive".into()], 3));
}

#[test]
fn a_new_tool_on_the_host_makes_every_run_again() {
    let project = Project::new();
    project.task("t", &format!("grep -q tool answer.txt && new-tool > answer.txt\n{VERIFIER}"));
    project.trial("t", "a", "tool", "correct").shell("mkdir -p tools/bin");
    assert_eq!(project.audit("--toolchain tools").trials(), ["a false_negative"]);
    project.write("tools/bin/new-tool", "#!/bin/sh\necho 42").shell("chmod +x tools/bin/new-tool");
    assert_eq!(project.audit("--toolchain tools").says("had another toolchain").trials(), ["a true_positive"]);
}

#[test]
fn a_sandbox_fault_that_recurs_on_resuming_is_a_final_exclusion() {
    let project = Project::new();
    project.task("t", &format!("{VERIFIER}\ngrep -q lock answer.txt && chmod 0 /logs/verifier/reward.txt"));
    project.trial("t", "a", "42", "correct").trial("t", "b", "lock", "incorrect");
    assert_eq!(project.audit("").exits(3).trials(), ["a true_positive", "b pending"]);
    let resumed = project.audit("").exits(0).says("it failed again on resuming: cannot collect");
    assert_eq!(resumed.trials(), ["a true_positive", "b sandbox_error"]);
    assert_eq!(resumed.findings(), [""; 0]);
}

#[test]
fn a_failed_search_is_not_stored_and_keeps_no_other_check_from_running() {
    let project = Project::new();
    project.task("t", VERIFIER).write("tools/bin/sort", "#!/bin/sh\necho sort is broken; exit 1");
    project.shell("chmod +x tools/bin/sort");
    let check = || project.vaudit("check tasks --sandbox local --toolchain tools --only names,leaks --out out --json");
    check().exits(3).says("sort is broken");
    let searches = project.stored("search");
    assert!(searches > 0, "the search for leaks does without sort");
    let given_up = check().exits(0).says("Not everything was checked");
    assert_eq!((given_up.list("tasks", &["status"]), given_up.findings()), (vec!["warning".into()], vec![]));
    project.write("tools/bin/sort", "#!/bin/sh\ncat");
    assert_eq!(check().exits(0).list("tasks", &["status"]), ["ok"]);
    // The mended toolchain has searches of its own, and one more of them succeeds.
    assert_eq!(project.stored("search"), 2 * searches + 1);
}

#[test]
fn a_judge_that_is_up_and_always_fails_on_one_trial_excludes_it() {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "42", "").trial("t", "b", "poison", "");
    project.write(
        "judge.sh",
        r#"grep -q poison && exit 1; [ ! -e down ] && echo '{"verdict": "correct", "reason": "r"}'"#,
    );
    let audit = || project.vaudit(&format!("{RUN} --sandbox local --judge 'command:sh judge.sh' --json"));
    assert_eq!(audit().exits(3).trials(), ["a true_positive", "b pending"]);
    project.write("down", "");
    assert_eq!(audit().exits(3).trials(), ["a true_positive", "b pending"]);
    project.shell("rm down");
    assert_eq!(audit().exits(0).trials(), ["a true_positive", "b judge_error"]);
}

#[test]
fn no_witness_runs_on_a_reference_that_needs_the_network() {
    let project = Project::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    project.task("t", VERIFIER).write("tasks/t/task.toml", "").trial("t", "a", "420", "");
    project.write(
        "tasks/t/solution/solve.sh",
        format!("#!/bin/bash\n: >/dev/tcp/127.0.0.1/{port} && echo 42 > answer.txt"),
    );
    // This witness would hold if the reference had done nothing.
    let judge = judge(&project, "j", "return say('incorrect', witness='grep -qx 0 answer.txt')");
    let audit = project.vaudit(&format!("{RUN} --sandbox local --json {judge}")).exits(0).says("a witness was not run");
    assert_eq!(audit.list("trials", &["outcome", "confirmed"]), ["false_positive false"]);
}

#[test]
fn a_partial_reward_is_kept_and_shown() {
    let project = Project::new();
    let verifier =
        "case $(cat answer.txt) in 42) echo 1;; 4) echo 0.5;; *) echo 0.25;; esac > /logs/verifier/reward.txt";
    project.task("t", verifier).trial("t", "a", "4", "incorrect");
    let audit = project.audit("").exits(0);
    assert_eq!(audit.list("trials", &["verifier", "reward"]), ["fail 0.5"]);
    let task = &audit.json()["benchmarks"][0]["audited_tasks"][0];
    assert_eq!([&task["reference_reward"], &task["empty_reward"]], [1.0, 0.25]);
    project.vaudit("report out").says("0.25 for the empty patch of t, 0.5 for a of t");
    project.vaudit("show out t a").says("fail (reward.txt is 0.5)");
    let check = project.vaudit("check tasks --sandbox local --only controls --repeats 1 --out out --json");
    assert_eq!(check.says("reward of 0.25").list("tasks", &["reference_reward", "empty_reward"]), ["1.0 0.25"]);
}
