//! Whole audits in Docker, on the image that `.ci/image` makes.

use std::io::copy;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

use rustix::process::Signal;

use crate::faults::{UNDISTURBED, unruly_patches, with_trials};
use crate::support::{MANIFEST, Outcome, Project, RUN, VERIFIER, patch, signal, wait_until};

const AUDIT: &str = "--judge labels:labels.csv --json";

fn docker(arguments: &[&str]) -> String {
    Outcome::of(Command::new("docker").args(arguments)).stdout
}

#[test]
fn shared_and_separate_verifiers_run_in_their_own_images() {
    let project = Project::new();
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
fn a_broken_dockerfile_is_the_tasks_fault_and_an_outage_is_nobodys() {
    let project = Project::new();
    for (task, error) in [("broken", "no such table"), ("outage", "Could not resolve host")] {
        project.task(task, VERIFIER).trial(task, task, "42", "correct");
        let dockerfile = "FROM localhost/vaudit-test\nCOPY error /\nRUN cat /error >&2; false";
        project.write(&format!("tasks/{task}/environment/Dockerfile"), dockerfile);
        project.write(&format!("tasks/{task}/environment/error"), error);
    }
    let audit =
        project.vaudit(&format!("{RUN} {AUDIT}")).exits(3).says("cannot build tasks/outage/environment/Dockerfile");
    assert_eq!(audit.trials(), ["broken broken_task", "outage pending"]);
    assert_eq!(audit.findings(), ["broken build_fails"]);
    assert!(audit.json()["findings"][0].to_string().contains("no such table"));
}

#[test]
fn a_patch_applies_and_a_check_runs_in_an_image_without_git() {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "42", "correct").trial("t", "b", "7", "incorrect");
    let dockerfile = project.read("tasks/t/environment/Dockerfile") + "RUN rm /usr/bin/git";
    project
        .write("tasks/t/environment/Dockerfile", dockerfile)
        .write("trials/t/c.patch", patch("42").replace("-0", "-1"));
    let audit = project.vaudit(&format!("{RUN} {AUDIT} --sandbox docker")).exits(0);
    assert_eq!(audit.trials(), ["a true_positive", "b true_negative", "c patch_does_not_apply"]);
    let check = project.vaudit("check tasks --sandbox docker --json");
    assert_eq!(check.json()["finished"], true, "{}", check.text());
}

#[test]
fn a_compose_file_gets_nothing_of_the_hosts_and_cannot_change_its_task() {
    let project = Project::new();
    let compose = "services: {main: {environment: ['A=${CARGO_PKG_NAME}', CARGO_PKG_NAME, 'B=${GIVEN}'], volumes: ['./repo:/app']}}";
    project.task("t", &format!("[ \"$A$CARGO_PKG_NAME$B\" = 'a $\"\\b' ] || exit\n{VERIFIER}"));
    project.write("tasks/t/environment/docker-compose.yaml", compose);
    let tried = || {
        Outcome::of(project.command("try tasks/t --reference --sandbox docker --env GIVEN").env("GIVEN", "a $\"\\b"))
    };
    tried().exits(0);
    assert_eq!(project.read("tasks/t/environment/repo/answer.txt"), "0\n");
    project.write("tasks/t/environment/docker-compose.yaml", compose.replace("./repo", "../.."));
    assert!(tried().refusal().contains("which is outside the task, in the service main"));
}

