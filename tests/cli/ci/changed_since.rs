//! `--changed-since` checks every task whose result may have changed, and no other.

use super::{judge, project, waiver};
use crate::support::{Outcome, Project, VERIFIER};

fn checked(project: &Project, arguments: &str) -> String {
    let result = project.vaudit(&format!("check {arguments} --changed-since main --json"));
    result.list("tasks", &["task"]).join(" ")
}

#[test]
fn every_sort_of_change_selects_its_task() {
    let project = project("committed deleted from ignored into on-main same same-2 staged unstaged untracked");
    project.write(".gitignore", "*.log\n").write("tasks/deleted/tests/x", "x").write("tasks/from/tests/y", "y");
    project.start_branch().shell(
        "git checkout -q main; echo >>tasks/on-main/task.toml; git commit -qam later; git checkout -q work
        echo >>tasks/committed/task.toml; git mv tasks/from/tests/y tasks/into/tests; git commit -qam work
        echo >>tasks/staged/task.toml; git add -u; git restore --source HEAD tasks/staged
        echo >>tasks/unstaged/task.toml; rm tasks/deleted/tests/x; touch tasks/ignored/x.log tasks/same/task.toml
        touch tasks/untracked/$'\"odd\\n\\xff'; echo >>tasks/same-2/task.toml",
    );
    let changed = "committed deleted from into same-2 staged unstaged untracked";
    assert_eq!(checked(&project, "tasks --static"), changed);
    let result = project.vaudit("check tasks --static --changed-since main").exits(0);
    result.says("PASSED: of 8 tasks").says("Only tasks that changed since main were checked.");
    project.vaudit("check tasks --static --changed-since main --dry-run").exits(0).says("Usable tasks: 8");

    for (folder, tasks) in [(project.path("tasks/same/tests"), "../..".into()), ("/".into(), project.path("tasks"))] {
        let mut command = project.command("check --static --json --changed-since main");
        assert_eq!(Outcome::of(command.arg(tasks).current_dir(folder)).list("tasks", &["task"]).join(" "), changed);
    }
}

#[test]
fn links_are_followed_and_a_task_that_git_cannot_see_is_checked() {
    let (project, outside) = (project("chained generated plain repointed"), project("far"));
    project.write(".gitignore", "generated\n").write("tasks/shared/v1", "1").write("tasks/shared/v2", "2");
    project.shell(
        "ln -s v1 tasks/shared/latest; ln -s ../../shared/latest tasks/chained/tests/data; ln -s tasks picked
        ln -s loop tasks/plain/tests/loop; mkdir pool; mv tasks/repointed pool/one; cp -r pool/one pool/two
        ln -s ../pool/one tasks/repointed",
    );
    project.shell(&format!("ln -s {} tasks/far", outside.path("tasks/far").display()));
    project.start_branch();
    assert_eq!(checked(&project, "picked --static"), "far generated");
    project.write("tasks/shared/v2", "unused").write("pool/two/tests/x", "unused");
    assert_eq!(checked(&project, "picked --static"), "far generated");
    project.write("tasks/shared/v1", "used").shell("ln -sfn ../pool/two tasks/repointed; rm pool/two/tests/x");
    assert_eq!(checked(&project, "picked --static"), "chained far generated repointed");
}

#[test]
fn tasks_in_a_submodule_change_when_it_is_moved_on() {
    let (project, inner) = (Project::new(), project("a"));
    let url = inner.start_branch().path("");
    project
        .shell(&format!("git init -qb main; git -c protocol.file.allow=always submodule -q add {} sub", url.display()));
    project.shell("git commit -qm base; git checkout -qb work");
    assert_eq!(checked(&project, "sub/tasks --static"), "");
    project
        .shell("cd sub; echo >>tasks/a/task.toml; git commit -qam more; git branch -f main; cd ..; git commit -qam on");
    assert_eq!(checked(&project, "sub/tasks --static"), "a");
}

