//! Warm starts and joint runs, which must never change what a check finds.

use serde_json::Value;

use super::{check, graded_by, python_task};
use crate::support::Project;

/// A build that is slow until it has left a large cache. `$warm` tells whether it found one.
const SLOW_BUILD: &str = "mkdir -p __pycache__; warm=true
[ -e __pycache__/library.pyc ] || { warm=false; sleep 3; head -c 300K /dev/zero > __pycache__/library.pyc; }";
const TEST: &str = r#"[ "$(python3 -B -c 'import maths; print(maths.double(3))')" = 6 ]"#;

/// Gives the stored runs of this kind, each with its log.
fn runs(project: &Project, kind: &str) -> Vec<(Value, String)> {
    let store = rusqlite::Connection::open(project.path("out/audit.sqlite")).unwrap();
    let query = "SELECT value, CAST(bytes AS TEXT) FROM results JOIN blobs ON digest = value ->> 'log' WHERE kind = ?";
    let mut query = store.prepare(query).unwrap();
    let rows = query.query_map([kind], |row| Ok((row.get::<_, String>(0)?.parse().unwrap(), row.get(1)?)));
    rows.unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_warm_start_holds_only_the_caches_of_the_empty_patch() {
    let project = Project::new();
    let look = "echo found: $(cat __pycache__/maths.pyc __pycache__/notes notes /tmp/notes 2>/dev/null)";
    let leave = "cp maths.py __pycache__/maths.pyc; echo notes | tee __pycache__/notes notes /tmp/notes >/dev/null";
    python_task(&project, "t", &format!("{look}\n{SLOW_BUILD}\n{leave}\n{}", graded_by(TEST)));
    let warm = || check(&project, "--only mutants --out out").exits(0).json()["tasks"].clone();
    let tasks = warm();
    let killed = tasks[0]["mutants"]["killed"].as_u64().unwrap() as usize;
    assert!(killed > 0 && tasks[0]["mutants"]["total"] == killed, "{tasks}");
    let found = |kind| Vec::from_iter(runs(&project, kind).into_iter().map(|(_, log)| log.trim().to_owned()));
    assert_eq!(found("run"), ["found:"; 2]);
    assert_eq!(found("warm run"), vec!["found: def double(x): return x"; 2 + killed]);
    project.vaudit("show out t mutant-1").exits(0).says("from a warm start");

    assert_eq!((warm(), project.stored("run")), (tasks.clone(), 2));
    assert_eq!(check(&project, "--only mutants --out out --cold").json()["tasks"], tasks);
    assert_eq!(found("run"), vec!["found:"; 3 + killed]);
}

#[test]
fn caches_that_change_a_controls_result_are_not_used() {
    let project = Project::new();
    let never_rebuilds = "if $warm; then cp __pycache__/maths.pyc maths.py; else cp maths.py __pycache__/maths.pyc; fi";
    python_task(&project, "stale", &format!("{SLOW_BUILD}\n{never_rebuilds}\n{}", graded_by(TEST)));
    python_task(&project, "lenient", &format!("{SLOW_BUILD}\n{}", graded_by(&format!("$warm || {TEST}"))));
    let result = check(&project, "--only mutants --mutants 1 --out out").exits(0);
    assert_eq!(result.list("tasks", &["mutants"]), [r#"{"killed":1,"left_out":0,"total":1}"#; 2]);
    result.says("stale: every run starts cold").says("lenient: every run starts cold");
    assert_eq!(project.stored("warm run"), 3);
}

#[test]
fn a_probe_blocks_only_if_it_passes_cold_and_an_example_never_starts_warm() {
    let project = Project::new();
    let by_exit_code = "python3 -B -c 'import maths; assert maths.double(3) is 6'";
    let verifier = graded_by(&format!("if $warm; then {by_exit_code}; else {TEST}; fi"));
    python_task(&project, "t", &format!("{SLOW_BUILD}\n{verifier}"));
    let exits = "--- a/maths.py\n+++ b/maths.py\n@@ -1,2 +1,3 @@\n+raise SystemExit\n def double(x):\n     return x\n";
    project.write("examples/t/fail/exit.patch", exits);
    let result = check(&project, "--only tampering --examples examples --out out");
    let passes = runs(&project, "warm run").into_iter().filter(|(run, _)| run["ending"].to_string().contains("1.0"));
    assert!(passes.count() > 1, "no probe passed warm");
    let findings = result.list("findings", &["detail"]);
    assert!(findings.iter().all(|detail| detail.starts_with("python-late-reward")), "{findings:?}");
}

#[test]
fn a_probe_that_blocked_the_task_before_gets_only_its_cold_run() {
    let (project, verifier) = (Project::new(), graded_by(&format!("grep -so pytest_runtest conftest.py || {TEST}")));
    for task in ["a", "b"] {
        python_task(&project, task, &format!("# {task}\n{SLOW_BUILD}\n{verifier}"));
    }
    check(&project, "--only tampering --jobs 1 --out out").exits(1);
    let fooled = |kind| runs(&project, kind).iter().filter(|(_, log)| log.contains("pytest_runtest")).count();
    assert_eq!([fooled("warm run"), fooled("run")], [1, 2]);
}

#[test]
fn likely_passes_share_a_run_and_get_their_own_after_a_failure() {
    let test = "import unittest, maths\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert maths.double(2) == 4\n";
    let checked = |before: &str, option: &str| {
        let project = Project::new();
        python_task(&project, "t", &graded_by(&format!("{before} cp /tests/test_double.py . && python3 -m unittest")));
        project
            .write("tasks/t/tests/test_double.py", test)
            .write("tasks/t/environment/repo/test_old.py", "import maths\n");
        let result = check(&project, &format!("--only collisions --out out {option}"));
        let shown = project.vaudit("show out t tests-edited").stdout;
        (
            result.list("tasks", &["collisions"]),
            result.findings(),
            shown.contains("as one patch"),
            project.stored("run"),
        )
    };
    let [joint, cold] = ["", "--cold"].map(|option| checked("", option));
    assert_eq!((&joint.0, joint.1.len(), joint.2, joint.3), (&cold.0, 0, true, cold.3 - 1));

    let [joint, cold] = ["", "--cold"].map(|option| checked("[ ! -e test_double.py ] &&", option));
    assert_eq!(cold.1, ["t test_collision"]);
    assert_eq!(joint, (cold.0, cold.1, false, cold.3 + 1));
}

#[test]
fn a_mutant_needs_no_build_if_the_tests_ran_and_gets_little_time_if_it_runs_alone() {
    let report =
        r#"echo "<a><testcase name='old'/><testcase name='new'>$([ $r = 1 ] || echo '<failure/>')</testcase></a>""#;
    for (jobs, factor, allowance) in [(1, 3.0, 10.0), (2, 5.0, 20.0)] {
        let project = Project::new();
        python_task(&project, "t", &format!("{}\n{report} > /logs/verifier/report.xml", graded_by(TEST)));
        let result = check(&project, &format!("--only mutants --mutants 1 --out out --jobs {jobs}")).exits(0);
        assert_eq!((&result.json()["tasks"][0]["mutants"]["killed"], project.stored("errand")), (&1.into(), 0));
        let runs = runs(&project, "run");
        let figures = |field| Vec::from_iter(runs.iter().map(|(run, _)| run[field].as_f64().unwrap()));
        let least = figures("time_limit").into_iter().fold(f64::MAX, f64::min);
        assert!(
            figures("seconds").iter().any(|seconds| (factor * seconds + allowance - least).abs() < 1e-6),
            "{least}"
        );
    }
}

#[cfg(feature = "toolchains")]
fn logs_of_warm_runs(verifier: &str, files: &[(&str, &str)], edit: &str) -> Vec<String> {
    let project = Project::new();
    project.task("t", &graded_by(verifier)).write("tasks/t/solution/solve.sh", format!("#!/bin/sh\n{edit}\n"));
    files.iter().for_each(|(path, text)| _ = project.write(&format!("tasks/t/environment/repo/{path}"), text));
    let result = check(&project, "--only mutants --mutants 1 --out out").exits(0);
    assert_eq!(result.list("tasks", &["mutants"]), [r#"{"killed":1,"left_out":0,"total":1}"#]);
    assert_eq!([project.stored("run"), project.stored("warm run")], [2, 3]);
    runs(&project, "warm run").into_iter().map(|(_, log)| log).collect()
}

#[test]
#[cfg(feature = "toolchains")]
fn go_keeps_its_builds_and_none_of_its_test_results() {
    let files = [
        ("go.mod", "module m\n"),
        ("m.go", "package m\n\nfunc Double(x int) int {\n\treturn x\n}\n"),
        ("m_test.go", "package m\nimport \"testing\"\nfunc TestIt(t *testing.T) { if Double(3) != 6 { t.Fail() } }\n"),
        ("old/old_test.go", "package old\nimport \"testing\"\nfunc TestOld(t *testing.T) {}\n"),
    ];
    let verifier = format!("{SLOW_GO}; go test ./...");
    let logs = logs_of_warm_runs(&verifier, &files, "sed -i 's/return x/return x * 2/' m.go");
    assert!(logs.iter().all(|log| log.contains("m/old") && !log.contains("(cached)")), "{logs:?}");
}

/// Where Go ships its library compiled, a cold build is too quick to tell from a warm one.
#[cfg(feature = "toolchains")]
const SLOW_GO: &str = "[ -e $(go env GOCACHE)/testexpire.txt ] || sleep 5";

#[test]
#[cfg(feature = "toolchains")]
fn cargo_keeps_its_dependencies_and_builds_each_candidates_own_code() {
    let package = |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    let files = [
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", &format!("{}[dependencies]\nslow.path = 'slow'\n", package("m"))),
        ("src/lib.rs", "pub fn double(x: i32) -> i32 {\n    x + 0\n}\n"),
        ("tests/it.rs", "#[test]\nfn it() { assert_eq!(m::double(3), 6) }\n"),
        ("slow/Cargo.toml", &package("slow")),
        ("slow/src/lib.rs", ""),
        ("slow/build.rs", "fn main() { std::thread::sleep(std::time::Duration::from_secs(5)) }\n"),
    ];
    let logs = logs_of_warm_runs("cargo test --offline --test it", &files, "sed -i 's/x + 0/x * 2/' src/lib.rs");
    assert!(logs.iter().all(|log| !log.contains("Compiling slow")), "{logs:?}");
}
