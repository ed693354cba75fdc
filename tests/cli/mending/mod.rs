//! `vaudit mend`: the mends by rule and by a model, their proofs, and what the command reads and writes.

mod by_model;
mod by_rule;
#[cfg(feature = "docker")]
mod containers;
mod folders;
mod proofs;

use serde_json::Value;

use crate::support::{Outcome, Project};

const PROMPT: &str = "Add size(n) to sizes.py. It returns 'big' from 10 up, and 'small' below that.\n";
const REFERENCE: &str = "cat >> sizes.py <<'END'
def _is_big(n):
    return n >= 10
def size(n):
    return 'big' if _is_big(n) else 'small'
END
";
/// These tests miss the boundary.
const TESTS: &str =
    "import sys\nsys.path.insert(0, '/app')\nfrom sizes import size\nassert [size(3), size(20)] == ['small', 'big']\n";
const VERIFIER: &str =
    "if python3 -B /tests/test_sizes.py; then r=1; else r=0; fi\necho $r > /logs/verifier/reward.txt";
const TEN_IS_BIG: &str = "python3 -B -c \"from sizes import size; assert size(10) == 'big'\"";

/// As a judge, this faults a patch with `> 10` and gives the witness in `witness.sh`. As the author of a mend, it gives
/// the next answer in `mends.json`.
const MODEL: &str = r#"import json, sys
prompt = sys.stdin.read()
open('prompts.jsonl', 'a').write(json.dumps(prompt) + '\n')
if 'You are mending' in prompt:
    answer = dict(summary='SUMMARY') | json.load(open('mends.json'))[prompt.count('This failed:')]
elif 'No solution exists yet' in prompt:
    answer = dict(requirements=[dict(text='Ten is big.', quote='from 10 up')])
elif 'n > 10' in prompt.split('The patch:')[1].split('<<<END')[0]:
    fault = dict(text='Ten is small.', basis='stated', quote='from 10 up', trigger='ordinary', effect='wrong_result', witness=open('witness.sh').read())
    answer = dict(verdict='incorrect', reason='', faults=[fault])
else:
    answer = dict(verdict='correct', reason='')
print(json.dumps(answer))
"#;
const WITH_MODEL: &str = "--judge 'command:python3 model.py'";

/// Makes a task with one right trial, and one wrong trial that passes.
fn project() -> Project {
    let project = Project::new();
    project.task("t", VERIFIER).write("tasks/t/instruction.md", PROMPT).write("tasks/t/solution/solve.sh", REFERENCE);
    project.write("tasks/t/tests/test_sizes.py", TESTS).write("tasks/t/environment/repo/sizes.py", "# Sizes.\n");
    project.write("model.py", MODEL).write("witness.sh", TEN_IS_BIG);
    project.write("trials/t/right.patch", solution("n > 9")).write("trials/t/wrong.patch", solution("n > 10"));
    project
}

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/demo");
const AUDIT_OF_MOVING_IDS: &str = "run --tasks tasks --trials trials --task retries-setting --benchmark sloppy --out found \
    --sandbox local --judge labels:verdicts.csv";

/// Audits the demo's task whose test ids move.
fn moving_ids() -> Project {
    let project = Project::new();
    project.shell(&format!("cp -r '{DEMO}/sloppy/tasks' '{DEMO}/sloppy/trials' '{DEMO}/verdicts.csv' ."));
    project.vaudit(AUDIT_OF_MOVING_IDS).exits(0);
    project
}

fn solution(is_big: &str) -> String {
    let header = "diff --git a/sizes.py b/sizes.py\n--- a/sizes.py\n+++ b/sizes.py\n@@ -1 +1,2 @@\n # Sizes.\n";
    format!("{header}+def size(n): return 'big' if {is_big} else 'small'\n")
}

fn audit<'a>(project: &'a Project, more: &str) -> &'a Project {
    let run = "run --tasks tasks --trials trials --out found --sandbox local --suite-timeout 0";
    project.vaudit(&format!("{run} {WITH_MODEL} {more}")).exits(0);
    project
}

fn check<'a>(project: &'a Project, more: &str) -> &'a Project {
    assert!(project.vaudit(&format!("check tasks --out found --repeats 1 {more}")).code <= 1);
    project
}

fn mend(project: &Project, more: &str) -> Outcome {
    let sandbox = if more.contains("--sandbox") { "" } else { "--sandbox local" };
    project.vaudit(&format!("mend found --tasks tasks --out out --mutants 2 {sandbox} {more}"))
}

/// Gives each mend's kind, and whether it was proved.
fn mends(mended: &Outcome) -> Vec<String> {
    mended.list("mends", &["mend", "proved"])
}

fn refusals(mended: &Outcome) -> Vec<String> {
    let all = mended.json()["mends"].clone();
    all.as_array()
        .unwrap()
        .iter()
        .filter_map(|mend: &Value| Some(mend["evidence"]["refusal"].as_str()?.into()))
        .collect()
}

fn model_calls(project: &Project) -> usize {
    project.read("prompts.jsonl").lines().count()
}