#[test]
fn services_that_need_a_network_cost_a_trial_its_witness_and_not_its_verdict() {
    let project = Project::new();
    let manifest = "[environment.healthcheck]\ncommand = 'test -e /sys/class/net/eth0'\nretries = 1";
    project.task("t", VERIFIER).write("tasks/t/task.toml", manifest).trial("t", "a", "142", "");
    let witness = r#""witness": "grep -qx 42 answer.txt", "witness_requirement": "Make answer.txt hold exactly 42.""#;
    project.write("verdict", format!(r#"{{"verdict": "incorrect", "reason": "r", {witness}}}"#));
    let audit = project.vaudit(&format!("{RUN} --sandbox docker --judge 'command:cat verdict' --json")).exits(0);
    assert_eq!(audit.says("do not start without a network").trials(), ["a false_positive"]);
}

#[test]
fn a_full_disk_in_a_container_is_no_result() {
    let project = Project::new();
    let compose = "services: {main: {volumes: [{type: tmpfs, target: /logs/verifier, tmpfs: {size: 1000000}}]}}";
    project.task("t", "echo 0 >/logs/verifier/reward.txt; cat /dev/zero >/logs/verifier/filler");
    project.write("tasks/t/environment/docker-compose.yaml", compose);
    project.vaudit("try tasks/t --sandbox docker").exits(3).says("no space left on the sandbox's disk");
}

#[test]
fn nothing_outlives_an_interrupted_or_killed_audit() {
    let compose = "services: {side: {image: localhost/vaudit-test, command: tail -f /dev/null, volumes: ['data:/v']}}\nvolumes: {data: {}}";
    let deaf = "FROM localhost/vaudit-test\nENTRYPOINT tail -f /dev/null";
    for (file, content) in [("unused", ""), ("Dockerfile", deaf), ("docker-compose.yaml", compose)] {
        let project = Project::new();
        project
            .task("t", "sleep 600")
            .trial("t", "a", "42", "correct")
            .write(&format!("tasks/t/environment/{file}"), content);
        for (ending, code) in [(Signal::INT, 130), (Signal::KILL, -1)] {
            let child = project.command(&format!("{RUN} {AUDIT} --sandbox docker")).spawn().unwrap();
            let filter = format!("--filter=name=vaudit-{}-", child.id());
            let containers = || docker(&["ps", "--all", "--quiet", &filter]);
            wait_until(|| containers().lines().any(|id| docker(&["top", id]).contains("sleep 600")));
            signal(&child, ending);
            Outcome::from(child.wait_with_output().unwrap()).exits(code);
            let others = || ["network", "volume"].map(|kind| docker(&[kind, "ls", "--quiet", &filter])).concat();
            wait_until(|| containers().is_empty() && others().is_empty());
        }
    }
}

#[test]
fn unruly_patches_fail_in_docker() {
    unruly_patches(&Project::new(), "docker");
}

#[test]
fn a_daemon_that_goes_away_fails_no_patch() {
    let project = with_trials(&format!("grep -qx '42\\.' answer.txt && sleep 8\n{VERIFIER}"));
    // The audit reaches Docker through a socket that the test can cut.
    let daemon = docker(&["context", "inspect", "--format={{.Endpoints.docker.Host}}"]).trim().replace("unix://", "");
    let listener = UnixListener::bind(project.path("socket")).unwrap();
    let open = Arc::new(Mutex::new(Some(Vec::new())));
    let connections = Arc::clone(&open);
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let mut connections = connections.lock().unwrap();
            let Some(connections) = connections.as_mut() else { continue };
            let ends = [Arc::new(client), Arc::new(UnixStream::connect(&daemon).unwrap())];
            for [from, to] in [[0, 1], [1, 0]].map(|pair| pair.map(|end| Arc::clone(&ends[end]))) {
                std::thread::spawn(move || (copy(&mut &*from, &mut &*to), to.shutdown(Shutdown::Write)));
            }
            connections.extend(ends);
        }
    });
    let audit = || {
        let mut command = project.command(&format!("{RUN} --sandbox docker --json --judge labels:labels.csv --jobs 1"));
        command.env("DOCKER_HOST", format!("unix://{}", project.path("socket").display())).spawn().unwrap()
    };

    let child = audit();
    let filter = format!("--filter=name=vaudit-{}-", child.id());
    let containers = || docker(&["ps", "--all", "--quiet", &filter]);
    wait_until(|| containers().lines().any(|id| docker(&["top", id]).contains("sleep 8")));
    open.lock().unwrap().take().into_iter().flatten().for_each(|end| _ = end.shutdown(Shutdown::Both));
    let stopped = Outcome::from(child.wait_with_output().unwrap()).exits(3);
    assert_eq!(stopped.list("trials", &["trial", "verifier", "excluded"])[2], "c null pending");
    Outcome::from(audit().wait_with_output().unwrap()).exits(3).says("docker does not answer");

    *open.lock().unwrap() = Some(Vec::new());
    let orphan = format!("vaudit-{}-0", u32::MAX);
    docker(&["create", "--label=vaudit", "--name", &orphan, "localhost/vaudit-test", "true"]);
    assert_eq!(Outcome::from(audit().wait_with_output().unwrap()).exits(0).trials(), UNDISTURBED);
    assert_eq!([containers(), docker(&["ps", "--all", "--quiet", &format!("--filter=name={orphan}")])], ["", ""]);
}
