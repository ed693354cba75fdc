//! The GitHub Action's scripts, run as `action.yml` wires them. Its two cache steps need GitHub, and are left out.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{Outcome, Project, VERIFIER};

const BINARY: &str = env!("CARGO_BIN_EXE_vaudit");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const ARGS: &str = "--sandbox local --only controls --repeats 1";
const PASSES_ANYTHING: &str = "echo 1 > /logs/verifier/reward.txt";

/// What a use of the action left behind.
struct Job {
    /// The last step that ran, which is the first that failed if any did.
    step: Outcome,
    summary: String,
    /// The value of each expression, such as `steps.check.outputs.sarif`.
    values: HashMap<String, String>,
    action: Value,
}

impl Job {
    /// Runs the action in the folder `workspace`. The options default to a quick check by the binary under test.
    fn run(project: &Project, event: &str, inputs: &[(&str, &str)]) -> Self {
        let action: Value = serde_yaml_ng::from_str(include_str!("../../action.yml")).unwrap();
        let mut values = HashMap::from([("github.action_repository".to_owned(), "owner/vaudit".to_owned())]);
        for (name, input) in action["inputs"].as_object().unwrap() {
            values.insert(format!("inputs.{name}"), input["default"].as_str().unwrap().to_owned());
        }
        for (name, value) in [("binary", BINARY), ("args", ARGS), ("token", "a-token")].iter().chain(inputs) {
            assert!(values.insert(format!("inputs.{name}"), (*value).to_owned()).is_some(), "no input {name}");
        }
        project.write("runner/path", "").write("runner/summary", "");
        fs::create_dir_all(project.path("workspace")).unwrap();

        let mut last = None;
        for step in action["runs"]["steps"].as_array().unwrap() {
            let Some(script) = step["run"].as_str() else { continue };
            project.write("runner/output", "");
            let mut command = shell_of_runner(project, event);
            for (name, expression) in step["env"].as_object().unwrap() {
                command.env(name, evaluate(&values, expression));
            }
            let outcome = Outcome::of(command.args(["-c", script]));
            for (name, value) in project.read("runner/output").lines().filter_map(|line| line.split_once('=')) {
                values.insert(format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()), value.to_owned());
            }
            if last.insert(outcome).code != 0 {
                break;
            }
        }
        Self { step: last.unwrap(), summary: project.read("runner/summary"), values, action }
    }

    #[track_caller]
    fn exits(self, code: i32) -> Self {
        Self { step: self.step.exits(code), ..self }
    }

    fn output(&self, name: &str) -> String {
        evaluate(&self.values, &self.action["outputs"][name]["value"])
    }
}

fn evaluate(values: &HashMap<String, String>, expression: &Value) -> String {
    let name = expression.as_str().unwrap().trim_matches(['$', '{', '}', ' ']);
    values.get(name).cloned().unwrap_or_default()
}

fn shell_of_runner(project: &Project, event: &str) -> Command {
    let mut command = Command::new("bash");
    let path = project.read("runner/path").replace('\n', ":") + &std::env::var("PATH").unwrap();
    command.current_dir(project.path("workspace")).env("PATH", path);
    command.env("GITHUB_SERVER_URL", format!("file://{}", project.path("github").display()));
    command.envs([
        ("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR")),
        ("GITHUB_BASE_REF", "main"),
        ("GITHUB_EVENT_NAME", event),
        ("GITHUB_JOB", "check"),
        ("GITHUB_RUN_ATTEMPT", "1"),
        ("GITHUB_RUN_ID", "7"),
        ("RUNNER_ARCH", "X64"),
        ("RUNNER_OS", "Linux"),
    ]);
    for (name, file) in [
        ("GITHUB_OUTPUT", "runner/output"),
        ("GITHUB_PATH", "runner/path"),
        ("GITHUB_STEP_SUMMARY", "runner/summary"),
        ("RUNNER_TEMP", "runner"),
        ("XDG_CACHE_HOME", "cache"),
    ] {
        command.env(name, project.path(file));
    }
    command
}

