//! Fetching and removing images, with a script that stands in for Docker.

use crate::support::{Outcome, Project, RUN, VERIFIER};

/// Each image is a file. No container starts, and the attempt first waits a while for the image `second`.
const DOCKER: &str = r#"#!/bin/bash
cd "${0%/*}/../images"
name=${*: -1}
case $1 in
info) echo 2 1000000000 x86_64 ;;
image) [ -e "$name" ] && echo "$name" ;;
pull) touch "$name" ;;
build) touch pulled; exit 1 ;;
rmi) [ ! -e "../uses-$name" ] && rm "$name" || { echo a container uses it >&2; exit 1; } ;;
run) for _ in {1..200}; do [ -e second ] || sleep 0.1; done; echo * >>../present; exit 1 ;;
esac"#;

/// Gives a way to run vaudit with that script, and with one image that is the user's own.
fn with_docker(project: &Project) -> impl Fn(&str) -> Outcome {
    project.write("docker", DOCKER).write("images/users", "");
    project.shell("mkdir bin; install docker bin; ln -s /bin/false bin/podman");
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    move |arguments| Outcome::of(project.command(arguments).env("PATH", &path))
}

#[test]
fn clean_keeps_a_base_image_that_a_failed_build_did_not_pull() {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "42", "correct");
    project.write("tasks/t/environment/Dockerfile", "FROM users\nFROM pulled\nFROM later\n");
    let vaudit = with_docker(&project);
    vaudit(&format!("{RUN} --sandbox docker --judge labels:labels.csv"));
    project.write("images/later", "");
    assert_eq!(vaudit("clean").exits(0).stdout, "docker removed pulled\n");
}

#[test]
fn the_next_image_is_pulled_while_a_task_runs_and_clean_removes_only_what_was_pulled() {
    let project = Project::new();
    for task in ["first", "second", "users"] {
        project.task(task, VERIFIER).trial(task, task, "42", "correct");
        project.write(&format!("tasks/{task}/task.toml"), format!("[environment]\ndocker_image = '{task}'\n"));
    }
    let vaudit = with_docker(&project);

    vaudit(&format!("{RUN} --sandbox docker --jobs 1 --judge labels:labels.csv")).exits(3);
    assert_eq!(project.read("present").lines().next(), Some("first second users"));

    vaudit("clean --dry-run").exits(0).says("docker would remove first").says("docker would remove second");
    project.write("uses-first", "");
    vaudit("clean").exits(3).says("docker removed second").says("docker kept first: a container uses it");
    project.shell("rm uses-first");
    assert_eq!(vaudit("clean").exits(0).stdout, "docker removed first\n");
    vaudit("clean").exits(0).says("No image");
    assert_eq!(project.shell("ls images"), "users");
}