#[test]
fn a_task_changes_with_its_other_inputs_and_all_change_with_the_waivers() {
    let project = project("example list same workspace");
    project.write("examples/same/fail/a.sh", "true").write("examples/example/fail/a.sh", "true");
    project.write("lists/same.toml", "[[requirement]]\ntext = 'It holds 42.'\nquote = '42'\n");
    project.write("waivers.toml", waiver("same", "flaky") + &waiver("gone", "flaky"));
    let options = format!("{} --requirements lists --workspaces clones --waivers waivers.toml", judge(&project));
    project.start_branch().write("clones/workspace/answer.txt", "0\n");
    project.shell("cp lists/same.toml lists/list.toml; rm -r examples/example");

    let options = format!("tasks --only static --examples examples --sandbox local --repeats 1 {options}");
    let result = project.vaudit(&format!("check {options} --changed-since main --json --out out"));
    assert_eq!(result.list("tasks", &["task"]), ["example", "list", "workspace"]);
    assert!(!result.stderr.contains("warning"), "{}", result.stderr);
    assert_eq!(result.list("unused_waivers", &["task"]), ["gone"]);
    assert_eq!(project.vaudit("report out --json").list("unused_waivers", &["task"]), ["gone"]);
    project.write("waivers.toml", "");
    assert_eq!(checked(&project, "tasks --static --waivers waivers.toml"), "example list same workspace");
}

#[test]
fn rows_change_with_their_file_and_their_scripts() {
    let project = Project::new();
    project.shell(&format!("cp -r {}/fixtures/swebench/pro .", env!("CARGO_MANIFEST_DIR")));
    let is_checked = || !checked(&project, "pro/rows.jsonl --static").is_empty();
    project.start_branch();
    assert!(!is_checked());
    for change in ["echo >>pro/rows.jsonl", "echo | tee -a pro/run_scripts/*/parser.py"] {
        project.shell(&format!("git checkout -q .; {change}"));
        assert!(is_checked(), "{change}");
    }
}

#[test]
fn with_no_change_nothing_passes_and_every_output_is_written() {
    let project = project("a");
    project.start_branch();
    let check = |more: &str| project.vaudit(&format!("check tasks --changed-since main {more}")).exits(0);
    let verdict = "NOTHING WAS CHECKED: no task has changed since main.";
    assert!(!check("--out out --junit j.xml --sarif s.sarif").says(verdict).stdout.contains("PASSED"));
    assert!(project.read("out/report.md").contains(verdict));
    roxmltree::Document::parse(&project.read("j.xml")).unwrap();
    assert_eq!(project.sarif("s.sarif")["results"], serde_json::json!([]));
    assert_eq!(check("--json").json()["method"]["changed_since"], "main");
    check("--dry-run").says("no task has changed since main");
    project.vaudit("report out -o report.html").exits(0);
}

#[test]
fn a_comparison_that_cannot_be_made_is_refused() {
    let project = project("a");
    let refusal = |tasks: &str, reference: &str| {
        project.vaudit(&format!("check {tasks} --static --changed-since={reference}")).refusal()
    };
    assert!(refusal("tasks", "main").contains("git finds no repository at tasks"));
    project.start_branch().task("b", VERIFIER);
    for reference in ["nowhere", "", "^main", "--output=made", "main..work"] {
        assert!(refusal("tasks", reference).contains("has no branch, tag or commit"), "{reference}");
    }
    project.shell("git add -A; git commit -qm b; git clone -q --depth 1 --no-single-branch \"file://$PWD\" shallow");
    assert!(refusal("shallow/tasks", "origin/main").contains("lacks the merge base"));
    assert!(refusal("shallow/tasks", "HEAD~1").contains("fetch-depth: 0"));
    project.shell("git checkout -q --orphan apart; git commit -qm apart");
    assert!(refusal("tasks", "main").contains("no commit in common"));
}
