use super::{check, project, prompts, task_of};

/// The boundary's mutant is the one with this line.
const ON_BOUNDARY: &str = "if kind == 'passed' and '+    if n > 10:' in prompt: return";

#[test]
fn a_survivor_is_reported_with_its_requirement_and_a_witness() {
    let project = project(&format!("{ON_BOUNDARY} say('incorrect', fault(TEN))"));
    let unjudged = project.vaudit("check tasks --sandbox local --repeats 1 --out out --only mutants --json").exits(0);
    let (mutants, checked) = (task_of(&unjudged)["mutants"].clone(), check(&project, "--only mutants --json").exits(0));
    let survivors = (mutants["total"].as_u64().unwrap() - mutants["killed"].as_u64().unwrap()) as usize;
    assert!(survivors > 1);
    assert_eq!((prompts(&project, "passed").len(), &task_of(&checked)["mutants"]), (survivors, &mutants));
    assert_eq!(task_of(&checked)["survivors_set_apart"].as_array().unwrap().len(), survivors - 1);
    assert_eq!(checked.json()["findings"][0]["witnesses"].as_array().unwrap().len(), 1);
    check(&project, "--only mutants")
        .says("It breaks the requirement \"from 10 up\", as a witness proves: FAULT")
        .says("Surviving mutants that are no findings")
        .says("The judge finds no requirement broken.");
}

#[test]
fn any_other_survivor_is_listed_apart() {
    for (answer, status) in [
        ("say('incorrect', fault('true'))", "ok"),
        ("say('incorrect', fault(TEN, quote='words that it lacks'))", "ok"),
        // The witness fails on the base, so this did not work before.
        ("say('incorrect', fault(TEN, basis='earlier_behaviour'))", "ok"),
        ("'no'", "warning"),
    ] {
        let checked = check(&project(&format!("{ON_BOUNDARY} {answer}")), "--only mutants --json").exits(0);
        assert_eq!((checked.findings(), task_of(&checked)["status"].as_str()), (vec![], Some(status)), "{answer}");
        let apart = task_of(&checked)["survivors_set_apart"].clone();
        assert_eq!(apart.as_array().unwrap().iter().filter(|it| it["ruling"] != "right").count(), 1);
    }
}
