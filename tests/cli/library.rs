//! The library, as another program uses it.

#[path = "../../examples/own_check.rs"]
#[expect(dead_code, reason = "the example's `main` is not called")]
mod example;

use vaudit::{
    Audit, Candidate, Check, Error, ErrorKind, File, FindingKind, Grade, Inspection, Judge, Judgement, Needs,
    ReleaseCheck, Report, SandboxSettings, Severity, Submission, Task, TaskRunner, Verdict,
};

use crate::support::{MANIFEST, Project, VERIFIER, patch};

fn local() -> SandboxSettings {
    let mut sandbox = SandboxSettings::default();
    sandbox.backend = Some("local".into());
    sandbox
}

fn load(project: &Project, id: &str) -> Task {
    vaudit::load_tasks(project.path(&format!("tasks/{id}")), &local()).unwrap().remove(0).unwrap()
}

#[test]
fn every_kind_of_submission_reaches_every_kind_of_verifier() {
    let project = Project::new();
    let separate = |artifact| format!("artifacts = ['{artifact}']\nverifier.environment_mode = 'separate'\n{MANIFEST}");
    project
        .task("shared", VERIFIER)
        .task("files", VERIFIER)
        .write("tasks/files/task.toml", separate("/app/answer.txt"));
    project.task("patch", &format!("git apply /logs/artifacts/model.patch\n{VERIFIER}"));
    project.write("tasks/patch/task.toml", separate("/logs/artifacts/model.patch"));
    for id in ["shared", "files", "patch"] {
        let task = load(&project, id);
        let grade = |submission| vaudit::verify(&task, submission, &local()).unwrap().grade;
        assert_eq!([grade(Submission::Reference), grade(Submission::NOTHING)], [Some(Grade::Pass), Some(Grade::Fail)]);
        for (answer, expected) in [("42", Grade::Pass), ("41", Grade::Fail)] {
            let artifact = match id {
                "patch" => ("/logs/artifacts/model.patch".into(), File::plain(patch(answer))),
                _ => ("/app/answer.txt".into(), File::plain(answer)),
            };
            let script = Submission::Script(format!("echo {answer} > answer.txt").into());
            for submission in
                [Submission::Patch(patch(answer).into()), script, Submission::Artifacts([artifact].into())]
            {
                assert_eq!(grade(submission.clone()), Some(expected), "{id}: {submission:?}");
            }
        }
    }
}

#[test]
fn a_task_can_be_read_and_its_verifier_changed() {
    let project = Project::new();
    project.task("t", VERIFIER);
    let task = load(&project, "t");
    assert_eq!((task.id.as_str(), &*task.prompt()), ("t", "Make answer.txt hold exactly 42.\n"));
    let lax = task.with_test_file("test.sh", File::plain("echo anything goes; echo 1 > /logs/verifier/reward.txt"));
    let result = vaudit::verify(&lax, Submission::NOTHING, &local()).unwrap();
    assert_eq!((result.grade, result.log.as_str()), (Some(Grade::Pass), "anything goes\n"));
}

#[test]
fn a_task_with_steps_runs_and_one_with_services_needs_an_engine() {
    let project = Project::new();
    project.task("steps", VERIFIER).write("tasks/steps/task.toml", "[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'");
    project.write("tasks/steps/steps/a/instruction.md", "First.").write("tasks/steps/steps/b/instruction.md", "Then.");
    project.task("services", VERIFIER).write("tasks/services/environment/docker-compose.yaml", "services: {db: {}}");
    let steps = load(&project, "steps");
    assert_eq!((steps.steps()[1].prompt.as_str(), steps.prompt().as_str()), ("Then.", "First.\n\nThen."));
    assert_eq!(vaudit::verify(&steps, Submission::Reference, &local()).unwrap().grade, Some(Grade::Pass));
    let error = vaudit::verify(&load(&project, "services"), Submission::Reference, &local()).unwrap_err();
    assert!(error.to_string().contains("cannot run Docker Compose"), "{error}");
}

#[test]
fn errors_have_kinds() {
    let project = Project::new();
    project.task("t", VERIFIER).task("u", VERIFIER).shell("rm tasks/u/tests/test.sh; rm -r tasks/t/environment/repo");
    project.write("tasks/t/environment/Dockerfile", "FROM x\nRUN git clone y").write("out/audit.sqlite", "no database");
    let [unrunnable, invalid] = vaudit::load_tasks(project.path("tasks"), &local()).unwrap().try_into().unwrap();
    assert_eq!(invalid.unwrap_err().kind(), ErrorKind::Input);
    assert_eq!(
        vaudit::verify(&unrunnable.unwrap(), Submission::NOTHING, &local()).unwrap_err().kind(),
        ErrorKind::Sandbox
    );
    assert_eq!(Report::open_audit(project.path("out")).unwrap_err().kind(), ErrorKind::Store);
    let misspelt = ReleaseCheck::new(project.path("tasks")).only(&["mutant"]).run().unwrap_err();
    assert!(misspelt.kind() == ErrorKind::Input && misspelt.to_string().contains("choose from static"), "{misspelt}");
}

