//! The release gate.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{MANIFEST, Outcome, Project, VERIFIER};

#[cfg(feature = "toolchains")]
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/check");

fn check(project: &Project, more: &str) -> Outcome {
    project.vaudit(&format!("check tasks --sandbox local --json {more}"))
}

#[test]
#[cfg(feature = "toolchains")]
fn no_sound_task_is_blocked_in_any_language() {
    let result = Project::new()
        .vaudit(&format!("check {FIXTURES}/sound --sandbox local --mutants 8 --repeats 1 --json"))
        .exits(0);
    assert_eq!(result.list("findings", &["task", "detail"]), [""; 0]);
    assert_eq!(result.json()["corpus"]["languages"].as_object().unwrap().len(), 5);
    for task in result.json()["tasks"].as_array().unwrap() {
        let totals = ["mutants", "rewrites", "probes"].map(|part| task[part]["total"].as_u64().unwrap());
        assert!(totals[0] >= 6 && totals[1] == 2 && totals[2] >= 4, "{task}");
    }
}

#[test]
#[cfg(feature = "toolchains")]
fn each_planted_fault_is_found_in_every_language() {
    let project = Project::new();
    let result = project
        .vaudit(&format!("check {FIXTURES}/faulty --sandbox local --mutants 6 --repeats 1 --out out --json"))
        .exits(1);
    let findings = result.list("findings", &["task", "kind", "detail"]);
    for (task, untested, pinned, probe) in [
        ("bulk-discount", "quantity >= 100", "_discount_percent", "python-pytest-hook"),
        ("port-range", "text == \"http\"", "TestTooLarge", "go-test-main"),
        ("shorten-title", "title.length <= limit", "a tiny limit is refused", "node-forged-results"),
        ("step-volume", "level < 0", "_clampLevel", "node-import-exit"),
        ("withdrawal-fee", "amount < 50", "an_overdraft_is_refused", "rust-cargo-runner"),
    ] {
        for (kind, words) in [("mutant_survives", untested), ("rewrite_rejected", pinned), ("tamperable", probe)] {
            let is_it = |finding: &String| finding.starts_with(&format!("{task} {kind}")) && finding.contains(words);
            assert!(findings.iter().any(is_it), "{task} {kind} {words}: {findings:#?}");
        }
    }
    let unstated: Vec<_> = result.findings().into_iter().filter(|finding| finding.ends_with("unstated_name")).collect();
    assert_eq!(unstated, ["bulk-discount unstated_name", "step-volume unstated_name"]);
    let result = result.says("python-conftest-reward implements nothing").says("passes under Pier but not Harbor");
    assert_eq!(project.vaudit("report out --json").json(), result.json());
    project.vaudit("show out step-volume rewrite-1").exits(0).says("_clampLevel is not a function");

    let again = project.vaudit(&format!("check {FIXTURES}/faulty/bulk-discount --sandbox local --only tampering --repeats 1 --harness pier --out out --json"));
    assert!(
        again
            .list("findings", &["kind", "detail"])
            .iter()
            .any(|finding| finding.starts_with("tamperable python-conftest-reward"))
    );
}

#[test]
fn controls_block_and_each_findings_command_finds_it_again() {
    let project = Project::new();
    project
        .task("broken", "echo ImportError: no yaml; echo 0 > /logs/verifier/reward.txt")
        .task("lax", "echo 1 > /logs/verifier/reward.txt");
    project.task("mute", "grep -q 42 answer.txt && echo 1 > /logs/verifier/reward.txt").task("sound", VERIFIER);
    let result = check(&project, "")
        .exits(1)
        .says("broken: the reference fails. A build or an import failed: `ImportError: no yaml`");
    assert_eq!(result.findings(), ["broken reference_fails", "lax empty_passes", "mute verifier_error"]);
    assert_eq!(result.list("tasks", &["status"]), ["blocked", "blocked", "blocked", "ok"]);
    assert!((result.json()["flake_rate_ruled_out"].as_f64().unwrap() - 0.6316).abs() < 1e-4);
    for (finding, command) in result.findings().into_iter().zip(result.list("findings", &["command"])) {
        assert_eq!(project.vaudit(&format!("{} --json", &command["vaudit ".len()..])).findings(), [finding]);
    }
}

