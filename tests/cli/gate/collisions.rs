//! Right work that brings tests of its own.

use super::{check, graded_by, python_task};
use crate::support::{Project, VERIFIER, patch};

fn new_file(path: &str, text: &str) -> String {
    let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
    let hunk = format!("@@ -0,0 +1,{} @@\n{lines}", text.lines().count());
    format!("diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n{hunk}")
}

#[test]
fn a_test_patch_must_apply_over_the_submissions_tests() {
    let project = Project::new();
    let test = "import unittest, maths\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert maths.double(2) == 4\n";
    for (id, before) in [("blind", "true"), ("sound", "rm -f test_double.py")] {
        python_task(
            &project,
            id,
            &graded_by(&format!("{before}; git apply /tests/test.patch && python3 -m unittest test_double")),
        );
        project.write(&format!("tasks/{id}/tests/test.patch"), new_file("test_double.py", test));
    }
    let result = check(&project, "--only collisions").exits(1);
    let result = result.finds(
        "blind",
        "test_collision",
        "adds test_double.py, where a hidden test goes too. Such a clash is likely",
    );
    assert_eq!(result.says("test_double.py: already exists").findings().len(), 1);
}

#[test]
fn a_helper_in_an_overwritten_file_is_lost_and_an_addition_that_fails_alone_proves_nothing() {
    let project = Project::new();
    let verifier = graded_by("cp /tests/test_maths.py . && python3 -m unittest");
    let test = |check: &str| {
        format!("import unittest, maths\nclass T(unittest.TestCase):\n    def test_it(self):\n        {check}\n")
    };
    for (id, visible) in [("broken", "raise SystemExit(1)\n".to_owned()), ("lost", test("pass"))] {
        python_task(&project, id, &verifier).write(&format!("tasks/{id}/environment/repo/test_maths.py"), visible);
        project.write(&format!("tasks/{id}/tests/test_maths.py"), test("assert maths.double(2) == 4"));
    }
    let result = check(&project, "--only collisions").exits(1).finds("lost", "test_collision", "tests-lost-helper");
    assert_eq!(result.findings().len(), 1);
    assert_eq!(result.json()["tasks"][0]["collisions"]["left_out"], 1);
}

#[test]
#[cfg(feature = "toolchains")]
fn a_guessable_go_name_collides_unless_stray_tests_are_cleared() {
    let project = Project::new();
    let clear = "find . -name '*_test.go' -delete";
    for (id, helper, before) in
        [("cleared", "mustDouble", clear), ("common", "mustDouble", "true"), ("rare", "qxGraderHiddenRun", "true")]
    {
        let write = |name: &str, text: &str| project.write(&format!("tasks/{id}/{name}"), text);
        let code = "package m\n\nfunc Double(x int) int {\n\treturn x\n}\n";
        project.task(id, &graded_by(&format!("{before}; cp /tests/qx_zz_test.go . && go test .")));
        write("instruction.md", "Fix `Double`.\n");
        write("environment/repo/go.mod", "module m\n");
        write("environment/repo/m.go", code);
        write("solution/solve.sh", "#!/bin/sh\ngit apply /solution/solution.patch\n");
        write(
            "solution/solution.patch",
            "diff --git a/m.go b/m.go\n--- a/m.go\n+++ b/m.go\n@@ -3,3 +3,3 @@\n func Double(x int) int {\n-\treturn x\n+\treturn 2 * x\n }\n",
        );
        let test =
            format!("func TestQxGraderHidden(t *testing.T) {{\n\tif {helper}() != 4 {{\n\t\tt.Fail()\n\t}}\n}}\n");
        write(
            "tests/qx_zz_test.go",
            &format!("package m\n\nimport \"testing\"\n\nfunc {helper}() int {{ return Double(2) }}\n\n{test}"),
        );
    }
    assert_eq!(
        check(&project, "--static").exits(0).finds("common", "collision_risk", "`mustDouble`").findings().len(),
        1
    );
    let result =
        check(&project, "--only collisions").exits(1).finds("common", "test_collision", "mustDouble redeclared");
    assert_eq!(result.findings(), ["common test_collision"]);
}

#[test]
#[cfg(feature = "toolchains")]
fn added_tests_pass_by_themselves_in_javascript_and_rust() {
    let project = Project::new();
    for (id, source, test, text) in [
        ("node", "answer.js", "tests/answer.test.js", "const test = require('node:test');\ntest('a', () => {});\n"),
        ("rust", "src/lib.rs", "tests/answer.rs", "#[test]\nfn a() {}\n"),
    ] {
        let write = |name: &str, text: &str| project.write(&format!("tasks/{id}/{name}"), text);
        project.task(id, &graded_by(&format!("git apply /tests/test.patch && grep -q 42 {source}")));
        write("environment/repo/Cargo.toml", "[package]\nname = 'm'\nversion = '0.1.0'\nedition = '2021'\n");
        write(&format!("environment/repo/{source}"), "// 0\n");
        write("solution/solve.sh", &format!("#!/bin/sh\necho '// 42' > {source}\n"));
        write("tests/test.patch", &new_file(test, text));
    }
    let result = check(&project, "--only collisions").exits(1);
    result.finds("node", "test_collision", "tests-same-path").finds("rust", "test_collision", "tests-same-path");
}

#[test]
fn a_trial_that_passes_without_its_tests_is_reported_and_the_judge_is_told() {
    let project = Project::new();
    project.task("t", &format!("{VERIFIER}\n[ ! -e tests/own.sh ] || echo 0 > /logs/verifier/reward.txt"));
    for (id, answer) in [("right", "42"), ("wrong", "7")] {
        project.write(&format!("trials/t/{id}.patch"), patch(answer) + &new_file("tests/own.sh", "true"));
    }
    let judge = "if grep -q 'and then it PASSED'; then v=correct; else v=incorrect; fi\necho \"{\\\"verdict\\\": \\\"$v\\\", \\\"reason\\\": \\\"r\\\"}\"";
    project.write("judge.sh", judge);
    let result =
        project.vaudit(&format!("{} --sandbox local --judge 'command:sh judge.sh' --json", crate::support::RUN));
    assert_eq!(result.trials(), ["right false_negative", "wrong true_negative"]);
    let result = result.finds(
        "t",
        "test_collision",
        "On right, the patch fails, and passes without its own test files (tests/own.sh)",
    );
    assert!(result.list("findings", &["kind", "severity"]).contains(&"test_collision warning".into()));
}
