//! A report starts with the answer, and a finding's evidence is all of one trial.

use super::{audit, project};

/// Nothing proves the fault of 420, which comes first. Only the second fault of 421 has a witness, and 4210 has its own.
const TWO_FAULTS: &str = r#"if stage == 'passed' and answer == '420': return wrong(fault(text='UNPROVED'))
if stage == 'passed' and answer == '421':
    return wrong(fault(text='UNPROVED'), fault(text='PROVED', trigger='contrived', witness='! grep -qx 421 answer.txt'))
if stage == 'passed' and answer == '4210': return wrong(fault(text='OTHER', witness='! grep -qx 4210 answer.txt'))"#;

#[test]
fn a_findings_reason_witness_and_command_are_of_one_trial() {
    let project = project(&["420", "421", "4210"], TWO_FAULTS);
    let strict = audit(&project, "--standard strict").json()["findings"][0].clone();
    assert!(strict["detail"].as_str().unwrap().ends_with("The judge on 421: PROVED"), "{strict}");
    assert_eq!([&strict["witnesses"][0]["written_for"], &strict["trials"][0]], ["421", "421"]);
    assert_eq!([&strict["command"], &strict["title"]], ["vaudit show out t 421", "Wrong work passes"]);
    project.vaudit("report out").says("Another missing test, from the judge on 4210, is witnesses/");

    // By the material standard, the witness of a contrived fault proves nothing.
    let material = audit(&project, "--standard material");
    assert!(material.list("findings", &["detail"])[0].ends_with("The judge on 4210: OTHER"));
    assert_eq!(material.list("findings", &["command"]), ["vaudit show out t 4210"]);
}

#[test]
fn one_table_and_one_sentence_of_trust_come_before_the_tasks_to_fix() {
    let project = project(&["420", "421", "4210"], TWO_FAULTS);
    audit(&project, "");
    let report = project.read("out/report.md");
    let (answer, rest) = report.split_once("## Tasks to fix").unwrap();
    assert_eq!((answer.matches("| --- |").count(), answer.matches("\n## ").count()), (1, 0), "{answer}");
    assert!(
        answer.trim_end().ends_with(
            "These rates are estimates by a judge (command:python3 judge.py), whose accuracy has not been measured; \
             a witness script confirmed 1 of 3 false positives."
        ),
        "{answer}"
    );
    assert!(rest.contains("tasks/t: Wrong work passes (false_positives, warning)"), "{rest}");
}
