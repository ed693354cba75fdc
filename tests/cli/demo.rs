use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::compatibility::assert_keeps;
use crate::support::Project;

#[test]
fn the_demo_finds_exactly_what_was_planted() {
    let project = Project::new();
    let demo = project.vaudit("demo --json").exits(0);
    // The release did not yet say why a reference fails.
    let released = include_str!("../../fixtures/format-1/expected/demo.json").replace(
        "The fault is in the task or in the environment that it was given.",
        "Failing: test_roman.RomanTest.test_from_roman, test_roman.RomanTest.test_lower_case.",
    );
    assert_keeps(&released, &demo.json(), &["date", "version"]);
    let benchmarks = &demo.json()["benchmarks"];
    let counts = |tp, fp, tn, fn_| json!({"true_positive": tp, "false_positive": fp, "true_negative": tn, "false_negative": fn_});
    assert_eq!([&benchmarks[0]["counts"], &benchmarks[1]["counts"]], [&counts(11, 0, 9, 0), &counts(8, 5, 5, 6)]);
    assert_eq!([&benchmarks[0]["excluded"], &benchmarks[1]["excluded"]], [&json!({}), &json!({"broken_task": 4})]);
    let flagged = [
        "csv-quoting empty_passes",
        "roman-numerals reference_fails",
        "dedupe-contacts false_negatives",
        "csv-quoting false_positives",
        "parse-duration false_positives",
        "reserve-stock false_negatives",
        "retries-setting tests_missing",
    ];
    assert_eq!(demo.findings(), flagged);
    assert_eq!(
        demo.list("watched", &["task", "kind"]),
        ["free-shipping false_positives", "retries-setting false_negatives"]
    );

    for command in demo.list("findings", &["command"]) {
        project.vaudit(command.strip_prefix("vaudit ").unwrap()).exits(0).says("Log");
    }
    let printed = project.vaudit("demo").exits(0).says("recorded and model-labelled").stdout;
    let kinds =
        BTreeSet::from_iter(project.vaudit("report vaudit-demo/check --format json").list("findings", &["kind"]));
    assert_eq!(
        Vec::from_iter(kinds),
        ["mutant_survives", "right_solution_fails", "unfair_test", "untested_requirement"]
    );
    let mended: Value = serde_json::from_str(&project.read("vaudit-demo/mend/mend.json")).unwrap();
    let events = |rate: &str| [0, 1].map(|when| &mended["effects"][0][rate][when]["events"]);
    assert_eq!([events("false_positive"), events("false_negative")], [[5, 1], [6, 0]]);
    assert!(printed.contains("1/24, 4.2%") && printed.contains("No mended task is safe"), "{printed}");

    let quoted = include_str!("../../README.md").split("```").find_map(|block| block.strip_prefix("text\n")).unwrap();
    for passage in quoted.split("\n\n") {
        assert!(printed.contains(passage), "the README's output is out of date:\n{passage}");
    }

    let undated =
        |report: &str| report.lines().filter(|line| !line.starts_with("Made by vaudit")).collect::<Vec<_>>().join("\n");
    let published = include_str!("../../audits/demo/report.md");
    assert_eq!(
        undated(&project.read("vaudit-demo/report.md")),
        undated(published),
        "audits/demo/report.md is out of date"
    );
    assert_eq!(project.vaudit("report vaudit-demo --format json").json(), demo.json());
    assert_eq!(project.vaudit("report vaudit-demo --format csv").stdout.lines().count(), 1 + 48);
}