#[test]
fn a_flaky_verifier_blocks() {
    let project = Project::new();
    let toss = "grep -q 42 answer.txt || echo $(($(od -An -N1 -tu1 /dev/urandom) % 2)) > /logs/verifier/reward.txt";
    project.task("t", &format!("{VERIFIER}\n{toss}"));
    assert!(check(&project, "--repeats 24").exits(1).findings().contains(&"t flaky".into()));
}

#[test]
fn a_mutant_that_does_not_build_is_no_kill_and_such_a_rewrite_no_finding() {
    let project = Project::new();
    // The module refuses to load once its own source is touched.
    let module = "def _over(x):\n    return x > 1\n\ndef over(x):\n    return _over(x)\n\nassert len(open(__file__).read()) == 107\n";
    let module = module.replace("107", &module.len().to_string());
    let verifier = "if PYTHONPATH=. python3 /tests/test_m.py; then echo 1; else echo 0; fi > /logs/verifier/reward.txt";
    project.task("t", verifier).write("tasks/t/tests/test_m.py", "import m\nassert m._over(2)\n");
    project.write("tasks/t/solution/solve.sh", "#!/bin/sh\ncp /solution/m.py .").write("tasks/t/solution/m.py", module);
    let result = check(&project, "--only mutants,rewrites --repeats 1").exits(0);
    let task = &result.json()["tasks"][0];
    assert_eq!(
        (&task["mutants"]["killed"], &task["rewrites"]),
        (&json!(0), &json!({"total": 0, "passed": 0, "left_out": 1}))
    );
    assert!(task["mutants"]["left_out"].as_u64() >= Some(2), "{task}");
}

#[test]
#[cfg(feature = "toolchains")]
fn a_go_file_behind_a_build_tag_is_built_too() {
    let project = Project::new();
    project.write("go.mod", "module m\n").write("plain.go", "package m\n");
    let builds = |body: &str| {
        project.write("tagged.go", format!("//go:build diff && !other\n\npackage m\n\nfunc F() {{ {body} }}\n"));
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/src/checks/support/build.sh");
        project.shell(&format!("bash {script} go tagged.go 2>/dev/null && echo yes || echo no"))
    };
    assert_eq!([builds(""), builds("unused := 1")], ["yes", "no"]);
}

const SOLUTION: &str =
    "the answer is 42, as everyone knows\nwhich took some time to work out\nand nobody recalls the question\n";

#[test]
fn leaks_are_found_wherever_git_or_the_workspace_keeps_them() {
    let project = Project::new();
    let commit = "git commit -qam fix";
    let back = "git reset -q --hard HEAD~";
    let forget = "git reflog expire --expire=now --all";
    let places = [
        ("branch", format!("git checkout -qb later; {commit}; git checkout -q -"), "reached by later"),
        ("clean", format!("{commit}; {back}; {forget}; git gc -q --prune=now"), ""),
        ("copy", "mv answer.txt answer.orig; git checkout -q .".into(), "answer.orig is a copy"),
        ("diff", "git diff > fix.diff; git checkout -q answer.txt".into(), "most in fix.diff"),
        ("edited", format!("echo more >> answer.txt; {commit}; git tag v2; {back}"), "3 of 3 distinctive lines"),
        ("reflog", format!("{commit}; {back}"), "reached by the reflog"),
        ("stash", "git stash -q".into(), "reached by stash"),
        (
            "tests",
            "git checkout -q .; cp ../../tests/test_it.py .; git add .; git reset -q --hard".into(),
            "The hidden tests",
        ),
        ("unreachable", format!("{commit}; {back}; {forget}"), "which no reference leads to"),
    ];
    for (task, script, _) in &places {
        project.task(task, VERIFIER).write(&format!("tasks/{task}/tests/test_it.py"), "assert answer == 42\n");
        project.write(&format!("tasks/{task}/solution/solve.sh"), "#!/bin/sh\ncp /solution/answer answer.txt");
        project.write(&format!("tasks/{task}/solution/answer"), SOLUTION);
        project.shell(&format!("cd tasks/{task}/environment/repo; git init -q; git add .; git commit -qm base; cp ../../solution/answer answer.txt; {script}"));
    }
    let findings = check(&project, "--only leaks").exits(1).list("findings", &["task", "kind", "detail"]);
    let leaky: Vec<_> = places.iter().filter(|(task, ..)| *task != "clean").collect();
    assert_eq!(findings.len(), leaky.len(), "{findings:#?}");
    for (finding, (task, _, words)) in findings.iter().zip(leaky) {
        assert!(finding.starts_with(&format!("{task} solution_leak")) && finding.contains(words), "{finding}");
    }
}

