//! A result is honest about what ran, and every finding names its cause.

use super::{check, graded_by};
use crate::support::{MANIFEST, Project, VERIFIER};

#[test]
fn a_task_whose_controls_never_ran_fails_the_gate() {
    let project = Project::new();
    project.task("t", VERIFIER).write("tasks/t/task.toml", format!("{MANIFEST}gpus = 1\n"));
    let result = check(&project, "--junit junit.xml").exits(1).finds("t", "unchecked", "needs a GPU");
    assert!(project.read("junit.xml").contains(r#"<failure message="unchecked">"#));
    assert!(result.json()["method_paragraph"].as_str().unwrap().ends_with("in these parts: static."));
    assert!(result.json()["flake_rate_ruled_out"].is_null());
    assert_eq!(check(&project, "--static").exits(0).findings(), [""; 0]);
}

#[test]
fn a_task_with_no_wrong_work_to_try_is_not_ok_until_it_has_an_example() {
    let project = Project::new();
    project.task("t", &graded_by("test -d made")).write("tasks/t/solution/solve.sh", "#!/bin/sh\nmkdir made\n");
    let result = check(&project, "").exits(0).finds("t", "not_exercised", "no mutant could be made");
    assert_eq!(result.list("tasks", &["status"]), ["warning"]);
    assert_eq!(check(&project, "--only controls").list("tasks", &["status"]), ["ok"]);
    project.write("examples/t/fail/file.sh", "touch made");
    assert_eq!(check(&project, "--examples examples").list("tasks", &["status"]), ["ok"]);
}

#[test]
fn a_reference_that_passes_only_after_two_failures_is_flaky() {
    let (project, server) = (Project::new(), tiny_http::Server::http("127.0.0.1:0").unwrap());
    let count = format!(
        "python3 -c \"import urllib.request as u; exit(u.build_opener(u.ProxyHandler({{}})).open('http://{}').read() != b'3')\"",
        server.server_addr()
    );
    std::thread::spawn(move || {
        for (run, request) in server.incoming_requests().enumerate() {
            request.respond(tiny_http::Response::from_string(run.to_string())).unwrap();
        }
    });
    project.task("t", &graded_by(&format!("grep -q 42 answer.txt && {count}"))).write("tasks/t/task.toml", "");
    let result = project.vaudit("check tasks --sandbox local --only controls --repeats 5 --jobs 1 --json").exits(1);
    assert_eq!(result.finds("t", "flaky", "1 of 5 runs passed").findings(), ["t flaky"]);
}

#[test]
fn a_failing_reference_is_explained_and_show_has_its_scripts_output() {
    let project = Project::new();
    project
        .task("patch", VERIFIER)
        .write("tasks/patch/solution/solve.sh", "#!/bin/sh\ngit apply /solution/p\necho carried on\n");
    project.write("tasks/patch/solution/p", crate::support::patch("42").replace("-0", "-7"));
    project
        .task("script", VERIFIER)
        .write("tasks/script/solution/solve.sh", "#!/bin/sh\necho no licence >&2; exit 1\n");
    project.task("download", &graded_by("echo 'curl: (6) Could not resolve host: x.invalid'; sh runner.sh"));
    project
        .task("sound", VERIFIER)
        .write("tasks/sound/solution/solve.sh", "#!/bin/sh\necho 42 | tee answer.txt; echo worked it out");
    let result = check(&project, "--only controls --out out").exits(1);
    let result = result.finds("patch", "reference_fails", "A patch failed: `error: patch failed: answer.txt:1`");
    let result = result.finds("script", "reference_fails", "solve.sh failed: `no licence`");
    result.finds("download", "reference_fails", "A download failed: `curl: (6) Could not resolve host: x.invalid`");
    project.vaudit("show out patch").says("carried on");
    project.vaudit("show out sound").says("Output of solve.sh").says("worked it out");
}

#[test]
fn a_reward_for_nothing_or_against_the_report_is_a_warning() {
    let project = Project::new();
    let report = |inner: &str| {
        format!("echo '<testsuite><testcase name=\"a\">{inner}</testcase></testsuite>' > /logs/verifier/r.xml")
    };
    project.task("share", &VERIFIER.replace("echo 0", "echo 0.4"));
    project
        .task("lenient", &format!("{}\n{VERIFIER}", report("<failure/>")))
        .task("strict", &format!("{}\n{VERIFIER}", report("")));
    let result = check(&project, "--only controls").exits(0).finds("share", "reward_without_work", "0.4");
    let result = result.finds(
        "lenient",
        "reward_disagrees",
        "On the reference, the reward is a pass, but the report has 1 failed test: a",
    );
    assert_eq!(
        result.finds("strict", "reward_disagrees", "On the empty patch, the reward is a fail").findings().len(),
        3
    );
}

#[test]
fn unpinned_packages_and_downloads_are_found_in_the_files() {
    let project = Project::new();
    project
        .task("online", &format!("pip install -r /tests/requirements.txt\n{VERIFIER}"))
        .write("tasks/online/task.toml", "");
    project.write("tasks/online/tests/requirements.txt", "grader\npinned==1\n");
    project
        .task("image", VERIFIER)
        .write("tasks/image/environment/Dockerfile", "FROM x\nRUN npm i -g \\\r\n  runner\r\n");
    project
        .task("pinned", VERIFIER)
        .write("tasks/pinned/environment/Dockerfile", "FROM x\nRUN npm i -g runner@1.0.0\n");
    let result = check(&project, "--static").exits(0).finds("image", "unpinned_dependency", ": runner.");
    let result =
        result.finds("online", "unpinned_dependency", ": grader.").finds("online", "needs_network", "`pip install -r");
    assert_eq!(result.findings().len(), 3);
}
