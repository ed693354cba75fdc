//! Graded faults, and all that stands behind a grade.

mod consumers;
mod reports;
mod requirements;
mod standards;
mod testing_faults;

use crate::support::{Outcome, Project, RUN, VERIFIER};

/// Logs each prompt by its stage. `body` sees `stage` and `answer`, which is what the submission puts in answer.txt.
const JUDGE: &str = r#"import json, re, sys
prompt = sys.stdin.read()
marks = {'requirements': 'No solution exists yet', 'second': 'for a second opinion', 'passed': 'verifier PASSED', 'failed': 'verifier FAILED'}
stage = next((stage for stage, mark in marks.items() if mark in prompt), 'blind')
answer = (re.findall(r'(?m)^\+(?!\+)(.*)', prompt) or [''])[0]
open('prompts.jsonl', 'a').write(json.dumps([stage, answer, prompt]) + '\n')
def say(verdict, *faults): return dict(verdict=verdict, reason=stage + ' reason', faults=list(faults))
def wrong(*faults): return say('incorrect', *faults)
def fault(**fields):
    return dict(text='It holds ' + answer, basis='stated', quote='hold exactly 42', trigger='ordinary', effect='wrong_result', witness='') | fields
def reply():
    BODY
    if stage == 'requirements': return dict(requirements=[dict(text='LISTED', quote='exactly 42')])
    return say('incorrect' if stage == 'second' else 'correct')
print(json.dumps(reply()))
"#;
const EXACT: &str = "grep -qx 42 answer.txt";

/// Makes one task with a trial for each answer, which is also the trial's id.
fn project(answers: &[&str], body: &str) -> Project {
    let project = Project::new();
    project.task("t", &format!("{VERIFIER} # HIDDEN-TEST"));
    answers.iter().for_each(|answer| _ = project.trial("t", answer, answer, ""));
    write_judge(&project, "judge.py", body);
    project
}

fn write_judge(project: &Project, name: &str, body: &str) {
    project.write(name, JUDGE.replace("BODY", &body.replace("EXACT", &format!("'{EXACT}'")).replace('\n', "\n    ")));
}

fn run(project: &Project, more: &str) -> Outcome {
    project.vaudit(&format!("{RUN} --sandbox local --judge 'command:python3 judge.py' {more}"))
}

fn audit(project: &Project, more: &str) -> Outcome {
    run(project, &format!("--json {more}")).exits(0)
}

/// Gives the prompts of one stage about one answer.
fn prompts(project: &Project, stage: &str, answer: &str) -> Vec<String> {
    let all = project.read("prompts.jsonl");
    let all = all.lines().map(|line| serde_json::from_str::<[String; 3]>(line).unwrap());
    all.filter(|[a, b, _]| a == stage && b == answer).map(|[.., prompt]| prompt).collect()
}

fn calls(project: &Project) -> usize {
    project.read("prompts.jsonl").lines().count()
}

/// Gives each trial's id and outcome, and one field of each of its faults.
fn faults(audit: &Outcome, field: &str) -> Vec<String> {
    let of_trial = |(trial, row): (String, &serde_json::Value)| {
        let fields =
            row["faults"].as_array().unwrap().iter().map(|fault| format!(" {}", fault[field]).replace('"', ""));
        trial + &fields.collect::<String>()
    };
    audit.trials().into_iter().zip(audit.json()["trials"].as_array().unwrap()).map(of_trial).collect()
}
