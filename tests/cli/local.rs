//! What the local sandbox takes from the host.

use crate::support::{MANIFEST, Outcome, Project, RUN, VERIFIER};

const AUDIT: &str = "--sandbox local --judge labels:labels.csv --json";

#[test]
fn a_variable_reaches_a_task_only_by_name_and_its_value_is_not_stored() {
    let project = Project::new();
    project
        .task("t", &format!("env; [ ${{#TOKEN}} = 14 ] && [ -z \"$HOST_TOKEN\" ] || exit\n{VERIFIER}"))
        .trial("t", "a", "42", "correct");
    project.write("tasks/t/task.toml", format!("{MANIFEST}[verifier.env]\nTOKEN = '${{HOST_TOKEN}}'"));
    let audit =
        |more| Outcome::of(project.command(&format!("{RUN} {AUDIT} {more}")).env("HOST_TOKEN", "sk-very-secret"));
    assert_eq!(audit("").exits(3).says("pass --env HOST_TOKEN").trials(), ["a pending"]);
    assert_eq!(audit("--env HOST_TOKEN").exits(0).trials(), ["a true_positive"]);
    project.vaudit("show out t a").says("TOKEN=[hidden]");
    assert!(!project.read("out/audit.sqlite").contains("sk-very-secret"));
}

#[test]
fn tools_under_home_and_in_a_virtual_environment_work_and_the_rest_of_home_is_hidden() {
    let project = Project::new();
    project
        .write("home/.local/bin/mytool", "#!/bin/sh\n")
        .write("home/.local/share/key", "")
        .write("home/.ssh/key", "");
    project.shell("chmod +x home/.local/bin/mytool; python3 -m venv --without-pip env; cd env/lib/python*/site-packages; touch mine.py");
    let verifier = "mytool && python3 -c 'import mine' && [ ! -e ~/.ssh ] && [ ! -e ~/.local/share ] && ! touch ~/.local/bin/x || exit";
    project.task("t", &format!("{verifier}\n{VERIFIER}")).trial("t", "a", "42", "correct");
    let path = format!("{}:{}", project.path("home/.local/bin").display(), std::env::var("PATH").unwrap());
    let mut command = project.command(&format!("{RUN} {AUDIT}"));
    command.env("HOME", project.path("home")).env("PATH", path);
    assert_eq!(Outcome::of(&mut command).trials(), ["a broken_task"]);
    // The other toolchain gives the reference another chance.
    assert_eq!(Outcome::of(command.env("VIRTUAL_ENV", project.path("env"))).trials(), ["a true_positive"]);
}

#[test]
fn the_time_zone_is_utc_as_in_an_image() {
    let project = Project::new();
    project.task("t", &format!("readlink /etc/localtime | grep -q UTC || exit\n{VERIFIER}"));
    project.vaudit("try tasks/t --reference --sandbox local").exits(0);
}

#[test]
fn a_workspace_is_given_or_cloned_and_must_be_at_the_base_commit() {
    let project = Project::new();
    project.task("t", VERIFIER).trial("t", "a", "42", "correct");
    let base = project.shell(
        "mkdir ws; mv tasks/t/environment/repo ws/t; cd ws/t; git init -q; git add .; git commit -qm base; git rev-parse HEAD
         echo later > answer.txt; git commit -qam later",
    );
    project.audit("").exits(3).says("pass --workspaces DIR");
    let metadata =
        format!("[metadata]\nrepository_url = '{}'\nbase_commit_hash = '{base}'\n", project.path("ws/t").display());
    project.write("tasks/t/task.toml", metadata + MANIFEST);
    project.audit("--workspaces ws").exits(3).says("not at the task's base commit");
    project.audit("").exits(3).says("leads out of the inputs");
    project.shell("mv ws/t tasks/t/upstream; sed -i 's|/ws/t|/tasks/t/upstream|' tasks/t/task.toml");
    assert_eq!(project.audit("").exits(0).trials(), ["a true_positive"]);
}
