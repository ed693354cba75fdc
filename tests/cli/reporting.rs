//! `vaudit report` in each format, and of several folders.

use serde_json::json;

use crate::support::{Project, VERIFIER, patch};

pub const MARKUP: &str = r"<img src=x></script>\input{x}$[a](b)|&%";
pub const RECORDED: &str = "run --tasks tasks --trials trials --recorded --judge labels:labels.csv --json";

/// A true positive, a false positive and a false negative, with markup in every field.
pub fn marked_up() -> Project {
    let (project, task) = (Project::new(), "<img src=x>$_&");
    project.task(task, VERIFIER).write(&format!("tasks/{task}/instruction.md"), format!("PROMPT{MARKUP}"));
    let mut labels = String::from("task,trial,judge,reason\n");
    for (id, reward, verdict) in [("a", "1", "correct"), ("b", "1", "incorrect"), ("c", "0", "correct")] {
        let id = format!("=<img src={id}>#");
        let agent = json!({"name": MARKUP, "model_info": {"name": format!("MODEL{MARKUP}")}});
        project
            .write(&format!("trials/{id}/result.json"), json!({"task_name": task, "agent_info": agent}).to_string())
            .write(&format!("trials/{id}/artifacts/model.patch"), patch(&format!("PATCH{MARKUP}")))
            .write(&format!("trials/{id}/verifier/reward.txt"), reward)
            .write(&format!("trials/{id}/verifier/test-stdout.txt"), format!("LOG{MARKUP}"));
        labels += &format!("{task},{id},{verdict},REASON{MARKUP}\n");
    }
    project.write("labels.csv", labels);
    project.vaudit(&format!("{RECORDED} --out out --benchmark '{MARKUP}' --judge-note '{MARKUP}'")).exits(0);
    project
}

#[test]
fn each_format_is_told_by_its_extension_and_keeps_markup_as_text() {
    let project = marked_up();
    project.write("human.csv", "task,trial,human\n<img src=x>$_&,=<img src=b>#,correct");
    project.vaudit(&format!("review out --import human.csv --reviewer '{MARKUP}'")).exits(0);
    for (file, more, kept, acting) in [
        ("r.html", "--charts figures", "&lt;img src=x&gt;", "<img"),
        ("r.tex", "", r"\textbackslash{}input\{x\}\$", r"\input"),
        ("r.md", "", r"\<img src=x\>", "[a](b)"),
        ("r.csv", "--rates", "corrected_low", ",="),
        ("r.JSON", "", "\"corrected\": {", "\u{1b}"),
    ] {
        project.vaudit(&format!("report out -o {file} {more}")).exits(0);
        let text = project.read(file);
        assert!(text.contains(kept) && !text.contains(acting), "{file}: {text}");
        assert!(
            text.contains("We audited the verifiers of") && text.contains("a stratified random sample of 1 trial"),
            "{file}"
        );
    }
    let svg = project.read("figures/rates.svg");
    let svg = roxmltree::Document::parse(&svg).unwrap();
    assert!(
        [MARKUP, "False positives, corrected"]
            .iter()
            .all(|label| svg.descendants().any(|node| node.text() == Some(label)))
    );
    project.vaudit("report out -o r.pdf").exits(2).says("no format ends in .pdf");
    project.vaudit("report out --rates").exits(2).says("--rates is for CSV");
}

#[test]
fn audits_side_by_side_keep_their_own_judges_and_commands() {
    let project = marked_up();
    project.write("other.csv", project.read("labels.csv").replace("incorrect", "correct"));
    project.vaudit(&format!("{RECORDED} --out one")).exits(0);
    project.vaudit(&format!("{} --out two --interval wilson", RECORDED.replace("labels.csv", "other.csv"))).exits(0);
    let report = project.vaudit("report one two --json").exits(0);
    assert_eq!(report.list("benchmarks", &["name", "judged"]), ["tasks (one) 3", "tasks (two) 3"]);
    assert_eq!(report.json()["audits"][1]["method"]["judge"], "labels:other.csv");
    let commands = [report.list("findings", &["command"]), report.list("watched", &["command"])].concat();
    assert!(commands[0].contains(" one ") && commands[2].contains(" two "), "{commands:?}");
    for command in commands {
        project.vaudit(command.strip_prefix("vaudit ").unwrap()).exits(0);
    }
    let page = project.vaudit("report one two").says("tasks (two): The verdicts come from labels:other.csv");
    page.says("tasks (two): In brackets are 95% wilson").says("We audited the verifiers of tasks (one)");
    project.vaudit("report one ./one").exits(2).says("named twice");
}

#[test]
fn a_check_renders_alike_but_stands_alone() {
    let project = marked_up();
    project.task("weak", "echo 1 > /logs/verifier/reward.txt");
    project.vaudit("check tasks/weak --only controls --sandbox local --out check").exits(1);
    project.vaudit("report check --format html").exits(0).says("empty_passes").says("id=\"evidence-0\"");
    project.vaudit("report check --format latex").exits(0).says(r"empty\_passes").says("We checked 1 task");
    project.vaudit("report out check").exits(2).says("check holds a check");
    project.vaudit("review check").exits(2).says("no trials to review");
}
