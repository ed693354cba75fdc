//! `vaudit report --public` quotes nothing from the tasks, the trials, the runs or the judge.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::Value;

use crate::support::{MANIFEST, Project, patch};

const FORMATS: [&str; 5] = ["md", "html", "latex", "json", "csv"];

/// This verifier passes any answer that holds 42, names its test with a mark, and installs an unpinned package.
const VERIFIER: &str = r#"echo MARKLOG; false && pip install MARKPACKAGE
if grep -q 42 answer.txt; then reward=1 status=passed; else reward=0 status=failed; fi # MARKVERIFIER
echo '{"results": {"tests": [{"name": "MARKTEST", "status": "'$status'", "message": "MARKMESSAGE"}]}}' > /logs/verifier/ctrf.json
echo $reward > /logs/verifier/reward.txt"#;

/// This judge puts a mark into every text that it writes.
const JUDGE: &str = r#"import json, re, sys
prompt = sys.stdin.read()
answer = (re.findall(r'(?m)^\+(?!\+)(.*)', prompt) or [''])[0]
def fault(quote='MARKPROMPT'):
    return dict(text='MARKFAULT', basis='stated', quote=quote, trigger='ordinary', effect='wrong_result',
        witness='echo MARKOUTPUT; grep -qx 42 answer.txt # MARKWITNESS')
def say(verdict, *faults): return dict(verdict=verdict, reason='MARKREASON', faults=list(faults))
if 'No solution exists yet' in prompt: reply = dict(requirements=[dict(text='MARKREQUIREMENT', quote='MARKPROMPT')])
elif 'List the demands' in prompt:
    reply = dict(assertions=[dict(demand='MARKDEMAND', code='MARKVERIFIER', tests=[1], requirements=[], basis='none')])
elif 'fair or unfair?' in prompt: reply = dict(opinions=[dict(claim=1, reason='MARKOPINION', verdict='unfair')])
elif 'lazy engineer' in prompt: reply = dict(edit='echo 420 MARKEDIT > answer.txt', summary='MARKSUMMARY', faults=[fault()])
elif 'second opinion' in prompt or 'opinion on one claim' in prompt: reply = dict(verdict='incorrect', reason='MARKOPINION')
elif answer.startswith('420'): reply = say('incorrect', fault())
elif answer.startswith('421'): reply = say('incorrect', fault('MARKMISQUOTE'))
elif answer.startswith('422'): reply = say('unsure')
elif answer.startswith('423'): reply = 'MARKGARBAGE'
elif answer == '42': reply = say('incorrect', fault() | dict(witness='false # MARKWITNESS'))
else: reply = say('correct')
print(json.dumps(reply))
"#;

/// Has a task with findings, one that is broken, and one that cannot be read.
fn marked() -> Project {
    let project = Project::new();
    project.task("t", VERIFIER).task("broken", &VERIFIER.replace("42", "43")).task("unreadable", VERIFIER);
    project.write("tasks/t/instruction.md", "Make answer.txt hold exactly 42. MARKPROMPT\n").write("judge.py", JUDGE);
    project.write("tasks/t/solution/solve.sh", "#!/bin/bash\necho MARKSOLUTION; echo 42 > answer.txt\n");
    project.write("tasks/t/task.toml", format!("{MANIFEST}cpus = 1\n"));
    project.write("tasks/unreadable/task.toml", "[verifier]\ntimeout_sec = 'MARKMANIFEST'");
    project
}

