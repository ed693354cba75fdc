//! What is asked, what that costs, and what happens when the judge cannot be asked.

use super::{check, project, prompts, task_of};
use crate::mock_judge::MockJudge;
use crate::support::Outcome;

#[test]
fn without_a_judge_no_model_is_asked_whatever_keys_and_servers_are_set() {
    let (project, server) = (project(""), MockJudge::start(|_| 200));
    let url = server.options.rsplit(' ').next().unwrap();
    let mut command = project.command("check tasks --sandbox local --repeats 1 --mutants 1 --only mutants");
    command.env("OPENAI_API_KEY", "sk-0123456789").env("OPENAI_BASE_URL", url).env("OLLAMA_HOST", url);
    Outcome::of(&mut command).exits(0).says("No model was asked.");
    assert_eq!(server.prompts().len(), 0);
    assert!(
        project
            .vaudit("check tasks --only solutions")
            .refusal()
            .contains("the part `solutions` asks a model; add --judge")
    );
    assert!(project.vaudit("check tasks --judge labels:judge.py").refusal().contains("labels cannot answer"));
}

#[test]
fn a_dry_run_tries_the_judge_and_one_control_and_writes_nothing() {
    let project = project("");
    let dry_run = check(&project, "--dry-run --json").exits(0).json();
    assert_eq!([&dry_run["control"]["works"], &dry_run["judge"]["works"]], [true, true]);
    assert_eq!((prompts(&project, "").len(), project.path("out").exists()), (1, false));
    // The prompt is taken to have two requirements, as it does. Only the second opinions are not counted.
    let guessed = check(&project, "--only fairness,solutions --dry-run --json").json()["ahead"]["judge_calls"].clone();
    check(&project, "--only fairness,solutions").exits(0);
    assert_eq!(
        guessed,
        prompts(&project, "").len() - prompts(&project, "smoke").len() - prompts(&project, "second").len()
    );

    let without_judge = project.vaudit("check tasks --sandbox local --dry-run").exits(0).says("no model will be asked");
    assert!(!without_judge.stdout.contains("judge call"));
    project
        .write("tasks/t/solution/solve.sh", "true\n")
        .vaudit("check tasks --sandbox local --dry-run")
        .exits(2)
        .says("Not ready");
}

#[test]
fn a_spent_budget_leaves_the_check_unfinished_and_a_larger_one_resumes_it() {
    let project = project("");
    project.write("prices.toml", "[\"command:python3\"]\ninput = 1000\noutput = 1000\n");
    let options = "--only fairness,solutions --judge-jobs 1 --prices prices.toml --json --budget";
    let stopped = check(&project, &format!("{options} 0.01")).exits(3).says("the budget of $0.01 is spent");
    assert_eq!((stopped.findings(), prompts(&project, "").len()), (vec![], 1));
    assert_eq!(check(&project, &format!("{options} 1000")).exits(0).findings().len(), 4);
    assert_eq!(prompts(&project, "requirements").len(), 1);
}

#[test]
fn an_outage_of_the_judge_is_unfinished_work_and_no_finding() {
    let (project, server) = (project(""), MockJudge::start(|_| 503));
    for _ in 0..2 {
        let checked = project.vaudit(&format!("check tasks --static --out out --json {}", server.options)).exits(3);
        assert!(checked.findings().is_empty() && task_of(&checked)["pending"].is_string());
    }
}
