use serde_json::json;

use super::{check, project, prompts, task_of};
use crate::support::Outcome;

fn grounds(check: &Outcome) -> Vec<String> {
    let assertions = task_of(check)["fairness"]["assertions"].clone();
    assertions.as_array().unwrap().iter().map(|it| it["ground"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_demand_with_no_ground_is_unfair_once_a_second_opinion_agrees() {
    let project = project("");
    let checked = check(&project, "--only fairness --json").exits(0);
    assert_eq!(checked.findings(), ["t unfair_test"]);
    let map = &task_of(&checked)["fairness"];
    assert_eq!(
        [&map["requirements"][0]["tests"], &map["requirements"][1]["tests"]],
        [&json!(["test_both_sizes"]), &json!([])]
    );
    assert_eq!(map["had_sandbox"], true);
    let finding = &checked.json()["findings"][0];
    assert_eq!(
        finding["command"],
        "vaudit check tasks/t --only=fairness --repeats=1 --sandbox=local --judge=command:CMD"
    );
    project.vaudit(finding["show"].as_str().unwrap().strip_prefix("vaudit ").unwrap()).exits(0).says("NONE. OPINION");
    assert!(project.read("out/report.md").contains("| The wording. | NONE. OPINION | test"));
    // The list of requirements is made blind, and the second opinion does not see the reference.
    assert!(!prompts(&project, "requirements")[0].contains("HIDDEN-TEST"));
    assert!(
        prompts(&project, "map")[0].contains("cat >> sizes.py")
            && !prompts(&project, "review")[0].contains("cat >> sizes.py")
    );
    assert_eq!(project.stored("run"), 0);
}

#[test]
fn nothing_else_makes_a_finding() {
    for (body, ground) in [
        ("if kind == 'review': return opinion('fair')", "contested"),
        ("if kind == 'review': return opinion('unsure')", "undecided"),
        (
            "if kind == 'review': return dict(opinions=opinion('unfair')['opinions'] + opinion('fair')['opinions'])",
            "undecided",
        ),
        ("if kind == 'review': return 'no'", "undecided"),
        ("WORDING['code'] = 'assert invented()'", "not_in_tests"),
        ("WORDING.update(basis='Earlier behavior', tests=[0, 2, 99], requirements=[99])", "found"),
    ] {
        let checked = check(&project(body), "--static --json").exits(0);
        assert_eq!((checked.findings(), grounds(&checked)), (vec![], vec!["found".into(), ground.into()]), "{body}");
    }
}

#[test]
fn a_quote_that_the_prompt_lacks_is_no_ground() {
    let checked = check(&project("WORDING.update(basis='stated', quote='with this message')"), "--static --json");
    assert_eq!(grounds(&checked.exits(0)), ["found", "unfair"]);
}

#[test]
fn it_needs_no_sandbox_and_says_when_it_had_none() {
    let project = project("");
    check(&project, "--static").exits(0).says("unfair_test").says("Fairness was judged with no sandbox");
    assert!(!prompts(&project, "map")[0].contains("## Tools"));
    // No sandbox can run this task, which blocks a full check and does not keep its fairness from being judged.
    project.write("tasks/t/environment/docker-compose.yaml", "services:\n  main: {}\n  db:\n    image: db\n");
    assert_eq!(check(&project, "--only fairness --json").exits(0).findings(), ["t unfair_test"]);
    assert_eq!(check(&project, "--json").exits(1).findings(), ["t unchecked", "t unfair_test"]);
}

#[test]
fn a_task_that_the_judge_gave_no_map_for_is_not_ok() {
    let checked = check(&project("if kind == 'map': return say('correct')"), "--static --json").exits(0);
    assert_eq!((checked.findings(), &task_of(&checked)["status"]), (vec![], &json!("warning")));
    checked.says("The part fairness was not checked in full: the reply is no JSON object with assertions");
}

#[test]
fn tests_that_the_map_leaves_out_are_named_in_the_notes() {
    let project = project("if kind == 'map': return dict(assertions=[row()])");
    check(&project, "--static").exits(0).says("The judge's map of fairness leaves out 1 graded test");
    assert_eq!(prompts(&project, "review").len(), 0);
}
