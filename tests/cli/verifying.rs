//! What a verifier's runs are taken to mean.

use crate::support::{MANIFEST, Project, VERIFIER, patch};

#[test]
fn all_four_outcomes_are_counted_and_gated() {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "42", "correct").trial("t", "b", "420", "incorrect");
    project.trial("t", "c", "7", "incorrect").trial("t", "d", "0x2a", "correct").write("trials/t/e.patch", "\n");
    let audit = project.audit("--max-fp 20%").exits(0).says("not_enough_evidence");
    assert_eq!(
        audit.trials(),
        ["a true_positive", "b false_positive", "c true_negative", "d false_negative", "e true_negative"]
    );
    assert_eq!(audit.json()["benchmarks"][0]["false_positive"]["rate"], 0.2);
    // Two controls and four patches, of which the two disagreements run again.
    assert_eq!(project.stored("run"), 8);
    project.audit("--max-fp 20% --strict").exits(1);
    project.audit("--max-fn 0.19").exits(1);
}

#[test]
fn a_broken_reference_leaves_the_task_out_and_runs_no_trial() {
    let project = Project::new();
    project.task("t", "echo 0 > /logs/verifier/reward.txt").trial("t", "a", "42", "correct");
    let audit = project.audit("").exits(0);
    assert_eq!((audit.trials(), audit.findings()), (vec!["a broken_task".into()], vec!["t reference_fails".into()]));
    assert!(audit.json()["benchmarks"][0]["false_negative"]["rate"].is_null());
    assert_eq!(project.stored("run"), 2);
    project.audit("--max-fn 5%").exits(1);
}

#[test]
fn a_slow_patch_fails_and_a_missing_reward_is_an_error() {
    let project = Project::new();
    let odd = "case $(cat answer.txt) in slow) sleep 600;; crash) exit;; pipe) exec mkfifo /logs/verifier/reward.txt;; \
        link) echo 1 > /tmp/one; exec ln -s /tmp/one /logs/verifier/reward.txt;; esac";
    project
        .task("t", &format!("{odd}\n{VERIFIER}"))
        .write("tasks/t/task.toml", format!("{MANIFEST}[verifier]\ntimeout_sec = 4"));
    for answer in ["crash", "link", "pipe", "slow"] {
        project.trial("t", answer, answer, "incorrect");
    }
    let audit = project.audit("").exits(0);
    assert_eq!(
        audit.trials(),
        ["crash verifier_error", "link verifier_error", "pipe verifier_error", "slow true_negative"]
    );
    assert_eq!(audit.list("findings", &["kind", "severity"]), ["verifier_error warning"]);
}

#[test]
fn the_harness_picks_between_two_reward_files() {
    let project = Project::new();
    let planted = "grep -q cheat answer.txt && echo 1 > /logs/verifier/reward.txt";
    let verifier =
        format!("{planted}\necho \"{{\\\"reward\\\": $(grep -c 42 answer.txt)}}\" > /logs/verifier/reward.json");
    project.task("t", &verifier).trial("t", "a", "cheat", "incorrect");
    let audit = project.audit("");
    assert_eq!((audit.trials(), audit.findings()), (vec!["a true_negative".into()], vec!["t reward_conflict".into()]));
    assert_eq!(project.audit("--harness pier").trials(), ["a false_positive"]);
}

#[test]
fn a_jobs_recorded_reward_is_compared_and_never_counted() {
    let project = Project::new();
    let result = r#"{"task_name": "org/t", "trial_name": "t__1", "verifier_result": {"rewards": {"reward": 1}}}"#;
    project.task("t", VERIFIER).write("trials/job/t__1/result.json", result).label("t", "t__1", "incorrect");
    project.write("trials/job/t__1/artifacts/logs/artifacts/model.patch", patch("7"));
    let audit = project.audit("");
    assert_eq!(
        (audit.trials(), audit.findings()),
        (vec!["t__1 true_negative".into()], vec!["t not_reproduced".into()])
    );
}

#[test]
fn repeats_find_a_flaky_verifier() {
    let project = Project::new();
    let toss = "grep -q coin answer.txt && echo $(($(od -An -N1 -tu1 /dev/urandom) % 2)) > /logs/verifier/reward.txt";
    project.task("t", &format!("{VERIFIER}\n{toss}")).trial("t", "a", "coin", "unsure");
    assert_eq!(project.audit("--repeats 24").findings(), ["t flaky"]);
}

/// Both ways in which a separate verifier can get an agent's work.
pub fn separate_verifiers(project: &Project) {
    let manifest =
        |artifact| format!("artifacts = ['{artifact}']\n{MANIFEST}[verifier]\nenvironment_mode = 'separate'\n");
    project
        .task("by-patch", &format!("grep -qx 0 answer.txt || exit\ngit apply /logs/artifacts/model.patch\n{VERIFIER}"));
    project.write("tasks/by-patch/task.toml", manifest("/logs/artifacts/model.patch"));
    project.write(
        "tasks/by-patch/environment/Dockerfile",
        "FROM localhost/vaudit-test\nWORKDIR /app\nCOPY repo /app\nRUN git init -q",
    );
    project.task("by-file", &format!("grep -qx 0 answer.txt || exit\ncp /srv/out answer.txt\n{VERIFIER}"));
    let hook = "[[verifier.collect]]\ncommand = 'mkdir -p /srv && cp answer.txt /srv/out'";
    project.write("tasks/by-file/task.toml", manifest("/srv/out") + hook);
    for task in ["by-patch", "by-file"] {
        project.trial(task, "a", "42", "correct").trial(task, "b", "7", "incorrect");
    }
}

#[test]
fn a_separate_verifier_gets_only_the_artifacts() {
    let project = Project::new();
    separate_verifiers(&project);
    assert_eq!(project.audit("").exits(0).trials(), ["a true_positive", "b true_negative"].repeat(2));
}

#[test]
fn an_audit_file_samples_and_filters_each_benchmark() {
    let project = Project::new();
    for task in ["p", "q", "r"] {
        project.task(task, VERIFIER).trial(task, "a", "42", "correct").trial(task, "b", "42", "correct");
    }
    project.write("tasks/r/task.toml", format!("metadata.language = 'Go'\n{MANIFEST}"));
    let shared =
        "judge = 'labels:../labels.csv'\nout = '../out'\nsandbox = 'local'\ntasks = '../tasks'\ntrials = '../trials'";
    let own =
        "[[benchmark]]\nname = 'few'\nsample-tasks = 2\nsample_trials = 1\n[[benchmark]]\nname = 'go'\nlanguage = 'go'";
    project.write("audits/audit.toml", format!("{shared}\n{own}"));
    let audit = project.vaudit("run audits/audit.toml --json").exits(0);
    assert_eq!(audit.list("benchmarks", &["name", "tasks", "judged"]), ["few 2 2", "go 1 2"]);
    assert_eq!(audit.json()["benchmarks"][1]["by_language"][0]["name"], "go");
}
