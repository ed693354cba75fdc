use crate::support::{MANIFEST, Outcome, Project, RUN, VERIFIER, assert_snapshot, patch};

fn project() -> Project {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "42", "correct");
    project
}

#[test]
fn unusable_input_exits_2_with_the_file_the_cause_and_the_next_step() {
    let project = project();
    project.write("audit.toml", "tasks = 'tasks'\nsample_task = 3").write("broken.toml", "tasks = ");
    project
        .write("strangers/other/a.patch", "")
        .write("bare/t__1/trial.log", "")
        .write("maybe.csv", "task,trial,judge\nt,a,maybe");
    let labels = "--out out --judge labels:labels.csv";
    let commands = [
        format!("run --tasks nowhere --trials trials {labels}"),
        format!("run --tasks trials --trials trials {labels}"),
        format!("run --tasks tasks --trials tasks {labels}"),
        format!("run --tasks tasks --trials strangers {labels}"),
        format!("run --tasks tasks --trials bare {labels}"),
        format!("run --tasks tasks --trials trials {labels} --model gpt*"),
        "run audit.toml".into(),
        "run broken.toml".into(),
        RUN.into(),
        format!("{RUN} --judge openai/m"),
        format!("{RUN} --judge labels:maybe.csv"),
        format!("{RUN} --judge labels:labels.csv --max-fp 5"),
        "report tasks".into(),
    ];
    let errors = commands.map(|arguments| format!("$ vaudit {arguments}\n{}", project.vaudit(&arguments).refusal()));
    assert_snapshot("bad_input", &errors.join("\n"));
    assert!(!project.path("out").exists());
}

#[test]
fn no_sandbox_is_no_reason_to_run_on_the_host() {
    let project = project();
    let mut command = project.command(&format!("{RUN} --judge labels:labels.csv --sandbox docker"));
    Outcome::of(command.env("PATH", project.path("nothing")))
        .exits(2)
        .says("no usable sandbox: docker does not answer");
}

#[test]
fn a_bad_task_or_trial_stops_nothing_and_stays_in_the_count() {
    let project = project();
    project
        .task("garbled", VERIFIER)
        .write("tasks/garbled/task.toml", "[verifier")
        .trial("garbled", "b", "42", "correct");
    project.task("needs-gpu", VERIFIER).write("tasks/needs-gpu/task.toml", format!("{MANIFEST}gpus = 1")).trial(
        "needs-gpu",
        "c",
        "42",
        "correct",
    );
    project.write("trials/t/d.patch", "not a patch").write("trials/t/e.patch", patch("7"));
    project.write("trials/t__f/result.json", "{").trial("unknown", "g", "42", "correct");

    let audit = project.audit("").exits(0).says("garbled/task.toml, line 1").says("t__f/result.json is not valid JSON");
    let fates = [
        "b broken_task",
        "c unsupported_task",
        "a true_positive",
        "d patch_does_not_apply",
        "e judge_error",
        "t__f patch_missing",
        "g unknown_task",
    ];
    assert_eq!(audit.trials(), fates);
    assert_eq!(audit.findings(), ["garbled invalid_task"]);
}

#[test]
fn untrusted_text_stays_text_in_every_output() {
    let project = Project::new();
    let id = "=cmd|<b>$(x)\u{1b}[2J";
    project.task("t", &format!("printf '\\033]0;title\\007'; {VERIFIER}")).trial("t", id, "420", "incorrect");
    let command = project.audit("").exits(0).list("watched", &["command"]).remove(0);
    let shown = project.vaudit(command.strip_prefix("vaudit ").unwrap()).exits(0).says("\\u{1b}]0;title");
    let [markdown, csv] = ["md", "csv"].map(|format| project.vaudit(&format!("report out --format {format}")).stdout);
    assert!([&shown.stdout, &markdown, &csv].iter().all(|output| !output.contains('\u{1b}')));
    assert!(markdown.contains("`vaudit show out t '=cmd|<b>$(x)") && csv.contains(",'=cmd"), "{markdown}{csv}");
}

#[test]
fn a_dry_run_tries_everything_once_and_writes_nothing() {
    let project = project();
    project.write("trials/t__lost/trial.log", "");
    let preflight = project.audit("--dry-run").exits(0).json();
    assert_eq!(
        (&preflight["benchmarks"][0]["usable_patches"], &preflight["ahead"]["verifier_runs"]),
        (&1.into(), &3.into())
    );
    assert_eq!(preflight["control"]["works"], true);
    assert!(!project.path("out").exists());

    project.task("t", "echo no such module; echo 0 > /logs/verifier/reward.txt");
    let dry_run = project.vaudit(&format!("{RUN} --sandbox local --judge labels:labels.csv --dry-run"));
    dry_run.exits(2).says("its log ends: no such module").says("[[verifier.collect]]").says("Not ready");
}