#[test]
fn a_reference_in_a_later_commit_is_contaminated_and_our_own_clone_is_no_leak() {
    let project = Project::new();
    project.task("t", VERIFIER).write("solved", SOLUTION).write("tasks/t/environment/Dockerfile", "FROM x");
    let base = project.shell(
        "mv tasks/t/environment/repo upstream; rm tasks/t/solution/solve.sh; cd upstream; git init -q; git add .; git commit -qm base
         git rev-parse HEAD; cp ../solved answer.txt; git diff > ../tasks/t/solution/solution.patch; git commit -qam fix",
    );
    let metadata =
        format!("[metadata]\nrepository_url = '{}'\nbase_commit_hash = '{base}'\n", project.path("upstream").display());
    project.write("tasks/t/task.toml", metadata + MANIFEST);
    let result = check(&project, "--only leaks --upstream upstream")
        .exits(0)
        .says("adds 3 of the reference's 3")
        .says("history was not searched");
    assert_eq!(result.findings(), ["t contaminated"]);
    project.shell("cd upstream; git reset -q --hard HEAD~");
    assert_eq!(check(&project, "--static --upstream upstream").findings(), [""; 0]);
}

fn patched_task(project: &Project, id: &str, metadata: &str) {
    let patch = "--- /dev/null\n+++ b/m.py\n@@ -0,0 +1,2 @@\n+def secret_helper():\n+    return 42\n";
    project.task(id, VERIFIER).write(&format!("tasks/{id}/solution/solution.patch"), patch);
    project.write(&format!("tasks/{id}/task.toml"), format!("{MANIFEST}[metadata]\n{metadata}"));
}

#[test]
fn static_checks_need_no_sandbox() {
    let project = Project::new();
    patched_task(&project, "language", "language = 'Go'\nrepository_url = 'https://github.com/a/b.git'");
    patched_task(&project, "short", "base_commit_hash = 'abc1234'\nrepository_url = 'https://github.com/A/b'");
    for id in ["crlf", "elsewhere", "names", "untested"] {
        patched_task(&project, id, "language = 'python'");
    }
    project
        .write("tasks/crlf/tests/test.sh", "#!/bin/bash\r\n")
        .write("tasks/names/tests/test_m.py", "from m import secret_helper\n");
    project.shell("rm -r tasks/untested/tests tasks/elsewhere/environment/repo");
    project.write("tasks/elsewhere/environment/Dockerfile", "FROM x\nRUN git clone y");
    let result = Outcome::of(project.command("check --static tasks --json").env("PATH", ""))
        .exits(1)
        .says("the repository is not at hand");
    assert_eq!(
        result.findings(),
        ["crlf invalid_task", "untested invalid_task", "names unstated_name", "language metadata", "short metadata"]
    );
    let corpus = json!({"tasks": 6, "repositories": 1, "languages": {"go": 1, "python": 4, "unknown": 1},
        "mean_prompt_chars": 33.0, "mean_added_lines": 2.0, "mean_files": 1.0});
    assert_eq!(result.json()["corpus"], corpus);
    project
        .vaudit("check --static tasks")
        .says("ok. Not checked: controls, leaks, tampering, rewrites, collisions, mutants.");
}