struct ExactAnswer;

impl Judge for ExactAnswer {
    fn name(&self) -> String {
        "an exact match".into()
    }

    fn judge(&self, _: &str, _: &Task, trial: &Candidate) -> vaudit::Result<Judgement> {
        match &trial.submission {
            _ if trial.id == "odd" => Err(Error::new("too odd")),
            Submission::Patch(bytes) if bytes.ends_with(b"+42\n") => Ok(Judgement::new(Verdict::Correct, "It is 42.")),
            _ => Ok(Judgement::new(Verdict::Incorrect, "It is not 42.")),
        }
    }
}

#[test]
fn an_audit_takes_a_judge_of_ones_own_and_opens_again() {
    let project = Project::new();
    project.task("t", VERIFIER);
    for (id, answer) in [("right", "42"), ("long", "420"), ("longer", "4200"), ("wrong", "7"), ("odd", "42")] {
        project.trial("t", id, answer, "");
    }
    let audit = Audit::new(project.path("tasks"), project.path("trials")).sandbox(local()).out(project.path("out"));
    let report = audit.judge(ExactAnswer).run().unwrap();
    let rates = [report.false_positives("tasks"), report.false_negatives("tasks")];
    assert_eq!(rates.map(|rate| rate.map(|rate| (rate.errors, rate.trials))), [Some((2, 4)), Some((0, 4))]);
    let [finding] = report.findings() else { panic!("{report:?}") };
    assert_eq!(
        (finding.kind.as_str(), &finding.evidence.trials),
        ("false_positives", &vec!["long".into(), "longer".into()])
    );
    assert!(report.is_finished() && finding.remedy.contains("add a test"));
    assert_eq!(Report::open_audit(project.path("out")).unwrap().to_json().unwrap(), report.to_json().unwrap());
    project
        .vaudit("report out")
        .exits(0)
        .says("come from an exact match")
        .says("as judge_error, such as odd (too odd)");
}

#[test]
fn the_examples_check_finds_its_fault_and_can_be_waived() {
    let project = Project::new();
    project
        .task("sound", VERIFIER)
        .task("trusting", &format!("[ ! -e result.txt ] || echo 42 > answer.txt\n{VERIFIER}"));
    let check =
        || ReleaseCheck::new(project.path("tasks")).sandbox(local()).out(project.path("out")).with(example::BareClaim);
    let report = check().only(&["claims"]).run().unwrap();
    let found: Vec<_> =
        report.findings().iter().map(|finding| (finding.task.as_str(), finding.kind.as_str())).collect();
    assert_eq!(found, [("trusting", "claim_passes")]);
    assert_eq!(Report::open_check(project.path("out")).unwrap().to_markdown(), report.to_markdown());
    project.vaudit("report out").exits(0).says("To mend: Test the work itself");
    project.vaudit("show out trusting claim").exits(0).says("echo done > result.txt");

    project.write("waivers.toml", "[[waiver]]\ntask = '*'\nkind = 'claim_passes'\nreason = 'known'");
    assert!(check().only(&["claims"]).waivers(project.path("waivers.toml")).run().unwrap().findings().is_empty());
    project.vaudit("check tasks --static --waivers waivers.toml").exits(2).says("`claim_passes` is no kind of finding");
}

struct Looks;

impl Check for Looks {
    fn part(&self) -> &'static str {
        "looks"
    }

    fn needs(&self) -> Needs {
        Needs::Sandbox
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> vaudit::Result<Vec<Candidate>> {
        let before = runner.read_file("answer.txt")?.ok_or(Error::new("there is no answer.txt"))?;
        let cause =
            format!("{before}{}", String::from_utf8(runner.reference_patch()?).unwrap().lines().last().unwrap());
        inspection.report(FindingKind::new("seen").finding(Severity::Warning, cause));
        Ok(Vec::new())
    }
}

#[test]
fn a_check_sees_the_repository_and_its_error_leaves_the_task_unfinished() {
    let project = Project::new();
    project.task("t", VERIFIER).task("u", VERIFIER).shell("cd tasks/u/environment/repo; mv answer.txt other.txt");
    let report = ReleaseCheck::new(project.path("tasks")).sandbox(local()).with(Looks).only(&["looks"]).run().unwrap();
    assert_eq!(Vec::from_iter(report.findings().iter().map(|finding| finding.cause.as_str())), ["0\n+42"]);
    assert!(!report.is_finished() && report.to_markdown().contains("there is no answer.txt"));
}