/// The workspace is a shallow checkout of a pull request that adds one file to `changed`. The task `faulty` is
/// blocked, and the base branch changes it both before and after GitHub makes the merge commit.
fn pull_request(changed: &str) -> Project {
    let project = Project::new();
    project.task("sound", VERIFIER).task("faulty", PASSES_ANYTHING).shell(&format!(
        r#"change() {{ echo more >> "$1/$(git branch --show-current).md"; git add tasks "$1"; git commit -qm change; }}
        git init -q -b main; change tasks/sound
        git switch -qc topic; change {changed}
        git switch -q main; change tasks/faulty
        git switch -qc merge; git merge -q --no-edit topic
        git switch -q main; for _ in 1 2 3; do change tasks/faulty; done
        git clone -q --depth 1 --branch merge "file://$PWD" workspace"#
    ));
    project
}

/// Writes a script that stands in for vaudit, and gives its path.
fn stand_in(project: &Project, script: &str) -> String {
    project.write("vaudit", format!("#!/bin/bash\n[ \"$1\" != --version ] || exec echo stand-in\n{script}\n"));
    project.path("vaudit").display().to_string()
}

#[test]
fn a_pull_request_checks_only_its_own_tasks() {
    let project = pull_request("tasks/sound");
    let job = Job::run(&project, "pull_request", &[]).exits(0);
    assert_eq!(job.values["steps.base.outputs.commit"], project.shell("git rev-parse merge^"));
    assert!(!project.read("workspace/.git/config").contains("extraheader"));

    Job::run(&project, "pull_request", &[("changed-only", "false")]).exits(1);
    Job::run(&pull_request("tasks/faulty"), "pull_request", &[]).exits(1);
}

#[test]
fn a_pull_request_that_changes_no_task_passes_with_a_report() {
    let job = Job::run(&pull_request("."), "pull_request", &[]).exits(0);
    assert_ne!(job.output("report"), "");
    assert_ne!(job.output("sarif"), "");
}

#[test]
fn a_push_checks_every_task_and_a_failure_still_gives_the_outputs() {
    let project = pull_request("tasks/sound");
    let job = Job::run(&project, "push", &[("out", "my results")]).exits(1);
    assert_eq!([job.output("exit-code"), job.output("report")], ["1", "my results/report.md"]);
    assert_eq!(job.summary, project.read("workspace/my results/report.md"));
    assert!(fs::read_to_string(job.output("sarif")).unwrap().contains("empty_passes"));
}

#[test]
fn an_earlier_runs_report_is_never_the_summary() {
    let project = pull_request("tasks/sound");
    for public in ["false", "true"] {
        Job::run(&project, "push", &[]).exits(1);
        let job = Job::run(&project, "push", &[("tasks", "missing"), ("public", public)]).exits(2);
        assert_eq!(job.summary, "vaudit wrote no report, and exited with 2.\n");
        assert_eq!([job.output("report"), job.output("sarif")], ["", ""]);
    }
}

#[test]
fn a_public_job_shows_only_the_public_report() {
    let project = pull_request("tasks/sound");
    assert!(Job::run(&project, "push", &[]).step.text().contains("faulty"));

    let job = Job::run(&project, "push", &[("public", "true")]).exits(1);
    assert!(!job.step.text().contains("faulty"), "{}", job.step.text());
    let mut report = project.command("report --public vaudit-check");
    assert_eq!(job.summary, Outcome::of(report.current_dir(project.path("workspace"))).exits(0).stdout);

    Job::run(&project, "push", &[("public", "yes")]).exits(2).step.says("must be true or false");
}