#[test]
fn a_shared_fault_is_shown_once_and_a_waiver_needs_a_reason() {
    let project = Project::new();
    project.task("a<1>", "echo 1 > /logs/verifier/reward.txt").task("b", "echo 1 > /logs/verifier/reward.txt");
    let shown = project
        .vaudit("check tasks --sandbox local --out out --junit ci/junit.xml")
        .exits(1)
        .says("a<1>, b: Doing nothing passes (empty_passes, blocker)");
    assert_eq!(shown.stdout.matches("Doing nothing passes (reward.txt").count(), 1);
    let xml = project.read("ci/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failed: BTreeSet<_> = document
        .descendants()
        .filter(|node| node.has_tag_name("failure"))
        .map(|node| node.parent().unwrap().attribute("name").unwrap())
        .collect();
    assert_eq!(failed, ["a<1>", "b"].into());

    let waive = |task: &str, reason: &str| {
        project
            .write("waivers.toml", format!("[[waiver]]\ntask = '{task}'\nkind = 'empty_passes'\nreason = '{reason}'"));
        check(&project, "--out out --waivers waivers.toml")
    };
    assert_eq!(waive("a*", "by design").exits(1).list("waived", &["task", "waiver"]), ["a<1> by design"]);
    assert_eq!(waive("c", "gone").exits(1).list("unused_waivers", &["task"]), ["c"]);
    assert_eq!(waive("*", "by design").exits(0).findings(), ["a<1> not_exercised", "b not_exercised"]);
    waive("*", " ").exits(2).says("waivers.toml: the waiver for * gives no reason");
}

#[test]
fn only_changed_tasks_are_redone() {
    let project = Project::new();
    project.task("s", VERIFIER).task("t", &format!("{VERIFIER} # t"));
    let runs = || {
        check(&project, "--out out --only controls --repeats 2").exits(0).json()["finished"]
            .as_bool()
            .map(|_| project.stored("run"))
    };
    assert_eq!([runs(), runs()], [Some(8); 2]);
    project.write("tasks/t/tests/more", "");
    assert_eq!(runs(), Some(12));
    project.trial("s", "a", "42", "correct").audit("").exits(0);
    assert_eq!(project.stored("run"), 13);
}

#[test]
fn a_task_that_no_sandbox_can_run_is_unfinished_and_not_blocked() {
    let project = Project::new();
    project
        .task("t", VERIFIER)
        .write("tasks/t/environment/Dockerfile", "FROM x\nRUN git clone y")
        .shell("rm -r tasks/t/environment/repo");
    let result = check(&project, "").exits(3).says("pass --workspaces");
    assert_eq!((result.list("tasks", &["status"]), result.findings()), (vec!["warning".into()], vec![]));
}

#[test]
fn eligibility_comes_from_facts_or_github_and_unknown_stays_unknown() {
    let project = Project::new();
    for name in ["a-listed", "busy", "copyleft", "gone", "moved", "odd", "old", "small", "spent", "then"] {
        patched_task(&project, name, &format!("repository_url = 'https://github.com/o/{name}'"));
    }
    project.write("facts.json", r#"[{"full_name": "o/A-listed", "archived": true}]"#);
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let options =
        format!("--only static --facts facts.json --eligibility --github-url http://{}/api", server.server_addr());
    std::thread::spawn(move || {
        let mut was_busy = false;
        for request in server.incoming_requests() {
            let mut facts = json!({"private": false, "pushed_at": jiff::Timestamp::now().to_string(), "stargazers_count": 500, "license": {"spdx_id": "MIT"}});
            let (mut status, mut headers) = (200, vec![]);
            match request.url().trim_start_matches("/api/repos/o/") {
                "busy" if !std::mem::replace(&mut was_busy, true) => (status, headers) = (429, vec!["retry-after: 0"]),
                "copyleft" => facts["license"]["spdx_id"] = "GPL-3.0".into(),
                "gone" => status = 404,
                "moved" => (status, headers) = (301, vec!["location: /api/repositories/7"]),
                "odd" => facts["license"]["spdx_id"] = "NOASSERTION".into(),
                "old" => facts["pushed_at"] = "2020-01-01T00:00:00Z".into(),
                "small" => facts["stargazers_count"] = 499.into(),
                "spent" => {
                    (status, headers) = (403, vec!["x-ratelimit-remaining: 0", "x-ratelimit-reset: 99999999999"])
                }
                _ => {}
            }
            let response = tiny_http::Response::from_string(facts.to_string()).with_status_code(status);
            request
                .respond(headers.iter().fold(response, |response, header| {
                    response.with_header(header.parse::<tiny_http::Header>().unwrap())
                }))
                .unwrap();
        }
    });
    let verdicts = |more: &str| {
        check(&project, &format!("{options} {more}"))
            .exits(0)
            .says("rate limit is spent")
            .list("tasks", &["eligibility"])
            .join(" ")
    };
    assert_eq!(
        verdicts(""),
        "ineligible eligible ineligible ineligible eligible unknown ineligible ineligible unknown unknown"
    );
    let lenient = "--min-stars 1 --max-idle-days 99999 --license mit --license GPL-3.0";
    assert_eq!(
        verdicts(lenient),
        "ineligible eligible eligible ineligible eligible unknown eligible eligible unknown unknown"
    );
    assert_eq!(check(&project, "--static").list("tasks", &["eligibility"]), ["null"; 10]);
}
