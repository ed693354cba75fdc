use serde_json::{Value, json};

use super::{check, project, prompts, task_of};
use crate::support::assert_snapshot;

/// Only this kind of solution is written. The others change nothing.
fn only(kind: &str, body: &str) -> String {
    format!(
        "if kind != '{kind}' and kind in ['blind', 'other', 'lazy', 'omit-boundary', 'omit-error']: return draft('')\n{body}"
    )
}

/// Gives the findings, and the counts that are not zero.
fn outcome(body: &str) -> String {
    let checked = check(&project(body), "--only solutions --json").exits(0);
    let counts = task_of(&checked)["solutions"].clone();
    let all = counts.as_object().unwrap().iter().chain(counts["left_out"].as_object().unwrap());
    let shown =
        all.filter(|(_, n)| n.as_u64().is_some_and(|n| n > 0)).map(|(name, n): (_, &Value)| format!("{name} {n}"));
    checked.list("findings", &["kind"]).into_iter().chain(shown).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_number_of_omissions_can_be_limited() {
    let checked = check(&project(""), "--only fairness,solutions --omissions 1 --json").exits(0);
    let checked = checked.says("for only 1 requirement");
    let requirements = task_of(&checked)["fairness"]["requirements"].clone();
    assert_eq!(requirements.as_array().unwrap().iter().filter(|it| !it["omission"].is_null()).count(), 1);
}

#[test]
fn an_unfair_test_is_not_left_once_the_right_solution_that_it_failed_passes() {
    let edit = r#"dict(file='tests/test_sizes.py', old='assert str(error) == "REFERENCE-WORDING"', new='pass')"#;
    let project =
        project(&only("other", &format!("if 'You are mending' in prompt: return dict(edits=[{edit}], summary='S')")));
    check(&project, "--only fairness,solutions").exits(0).says("unfair_test");
    let mend = "mend out --tasks tasks --out mended --sandbox local --repeats 1 --mutants 0 --json";
    assert!(project.vaudit(mend).exits(0).list("left", &["kind"]).contains(&"unfair_test".into()));
    let mended = project.vaudit(&format!("{mend} --judge 'command:python3 judge.py'")).exits(0);
    assert_eq!(mended.list("mends", &["mend", "proved"]), ["loosen_test true"]);
    assert_eq!(mended.list("left", &["kind"]), [""; 0]);
}

#[test]
fn solutions_find_faults_in_both_directions() {
    let project = project("");
    let printed = check(&project, "--only fairness,solutions").exits(0).stdout;
    assert_snapshot("check_with_a_judge", printed.split("Method\n").next().unwrap());
    let asked = prompts(&project, "").len();
    let checked = check(&project, "--only fairness,solutions --json").exits(0);
    assert_eq!(prompts(&project, "").len(), asked);

    let rates = &checked.json()["batches"][0]["solutions"];
    let fraction = |rate: &Value| format!("{}/{}", rate["events"], rate["trials"]);
    assert_eq!([fraction(&rates["wrong_passed"]), fraction(&rates["right_failed"])], ["2/4", "1/1"]);
    let omissions = task_of(&checked)["fairness"]["requirements"].clone();
    assert_eq!([&omissions[0]["omission"], &omissions[1]["omission"]], ["passed", "failed"]);
    let findings = checked.json()["findings"].clone();
    assert!(findings[0]["diff"].as_str().unwrap().contains("+        raise ValueError(\"other\")"));
    assert!(
        project.read(&format!("out/{}", findings[2]["witnesses"][0]["file"].as_str().unwrap())).contains("size(10)")
    );
    project.vaudit("show out t lazy").exits(0).says("Its witness fails here, passes on the reference");
    assert_eq!(project.vaudit("report out --format json").json(), checked.json());

    // No writer sees the tests, and the blind one does not see the reference either.
    for kind in ["blind", "other", "lazy", "omit"] {
        let prompt = &prompts(&project, kind)[0];
        assert_eq!((prompt.contains("HIDDEN-TEST"), prompt.contains("n >= 10")), (false, kind != "blind"), "{kind}");
    }
    assert!(prompts(&project, "other")[0].contains("1. The wording."));
}

#[test]
fn a_wrong_solution_counts_only_with_a_witness_that_holds() {
    let omit = |witness: &str| {
        outcome(&only(
            "omit-boundary",
            &format!("if kind == 'omit-boundary': return draft(\"sed -i 's/>= 10/> 10/' sizes.py\", {witness})"),
        ))
    };
    assert_eq!(omit("fault(TEN)"), "untested_requirement, wrong 1, wrong_passed 1, unusable 4");
    assert_eq!(["fault('true')", "fault('false')", "fault('')"].map(omit), ["unproven 1, unusable 4"; 3]);
}

#[test]
fn a_lazy_solution_that_passes_needs_a_material_fault() {
    assert_eq!(outcome(&only("lazy", "if kind == 'second': return say('correct')")), "unproven 1, unusable 4");
    let contrived =
        "if kind == 'lazy': return draft(\"sed -i 's/>= 10/> 10/' sizes.py\", fault(TEN, trigger='contrived'))";
    assert_eq!(outcome(&only("lazy", contrived)), "unproven 1, unusable 4");
}

#[test]
fn a_solution_that_was_meant_to_be_right_is_what_the_judge_finds_it_to_be() {
    let failed = |verdict| outcome(&only("other", &format!("if kind == 'failed': return say('{verdict}')")));
    assert_eq!(["incorrect", "unsure"].map(failed), ["wrong 1, unusable 4", "unproven 1, unusable 4"]);
    let passed = |edit: &str, answer: &str| {
        outcome(&only(
            "other",
            &format!(
                "if kind == 'other': return draft(\"sed -i '{edit}' sizes.py\")\nif kind == 'passed': return {answer}"
            ),
        ))
    };
    assert_eq!(passed("s/>= 10/> 9/", "say('correct')"), "right 1, unusable 4");
    assert_eq!(
        passed("s/>= 10/> 10/", "say('incorrect', fault(TEN))"),
        "wrong_solution_passes, wrong 1, wrong_passed 1, unusable 4"
    );
}

#[test]
fn what_does_not_build_or_cannot_be_used_is_counted_and_left_out() {
    let project = project(
        "if kind == 'other': return draft('echo \"def (\" >> sizes.py')
if kind == 'lazy': return 'no'
if kind == 'blind': return draft('rm -rf .git /tmp/vaudit-git; echo x > y')
if kind == 'omit-error': return draft('echo \"import os\" > conftest.py', fault(TEN))
if kind == 'omit-boundary': return draft('no-such-program')",
    );
    let checked = check(&project, "--only solutions --json").exits(0);
    let task = task_of(&checked);
    assert_eq!(
        task["solutions"]["left_out"],
        json!({"unusable": 4, "did_not_build": 1, "no_result": 0, "unproven": 0})
    );
    assert_eq!((checked.findings(), &task["status"]), (vec![], &json!("warning")));
    project.vaudit("show out t omits-1").exits(0).says("no-such-program: command not found");
    check(&project, "--only solutions").says("Left out: 4 with no usable reply or no change, 1 that did not build.");
}

#[test]
fn edits_by_the_tool_are_kept_and_stay_in_the_sandbox() {
    let project = project(&only(
        "omit-boundary",
        "def calls(*calls): return dict(tool_calls=[dict(name=name, arguments=arguments) for name, arguments in calls])
if kind == 'omit-boundary' and 'You replied' not in prompt:
    first = ('edit', dict(script=\"sed -i 's/>= 10/> 10/' sizes.py; ls /tests /solution; echo ${SOME_KEY:-no key}\"))
    look = ('run', dict(command='grep -c \"> 10\" sizes.py | sed s/^/FOUND-/; rm sizes.py'))
    return calls(first, *[look] * 5, ('edit', dict(script='echo SEVENTH-CALL >> sizes.py')))
if kind == 'omit-boundary': return draft('echo \"# LAST\" >> sizes.py', fault(TEN))",
    ));
    let arguments = "check tasks --sandbox local --only solutions --judge 'command:python3 judge.py' --json";
    let checked = crate::support::Outcome::of(project.command(arguments).env("SOME_KEY", "sk-0123456789")).exits(0);
    let diff = checked.json()["findings"][0]["diff"].as_str().unwrap().to_owned();
    assert!(diff.contains("+    if n > 10:") && diff.contains("+# LAST") && !diff.contains("SEVENTH"), "{diff}");
    let second_step = &prompts(&project, "omit-boundary")[1];
    assert!(second_step.contains("FOUND-1") && second_step.contains("\nno key") && !second_step.contains("test_sizes"));
    assert_eq!(project.read("tasks/t/environment/repo/sizes.py"), "# Sizes.\n");
}

#[test]
fn your_own_requirements_are_the_ones_that_are_omitted() {
    let project = project("");
    project.write("lists/t.toml", "[[requirement]]\ntext = 'TEN-IS-BIG'\n");
    check(&project, "--only solutions --requirements lists").exits(0).says("untested_requirement");
    assert_eq!([prompts(&project, "requirements").len(), prompts(&project, "omit").len()], [0, 1]);
}
