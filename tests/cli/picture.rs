//! The picture of a whole batch shows what was found, and never shows as checked what was not.

use crate::support::{Project, VERIFIER};

/// Reads each task's marks back from the picture, as `B`locker, `W`arning, set `a`side, `.` for nothing found and `-`.
fn marks(project: &Project, tasks: &[&str]) -> Vec<String> {
    project.vaudit("report out --charts charts").exits(0);
    let svg = project.read("charts/batch.svg");
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let row = |task: &&str| {
        let label = svg.descendants().find(|node| node.is_element() && node.text() == Some(task)).unwrap();
        let shapes = label.next_siblings().skip(1).filter(|node| node.is_element());
        let shapes = shapes.take_while(|node| node.attribute("x1") != Some("0.0"));
        let mark = |node: roxmltree::Node| match (node.tag_name().name(), node.attribute("class").unwrap()) {
            ("line", "orange") => 'B',
            ("circle", "orange") => 'W',
            ("circle", "orange hollow") => 'a',
            ("circle", "pale") => '.',
            _ => '-',
        };
        shapes.map(mark).collect()
    };
    tasks.iter().map(row).collect()
}

#[test]
fn an_audit_marks_its_controls_passes_and_fails() {
    let project = Project::new();
    project.task("sound", VERIFIER).trial("sound", "a", "42 ", "correct").trial("sound", "b", "7", "incorrect");
    project.task("watched", VERIFIER).trial("watched", "a", "420", "incorrect");
    project.task("broken", "echo 0 > /logs/verifier/reward.txt").trial("broken", "a", "42", "correct");
    project.audit("").exits(0);
    assert_eq!(marks(&project, &["sound", "watched", "broken"]), ["....", ".a-.", "B---"]);
}

#[test]
fn a_check_marks_no_experiment_that_it_did_not_run() {
    let project = Project::new();
    project.task("weak", VERIFIER).write("examples/weak/fail/a.sh", "echo 420 > answer.txt");
    project.task("sound", VERIFIER).write("examples/sound/fail/a.sh", "echo 7 > answer.txt");
    project.task("open", "echo 1 > /logs/verifier/reward.txt").write("examples/open/fail/a.sh", "true");
    project.task("installs", &format!("false && pip install x\n{VERIFIER}"));
    project.write("waivers.toml", "[[waiver]]\ntask = 'open'\nkind = 'empty_passes'\nreason = 'Known.'");
    let options = "--only controls --examples examples --waivers waivers.toml --sandbox local --repeats 1";
    project.vaudit(&format!("check tasks --out out {options}")).exits(1);
    // The columns are the invalid tasks, the dependencies, the controls and the examples.
    assert_eq!(marks(&project, &["weak", "sound", "open", "installs"]), ["...B", "....", "..a-", ".W.-"]);
}