#[test]
fn shards_have_their_own_caches_and_can_be_joined() {
    let project = pull_request("tasks/sound");
    let [first, second] = [("1/2", "shards/1"), ("2/2", "shards/2")]
        .map(|(shard, out)| Job::run(&project, "push", &[("shard", shard), ("out", out)]));
    assert_eq!(first.step.code + second.step.code, 1);
    assert_ne!(first.values["steps.cache.outputs.prefix"], second.values["steps.cache.outputs.prefix"]);

    let joined = Job::run(&project, "push", &[("join", "shards/*"), ("args", "")]);
    assert!(joined.summary.contains("faulty"), "{}", joined.step.text());
    assert!(fs::read_to_string(joined.output("sarif")).unwrap().contains("empty_passes"));
    assert!(!joined.values.contains_key("steps.cache.outputs.key"));
}

#[test]
fn vaudit_prints_while_workflow_commands_are_stopped_and_gets_no_token() {
    let project = Project::new();
    let binary = stand_in(&project, "env | grep a-token; printf '::error::from a task' >&2; exit 3");
    let job = Job::run(&project, "push", &[("binary", binary.as_str())]).exits(3);
    let lines: Vec<_> = job.step.stdout.lines().collect();
    let token = lines[0].strip_prefix("::stop-commands::").unwrap();
    assert_eq!(lines[1..3], ["::error::from a task", format!("::{token}::").as_str()]);
}

#[test]
fn inputs_are_split_into_arguments_and_never_run() {
    let project = Project::new();
    let binary = stand_in(&project, "printf '<%s>' \"$@\"");
    let args = "--task 'a *'\n--judge-note \"$(echo ran)\"";
    let inputs = [("binary", binary.as_str()), ("args", args), ("tasks", "my tasks\n\n-more\n")];
    Job::run(&project, "push", &inputs).step.says("<--task><a *><--judge-note><$(echo ran)><--><my tasks><-more>");
    Job::run(&project, "push", &[inputs[0], ("args", "'open")]).exits(2).step.says("not closed");
}

#[test]
fn a_long_report_is_cut_at_a_line_to_fit_the_summary() {
    let project = Project::new();
    let binary = stand_in(&project, "mkdir vaudit-check; yes 'a finding é' | head -n 99999 > vaudit-check/report.md");
    let summary = Job::run(&project, "push", &[("binary", binary.as_str())]).exits(0).summary;
    assert!((1_000_000..=1 << 20).contains(&summary.len()));
    assert!(summary.starts_with("> This report is cut short") && summary.ends_with("\na finding é\n"));
}

#[test]
fn a_wheel_or_an_archive_is_unpacked() {
    let project = Project::new();
    stand_in(&project, "echo unpacked");
    project.shell(
        "tar -czf v.tar.gz vaudit; mkdir -p v.data/scripts; cp vaudit v.data/scripts; python3 -m zipfile -c v.whl v.data",
    );
    for file in ["../v.whl", "../v.tar.gz"] {
        Job::run(&project, "push", &[("binary", file)]).exits(0).step.says("unpacked");
    }
    Job::run(&project, "push", &[("binary", "missing.whl")]).exits(2).step.says("is not a file");
}

#[test]
fn the_release_is_installed_only_if_its_checksum_matches() {
    let project = Project::new();
    let install = || Job::run(&project, "push", &[("binary", "")]).step;
    install().exits(2).says("Cannot download");

    stand_in(&project, "echo released");
    let release = format!("github/owner/vaudit/releases/download/v{VERSION}");
    let archive = format!("vaudit-{VERSION}-x86_64-unknown-linux-gnu.tar.gz");
    project.shell(&format!(
        "mkdir -p {release}; tar -czf {release}/{archive} vaudit; cd {release}; sha256sum {archive} > SHA256SUMS"
    ));
    install().exits(0).says("released");

    project.write(&format!("{release}/{archive}"), "damaged");
    install().exits(2).says("does not match");
    assert_eq!(project.read("runner/path"), "");
}
