//! Whole audits in Docker, on the image that `.ci/test` makes.

use std::process::Command;

use rustix::process::Signal;

use crate::support::{MANIFEST, Outcome, Project, RUN, VERIFIER, lacks, signal, wait_until};

const AUDIT: &str = "--judge labels:labels.csv --json";

pub fn docker(arguments: &[&str]) -> String {
    Command::new("docker")
        .args(arguments)
        .output()
        .map(|output| String::from_utf8_lossy(&output.stdout).into())
        .unwrap_or_default()
}

pub fn with_docker() -> Option<Project> {
    let has_image = !docker(&["images", "--quiet", "localhost/vaudit-test"]).is_empty();
    (!lacks("Docker and the image that .ci/test makes", has_image)).then(Project::new)
}

#[test]
fn shared_and_separate_verifiers_run_in_their_own_images() {
    let Some(project) = with_docker() else { return };
    crate::verifying::separate_verifiers(&project);
    project.write(
        "tasks/by-patch/tests/Dockerfile",
        "FROM localhost/vaudit-test\nWORKDIR /app\nRUN echo 0 > answer.txt\nCOPY . /tests",
    );
    project.task("shared", &format!("[ $(whoami) = nobody ] || exit\n{VERIFIER}"));
    project
        .write("tasks/shared/task.toml", format!("{MANIFEST}cpus = 0.5\nmemory_mb = 256\n[verifier]\nuser = 'nobody'"));
    project.trial("shared", "a", "42", "correct").trial("shared", "b", "7", "incorrect");
    let audit = project.vaudit(&format!("{RUN} {AUDIT}")).exits(0).says("runs in the docker sandbox");
    assert_eq!(audit.trials(), ["a true_positive", "b true_negative"].repeat(3));
}

#[test]
fn an_image_that_does_not_build_is_not_the_verifiers_fault() {
    let Some(project) = with_docker() else { return };
    project.task("t", VERIFIER).write("tasks/t/environment/Dockerfile", "FROM localhost/vaudit-test\nCOPY absent /");
    project.trial("t", "a", "42", "correct");
    let audit = project
        .vaudit(&format!("{RUN} {AUDIT} --sandbox docker"))
        .exits(3)
        .says("cannot build tasks/t/environment/Dockerfile");
    assert_eq!((audit.trials(), audit.findings()), (vec!["a pending".into()], vec![]));
}

#[test]
fn no_container_outlives_an_interrupted_or_killed_audit() {
    let Some(project) = with_docker() else { return };
    project.task("t", "sleep 600").trial("t", "a", "42", "correct");
    for (ending, code) in [(Signal::INT, 130), (Signal::KILL, -1)] {
        let child = project.command(&format!("{RUN} {AUDIT} --sandbox docker")).spawn().unwrap();
        let filter = format!("--filter=name=vaudit-{}-", child.id());
        let containers = || docker(&["ps", "--all", "--quiet", &filter]);
        wait_until(|| docker(&["top", containers().trim()]).contains("sleep 600"));
        signal(&child, ending);
        Outcome::from(child.wait_with_output().unwrap()).exits(code);
        wait_until(|| containers().is_empty());
    }
}
