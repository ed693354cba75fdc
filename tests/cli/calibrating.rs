use serde_json::Value;

use crate::evidence::judge;
use crate::support::{Project, RUN, VERIFIER};

const SOLUTION: &str = "def _is_big(n):\n    return n > 9\n\n\ndef size(n):\n    if n < 0:\n        return 'negative'\n    if _is_big(n):\n        return 'big'\n    return 'small'\n";
const TESTS: &str = "import unittest\nfrom m import size\n\nclass T(unittest.TestCase):
    def test_negative(self):\n        assert size(-1) == 'negative'
    def test_small(self):\n        assert size(0) == size(9) == 'small'
    def test_big(self):\n        assert size(10) == 'big'\n\nunittest.main()\n";

fn project() -> Project {
    let project = Project::new();
    project.task(
        "t",
        "if PYTHONPATH=. python3 /tests/test_m.py; then echo 1; else echo 0; fi > /logs/verifier/reward.txt",
    );
    project.write("tasks/t/tests/test_m.py", TESTS).write("tasks/t/solution/m.py", SOLUTION);
    project.write("tasks/t/solution/solve.sh", "#!/bin/sh\ncp /solution/m.py .");
    project
}

fn scores(stage: &Value) -> [String; 4] {
    ["true_positive", "false_positive", "true_negative", "false_negative"]
        .map(|cell| format!("{}/{}", stage[cell]["right"], stage[cell]["cases"]))
}

#[test]
fn a_judge_that_repeats_the_verifier_is_wrong_half_the_time() {
    let project = project();
    let parrot = judge(
        &project,
        "j",
        "return say('unsure' if not informed else 'correct' if 'verifier PASSED' in prompt else 'incorrect')",
    );
    let result = project.vaudit(&format!("calibrate tasks --sandbox local --out cal --json {parrot}")).exits(0).json();
    assert_eq!(scores(&result["accuracy"]["informed"]), ["2/2", "0/2", "2/2", "0/2"]);
    assert_eq!(scores(&result["accuracy"]["blind"]), ["0/2"; 4]);

    project.task("t", VERIFIER).trial("t", "a", "42", "");
    let report = |more: &str| project.vaudit(&format!("{RUN} --sandbox local {parrot} {more}"));
    report("").exits(0).says("right on 50.0%").says("2/2 right and 0/2 wrong patches that passed");
    report("--judge-steps 3").exits(0).says("this judge is uncalibrated");
    report("--judge-steps 3 --calibration cal").exits(2).says("calibrate this one");
    project.shell("rm -r cache");
    report("--calibration cal").exits(0).says("right on 50.0%");
}

#[test]
fn a_judge_that_runs_the_code_is_right_and_sees_no_killing_test() {
    let project = project();
    let body = r#"check = "python3 -c 'from m import *; print([size(n)[0] for n in (-1, 0, 9, 10)])'"
if 'result of call' not in prompt: return {'tool_calls': [{'name': 'run', 'arguments': {'command': check}}]}
right = "['n', 's', 's', 'b']" in prompt
if 'verifier PASSED' in prompt: open('tests.' + str(right), 'a').write(str(prompt.count('def test_')))
return say('correct' if right else 'incorrect')"#;
    let result = project
        .vaudit(&format!("calibrate tasks --sandbox local --json {}", judge(&project, "j", body)))
        .exits(0)
        .json();
    assert_eq!([scores(&result["accuracy"]["blind"]), scores(&result["accuracy"]["informed"])], [["2/2"; 4]; 2]);
    assert_eq!(project.read("tests.True"), "33");
    assert!(project.read("tests.False").len() == 2 && !project.read("tests.False").contains('3'));
}

#[test]
fn labelled_trials_are_cases_too() {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "420", "").trial("t", "b", "0x2a", "").trial(
        "t",
        "unlabelled",
        "42",
        "",
    );
    project.write("truth.csv", "task,trial,judge,human\nt,a,correct,incorrect\nt,b,,correct");
    let options = format!(
        "calibrate tasks --sandbox local --cases 0 --trials trials --json {}",
        judge(&project, "j", "return say('correct')")
    );
    project.vaudit(&options).exits(2).says("pass --labels");
    let result = project.vaudit(&format!("{options} --labels truth.csv")).exits(0).json();
    assert_eq!(scores(&result["accuracy"]["informed"]), ["0/0", "0/1", "0/0", "1/1"]);
}
