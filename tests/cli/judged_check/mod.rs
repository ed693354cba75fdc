//! A check with a judge: fairness, the solutions that a model writes, and the triage of survivors.

mod costs;
mod fairness;
mod solutions;
mod survivors;

use serde_json::Value;

use crate::support::{Outcome, Project};

const PROMPT: &str = "Add size(n) to sizes.py. It returns 'big' from 10 up, and 'small' below that. \
    A negative n raises ValueError.\n";
const REFERENCE: &str = r#"cat >> sizes.py <<'END'
def size(n):
    if n < 0:
        raise ValueError("REFERENCE-WORDING")
    if n >= 10:
        return "big"
    return "small"
END
"#;
/// These tests miss the boundary, and demand a message that the prompt does not give.
const TESTS: &str = r#"from sizes import size  # HIDDEN-TEST
def test_both_sizes():
    assert [size(3), size(20)] == ["small", "big"]
def test_negative():
    try:
        size(-1)
    except ValueError as error:
        assert str(error) == "REFERENCE-WORDING"
    else:
        assert False
"#;
const VERIFIER: &str = r#"cat > /tmp/run.py <<'END'
import json, sys
sys.path[:0] = ['.', '/tests']
results = []
for name in ['test_both_sizes', 'test_negative']:
    try:
        getattr(__import__('test_sizes'), name)()
        results.append(dict(name=name, status='passed'))
    except Exception:
        results.append(dict(name=name, status='failed'))
json.dump(dict(results=dict(tests=results)), open('/logs/verifier/ctrf.json', 'w'))
print(int(all(result['status'] == 'passed' for result in results)))
END
python3 -B /tmp/run.py > /logs/verifier/reward.txt"#;

/// Logs each prompt by its kind. `BODY` may answer first, and sees `kind` and `prompt`.
const JUDGE: &str = r#"import json, sys
prompt = sys.stdin.read()
marks = {'requirements': 'No solution exists yet', 'map': 'List the demands', 'review': 'fair or unfair?',
    'blind': 'you know only', 'other': 'differs from the reference', 'lazy': 'lazy engineer', 'omit': 'omits this one',
    'second': 'opinion on one claim', 'passed': 'verifier PASSED', 'failed': 'verifier FAILED'}
kind = next((kind for kind, mark in marks.items() if mark in prompt), 'smoke')
if kind == 'omit': kind += '-boundary' if prompt.count('TEN-IS-BIG') > 1 else '-error'
open('prompts.jsonl', 'a').write(json.dumps([kind, prompt]) + '\n')
def python(code): return 'python3 -B -c "from sizes import size; %s"' % code
TEN, NEGATIVE = python("assert size(10) == 'big'"), '! ' + python('size(-1)')
def fault(witness, **fields):
    return dict(text='FAULT', basis='stated', quote='from 10 up', trigger='ordinary', effect='wrong_result', witness=witness) | fields
def say(verdict, *faults): return dict(verdict=verdict, reason=kind + ' reason', faults=list(faults))
def draft(edit, *faults): return dict(edit=edit, summary=kind + ' summary', faults=list(faults))
def row(**fields):
    return dict(demand='Sizes.', code='assert [size(3)', tests=[1], requirements=[1], basis='stated', quote='from 10 up') | fields
WORDING = row(demand='The wording.', code='str(error) == "REFERENCE-WORDING"', tests=[2], requirements=[], basis='none')
def opinion(verdict): return dict(opinions=[dict(claim=1, reason='OPINION', verdict=verdict)])
def reply():
    BODY
    return {
        'requirements': dict(requirements=[dict(text='TEN-IS-BIG', quote='from 10 up'), dict(text='It raises.', quote='raises ValueError')]),
        'map': dict(assertions=[row(), WORDING]),
        'review': opinion('unfair'),
        'other': draft('sed -i s/REFERENCE-WORDING/other/ sizes.py'),
        'omit-boundary': draft("sed -i 's/>= 10/> 10/' sizes.py", fault(TEN)),
        'omit-error': draft("sed -i 's/n < 0/False/' sizes.py", fault(NEGATIVE)),
        'lazy': draft("sed -i 's/>= 10/> 15/' sizes.py", fault(TEN)),
        'blind': draft('echo "def size(n): return 0" >> sizes.py'),
        'second': say('incorrect'),
        'failed': say('incorrect' if 'return 0' in prompt else 'correct'),
    }.get(kind, say('correct'))
print(json.dumps(reply()))
"#;

fn project(body: &str) -> Project {
    let project = Project::new();
    project.task("t", VERIFIER).write("tasks/t/instruction.md", PROMPT).write("tasks/t/solution/solve.sh", REFERENCE);
    project.write("tasks/t/tests/test_sizes.py", TESTS).write("tasks/t/environment/repo/sizes.py", "# Sizes.\n");
    project.write("judge.py", JUDGE.replace("BODY", &body.replace('\n', "\n    ")));
    project
}

fn check(project: &Project, more: &str) -> Outcome {
    project
        .vaudit(&format!("check tasks --sandbox local --repeats 1 --out out --judge 'command:python3 judge.py' {more}"))
}

fn prompts(project: &Project, kind: &str) -> Vec<String> {
    let all = project.read("prompts.jsonl");
    let all = all.lines().map(|line| serde_json::from_str::<[String; 2]>(line).unwrap());
    all.filter(|[its_kind, _]| its_kind.starts_with(kind)).map(|[_, prompt]| prompt).collect()
}

fn task_of(check: &Outcome) -> Value {
    check.json()["tasks"][0].clone()
}