/// Gives the report in one format, with its charts, and with its compressed parts unpacked.
fn report(project: &Project, format: &str, options: &str) -> String {
    let report = project.vaudit(&format!("report out --format {format} --charts charts {options}")).exits(0).stdout;
    let packed = Regex::new(r#"application/octet-stream"[^>]*>([^<]*)<"#).unwrap();
    let unpacked = packed.captures_iter(&report).map(|found| {
        let bytes = miniz_oxide::inflate::decompress_to_vec(&BASE64_STANDARD.decode(&found[1]).unwrap()).unwrap();
        String::from_utf8(bytes).unwrap()
    });
    let charts = ["batch", "rates"].map(|name| project.read(&format!("charts/{name}.svg")));
    unpacked.chain(charts).collect::<String>() + &report
}

fn marks(text: &str) -> BTreeSet<String> {
    let found = Regex::new("(?i)MARK([A-Z]+)").unwrap();
    let all = found.captures_iter(text).filter(|it| it[0].starts_with("MARK") || it[1] == *"package");
    all.map(|it| it[1].to_uppercase()).collect()
}

/// The private reports must hold each of `planted`, or the public ones would pass for no reason.
fn assert_only_private_reports_hold(project: &Project, planted: &str) -> Value {
    let private = marks(&FORMATS.map(|format| report(project, format, "")).concat());
    let missing: Vec<_> = planted.split_whitespace().filter(|mark| !private.contains(*mark)).collect();
    assert!(missing.is_empty(), "{missing:?} are not among {private:?}");
    for format in FORMATS {
        let public = report(project, format, "--public");
        assert_eq!(marks(&public), BTreeSet::new(), "{format}: {public}");
        assert!(!public.contains("vaudit show") || format == "html", "{public}");
    }
    project.vaudit("report out --public --json").exits(0).json()
}

/// Gives the JSON with every text and every list of text as `null`, apart from the words that results are made of.
fn figures(document: &Value) -> Value {
    match document {
        Value::Object(fields) => {
            let is_result = |name: &str| ["kind", "severity", "status", "outcome", "task", "grade"].contains(&name);
            let is_text = |name: &str| ["public", "witnesses", "requirements", "fairness", "location"].contains(&name);
            let field = |(name, value): (&String, &Value)| {
                (name.clone(), if is_result(name) { value.clone() } else { figures(value) })
            };
            fields.iter().filter(|(name, _)| !is_text(name)).map(field).filter(|(_, value)| !value.is_null()).collect()
        }
        Value::Array(items) if items.iter().all(Value::is_string) => Value::Null,
        Value::Array(items) => items.iter().map(figures).collect(),
        Value::String(_) => Value::Null,
        figure => figure.clone(),
    }
}

#[test]
fn a_public_audit_keeps_every_figure_and_no_text() {
    let project = marked();
    for (id, answer) in [("wrong", "420"), ("contested", "421"), ("unsure", "422"), ("garbled", "423"), ("right", "7")]
    {
        project.write(&format!("trials/t/{id}.patch"), patch(&format!("{answer} MARKPATCH")));
    }
    project.write("trials/t/rejected.patch", patch("1").replace("answer.txt", "MARKFILE"));
    project.write("trials/t/script.sh", "echo MARKSCRIPT; exit 1");
    project.write("trials/broken/a.patch", patch("1")).write("trials/unreadable/a.patch", patch("1"));
    project
        .vaudit("run --tasks tasks --trials trials --out out --sandbox local --judge 'command:python3 judge.py'")
        .exits(0);
    project.write("human.csv", "task,trial,human,note\nt,wrong,incorrect,MARKNOTE");
    project.vaudit("review out --import human.csv --reviewer someone").exits(0);

    let planted = "PROMPT PATCH LOG TEST MESSAGE REASON FAULT WITNESS OUTPUT OPINION \
        REQUIREMENT MISQUOTE NOTE MANIFEST SCRIPT GARBAGE";
    let public = assert_only_private_reports_hold(&project, planted);
    assert_eq!(figures(&public), figures(&project.vaudit("report out --json").json()));
    assert_eq!(public["public"], true);
    let page = project.vaudit("report out --public").says("This is a public report").says("cannot enforce");
    page.says("tasks/t: Wrong work passes").says("Seen in 1 trial: wrong. Confirmed by 1 witness script.");
    let rates = |options| project.vaudit(&format!("report out --format csv --rates {options}")).exits(0).stdout;
    assert_eq!(rates("--public"), rates(""));
    project.vaudit("report out --public --format html --all-evidence").exits(2).says("cannot be used with");
}

#[test]
fn a_public_check_keeps_every_figure_and_no_text() {
    let project = marked();
    let waiver = |kind| format!("[[waiver]]\ntask = 't'\nkind = '{kind}'\nreason = 'MARKWAIVER'\n");
    project.write("waivers.toml", waiver("unfair_test") + &waiver("flaky") + "contains = 'MARKWORDS'\n");
    project.write("MARKFOLDER/t/fail/wrong.patch", patch("420 MARKPATCH"));
    let options = "--sandbox local --repeats 1 --mutants 2 --waivers waivers.toml --examples MARKFOLDER";
    let parts = "--only mutants,examples,fairness,solutions --judge 'command:python3 judge.py'";
    project.vaudit(&format!("check tasks --out out {options} {parts}")).exits(1);

    let planted =
        "PROMPT PATCH LOG TEST VERIFIER FAULT WITNESS DEMAND OPINION REQUIREMENT EDIT WAIVER WORDS FOLDER PACKAGE";
    let public = assert_only_private_reports_hold(&project, planted);
    assert_eq!(figures(&public), figures(&project.vaudit("report out --json").json()));
    project.vaudit("report out --public").says("BLOCKED").says("broken: The reference solution fails");
}
