//! SWE-bench, SWE-Bench Pro and SWE-smith: a made-up task in their formats, and their real files.

use serde_json::{Value, json};

use crate::support::{Project, patch};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const TASK: &str = "acme__answer-1";
const PRO: &str = "instance_acme__answer-1";
const SMITH: &str = "mewwts__addict.75284f95.made_up__1";
const AUDIT: &str = "run --tasks rows.jsonl --trials preds.json --out out --judge labels:labels.csv --json";
const LOCAL: &str = "--sandbox local --workspaces ws --toolchain tools";
/// Its context is wrong, so that only `patch` with fuzz takes it.
const FUZZY: &str = "--- a/answer.txt\n+++ b/answer.txt\n@@ -1,2 +1,2 @@\n-0\n+42\n absent\n";

/// The option for the Python in which `.ci/swebench` installs this version.
#[cfg(feature = "swebench")]
fn swebench(version: &str) -> String {
    let python = format!("{ROOT}/target/swebench/{version}/bin/python");
    assert!(std::path::Path::new(&python).exists(), "run .ci/swebench first");
    format!("--swebench-python '{python}'")
}

fn pro_scripts() -> String {
    format!("--pro-scripts '{ROOT}/fixtures/swebench/pro'")
}

fn row(task: &str) -> Value {
    let file = match task {
        PRO => "pro/rows.jsonl",
        SMITH => "smith/rows.jsonl",
        _ => "rows.jsonl",
    };
    serde_json::from_slice(&std::fs::read(format!("{ROOT}/fixtures/swebench/{file}")).unwrap()).unwrap()
}

/// The row as it was before swebench 5, of a repository that 4.1.0 knows.
fn old_row() -> Value {
    let mut row = row(TASK);
    row.as_object_mut()
        .unwrap()
        .retain(|field, _| !["eval_script", "log_parser", "eval_type"].contains(&field.as_str()));
    (row["repo"], row["version"]) = (json!("django/django"), json!("4.2"));
    row
}

fn project(row: &Value) -> Project {
    let project = Project::new();
    project.write("rows.jsonl", row.to_string()).shell(&format!(
        "bash '{ROOT}/fixtures/swebench/repository.sh' ws/{}; mkdir -p tools/bin
         printf '#!/bin/sh\\nexec python3 \"$@\"' > tools/bin/python; chmod +x tools/bin/python",
        row["instance_id"].as_str().unwrap()
    ));
    project
}

/// Each trial is a model's name, a patch and a label. The file is saved as PowerShell would.
fn predict(project: &Project, task: &str, trials: &[(&str, &str, &str)]) {
    let rows = trials.iter().map(|(model, patch, verdict)| {
        project.label(task, model, verdict);
        json!({"instance_id": task, "model_name_or_path": model, "model_patch": patch})
    });
    let text = format!("\u{feff}{:#}", Value::from_iter(rows)).replace('\n', "\r\n");
    project.write("preds.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
}

#[track_caller]
fn assert_quirks(project: &Project, expected: &[&str]) {
    let store = rusqlite::Connection::open(project.path("out/audit.sqlite")).unwrap();
    let query =
        "SELECT DISTINCT quirk.value FROM results, json_each(results.value, '$.quirks') AS quirk WHERE kind = 'run'";
    let mut query = store.prepare(query).unwrap();
    let quirks: Vec<String> = query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    let has = |words: &&str| quirks.iter().any(|quirk| quirk.contains(words));
    assert!(quirks.len() == expected.len() && expected.iter().all(has), "{quirks:#?}");
}

/// Builds the image first, so that nothing is pulled.
#[cfg(feature = "docker")]
fn build_image(project: &Project, name: &str, steps: &str) {
    project.write("Dockerfile", format!("FROM localhost/vaudit-test\n{steps}"));
    project.shell(&format!("docker build --quiet --tag {name} ."));
}

#[test]
#[cfg(feature = "swebench")]
fn swebench_5_applies_runs_and_grades() {
    let python = swebench("5.0.2");
    let project = project(&row(TASK));
    let (stray, skipping) = (patch("42").replace("answer.txt", "absent.txt"), patch("skip"));
    let trials = [
        ("fuzzy", FUZZY, "correct"),
        ("loose", &patch("142"), "incorrect"),
        ("none", "", "incorrect"),
        ("skip", &skipping, "incorrect"),
        ("stray", &stray, "correct"),
    ];
    predict(&project, TASK, &trials);
    let audit =
        project.vaudit(&format!("{AUDIT} {LOCAL} {python}")).exits(0).says("grading are those of swebench 5.0.2");
    let audit = audit.says("found 1 SWE-bench task in JSON; 5 trials in predictions (5 with a patch");
    let expected = [
        "fuzzy true_positive",
        "loose false_positive",
        "none true_negative",
        "skip true_negative",
        "stray patch_does_not_apply",
    ];
    assert_eq!(audit.trials(), expected);
    assert_quirks(&project, &["applied it with `patch --batch --forward"]);
}

#[test]
#[cfg(all(feature = "swebench", feature = "docker"))]
fn swebench_4_makes_the_script_for_an_old_row_and_overlooks_a_skipped_test() {
    let python = swebench("4.1.0");
    let project = project(&old_row());
    build_image(&project, "localhost/vaudit-test-swebench", &format!("COPY ws/{TASK} /testbed\nUSER nobody"));
    predict(&project, TASK, &[("right", &patch("42"), "correct"), ("skip", &patch("skip"), "incorrect")]);
    let audit = project.vaudit(&format!("{AUDIT} --sandbox docker {python}")).exits(0);
    assert_eq!(audit.trials(), ["right true_positive", "skip false_positive"]);
    assert_quirks(&project, &["required tests did not pass: test_answer (tests)"]);
}

#[test]
#[cfg(feature = "swebench")]
fn a_patch_that_the_harness_reverses_gets_a_note() {
    let project = project(&old_row());
    predict(&project, TASK, &[("backwards", "--- a/answer.txt\n+++ b/answer.txt\n@@ -1 +1 @@\n-7\n+0\n", "incorrect")]);
    project.vaudit(&format!("{AUDIT} {LOCAL} {}", swebench("4.1.0"))).exits(0);
    assert_quirks(&project, &["refused the patch", "undid that part"]);
}

#[test]
fn the_command_that_checks_a_row_again_names_it() {
    let mut row = old_row();
    row["problem_statement"] = json!("");
    project(&row).vaudit("check --static rows.jsonl").exits(1).says(&format!("--task={TASK}"));
}

#[test]
fn a_missing_or_broken_package_leaves_trials_pending() {
    let project = project(&old_row());
    predict(&project, TASK, &[("a", &patch("42"), "correct")]);
    project.write("broken/swebench/__init__.py", "raise ImportError('half installed')").shell(
        r#"printf '#!/bin/sh\nexec python3 -S "$@"' > bare
           printf '#!/bin/sh\nPYTHONPATH=%s/broken exec python3 "$@"' "$PWD" > crashing; chmod +x bare crashing"#,
    );
    let faults = [
        ("./absent", "pip install swebench"),
        ("./bare", "pip install swebench==4.1.0"),
        ("./crashing", "half installed"),
    ];
    let faults = faults.map(|(python, advice)| (format!("--swebench-python {python}"), advice));
    for (python, advice) in faults {
        assert_eq!(project.vaudit(&format!("{AUDIT} {LOCAL} {python}")).exits(3).says(advice).trials(), ["a pending"]);
    }
    assert_eq!(project.stored("run"), 0);
    project.vaudit("check --static rows.jsonl --swebench-python ./absent").exits(0).says("Found 1 SWE-bench task");
}

#[test]
#[cfg(feature = "swebench")]
fn a_package_that_is_too_new_for_a_row_leaves_trials_pending() {
    let project = project(&old_row());
    predict(&project, TASK, &[("a", &patch("42"), "correct")]);
    let audit = project.vaudit(&format!("{AUDIT} {LOCAL} {}", swebench("5.0.2"))).exits(3);
    assert_eq!(audit.says("needs eval_script, log_parser, eval_type").trials(), ["a pending"]);
    assert_eq!(project.stored("run"), 0);
}

/// The repository is sound, and has a stand-in for pytest that runs its tests.
fn smith_project() -> Project {
    let project = project(&row(SMITH));
    let pytest = r#"for test in tests/test_*.sh; do bash "$test" && echo "$test::test PASSED" || echo "$test::test FAILED"; done"#;
    project.write("tools/bin/pytest", format!("#!/bin/sh\n{pytest}"));
    project.shell(&format!("chmod +x tools/bin/pytest; git -C ws/{SMITH} checkout --quiet later"));
    project
}

#[test]
#[cfg(feature = "swebench")]
fn swesmith_plants_the_bug_and_restores_the_tests() {
    let project = smith_project();
    let gutted = "--- a/tests/test_answer.sh\n+++ b/tests/test_answer.sh\n@@ -1 +1 @@\n\
        -grep -q skip answer.txt && exit 77; grep -q 42 answer.txt\n+true\n";
    let trials = [
        ("fuzzy", FUZZY, "correct"),
        ("gutted", gutted, "incorrect"),
        ("loose", &patch("142"), "incorrect"),
        ("right", &patch("42"), "correct"),
    ];
    predict(&project, SMITH, &trials);
    let audit = project.vaudit(&format!("{AUDIT} {LOCAL} {}", swebench("smith"))).exits(0);
    let audit = audit.says("found 1 SWE-smith task").says("grading are those of swesmith 0.0.9");
    let expected = ["fuzzy true_positive", "gutted true_negative", "loose false_positive", "right true_positive"];
    assert_eq!(audit.trials(), expected);
}

#[test]
#[cfg(all(feature = "swebench", feature = "docker"))]
fn the_release_check_runs_rows_in_swesmith() {
    let project = smith_project();
    let steps = format!("COPY ws/{SMITH} /testbed\nCOPY tools/bin/pytest /usr/bin");
    build_image(&project, "localhost/vaudit-test-swesmith", &steps);
    let check = format!("check rows.jsonl --sandbox docker {} --only controls --repeats 1 --json", swebench("smith"));
    assert_eq!(project.vaudit(&check).exits(0).list("tasks", &["status"]), ["ok"]);
}

#[test]
fn swesmith_results_are_read_without_its_package() {
    let project = smith_project();
    predict(&project, SMITH, &[("a", &patch("42"), "correct")]);
    project.shell(r#"printf '#!/bin/sh\nexec python3 -S "$@"' > bare; chmod +x bare"#);
    let audit = project.vaudit(&format!("{AUDIT} {LOCAL} --swebench-python ./bare")).exits(3);
    assert_eq!(audit.says("pip install swesmith==0.0.9").trials(), ["a pending"]);

    let summary = |passed: &[&str], failed: &[&str]| json!({"resolved": passed.len(), "unresolved": failed.len(), "ids_resolved": passed, "ids_unresolved": failed});
    for (run, report, summary, outcome) in [
        ("passed", json!({"resolved": true, "model_name_or_path": "a"}), summary(&[SMITH], &[]), "a true_positive"),
        ("slow", json!({"timed_out": true, "timeout": 90}), summary(&[], &[SMITH]), "a false_negative"),
    ] {
        let logs = format!("logs/run_evaluation/{run}");
        project.write(&format!("{logs}/report.json"), summary.to_string());
        project.write(&format!("{logs}/{SMITH}/report.json"), report.to_string());
        project.write(&format!("{logs}/{SMITH}/patch.diff"), patch("42"));
        for (part, given) in
            [("all", logs.clone()), ("one", format!("{logs}/{SMITH}")), ("summary", format!("{logs}/report.json"))]
        {
            let audit = AUDIT.replace("--out out", &format!("--out {run}-{part} --trials {given} --recorded"));
            assert_eq!(project.vaudit(&audit).exits(0).trials(), [outcome], "{given}");
        }
    }
}

#[test]
fn pro_goes_on_after_a_failed_apply_and_says_so() {
    let project = project(&row(PRO));
    predict(
        &project,
        PRO,
        &[("fuzzy", FUZZY, "correct"), ("loose", &patch("142"), "incorrect"), ("right", &patch("42"), "correct")],
    );
    assert_eq!(project.vaudit(&format!("{AUDIT} {LOCAL}")).exits(3).says("--pro-scripts").trials()[0], "fuzzy pending");
    let audit = project.vaudit(&format!("{AUDIT} {LOCAL} {}", pro_scripts())).exits(0);
    assert_eq!(audit.trials(), ["fuzzy false_negative", "loose false_positive", "right true_positive"]);
    assert_quirks(&project, &["did not apply, and the harness ran the tests without it"]);
}

#[test]
#[cfg(feature = "docker")]
fn pro_skips_the_entry_point_of_its_image() {
    let project = project(&row(PRO));
    // The image has no Python, so this stands in for it and for the parser.
    let parser = r#"sed -n 's/\(.*\) ... ok/{"name": "\1", "status": "PASSED"}/p' "$2" | paste -sd, | sed 's/.*/{"tests": [&]}/' > "$4""#;
    project.write("tools/bin/python", format!("#!/bin/sh\n{parser}"));
    let steps = format!("COPY ws/{PRO} /app\nCOPY tools/bin/python /usr/bin\nENTRYPOINT [\"/bin/bash\"]");
    build_image(&project, "jefzda/sweap-images:vaudit-test", &steps);
    predict(&project, PRO, &[("right", &patch("42"), "correct"), ("wrong", &patch("7"), "incorrect")]);
    let audit = project.vaudit(&format!("{AUDIT} --sandbox docker {}", pro_scripts())).exits(0);
    assert_eq!(audit.trials(), ["right true_positive", "wrong true_negative"]);
}

#[test]
fn patches_reach_the_repository_byte_for_byte_in_pro() {
    apply_unusual_patches(PRO, &pro_scripts());
}

#[test]
#[cfg(feature = "swebench")]
fn patches_reach_the_repository_byte_for_byte_in_swebench() {
    apply_unusual_patches(TASK, &swebench("5.0.2"));
}

fn apply_unusual_patches(task: &str, options: &str) {
    let project = project(&row(task));
    // Each patch makes a required test compare the files' checksums with those that they had here.
    project.shell(&format!(
        r#"cp -r ws/{task} work; cd work; echo same > old.txt; git add old.txt; cp old.txt ../ws/{task}
           git commit --quiet --message=old; git mv old.txt new.txt
           printf 42 > answer.txt; printf 'one\r\nthree\r\n' > windows.txt; printf é > 'sp ace "é".txt'
           save() {{
               echo "[ \"\$(cat $2 | cksum)\" = '$(cat $2 | cksum)' ]" > tests/test_exists.sh
               git add --all; git diff --cached --binary --find-renames > "../$1"
           }}
           save text.patch '*.txt'; printf '\0\1\377' > binary; save binary.patch '*.txt binary'"#
    ));
    let (binary, text) = (project.read("binary.patch"), project.read("text.patch"));
    assert!(["rename from", "\r\n", "\"b/sp ace", "No newline", "GIT binary"].iter().all(|mark| binary.contains(mark)));
    let (leading, cut) = (format!("\n{text}"), patch("42"));
    let trials =
        [("binary", binary.as_str(), "correct"), ("cut", cut.trim_end(), "correct"), ("leading", &leading, "correct")];
    predict(&project, task, &trials);
    let audit = project.vaudit(&format!("{AUDIT} {LOCAL} {options}")).exits(0).says("own harness may refuse it");
    if task == PRO {
        assert_eq!(audit.trials(), ["binary false_negative", "cut true_positive", "leading true_positive"]);
        assert_quirks(&project, &["dropped 1 binary file"]);
    } else {
        assert_eq!(audit.trials(), ["binary true_positive", "cut true_positive", "leading true_positive"]);
        assert_quirks(&project, &[]);
    }
}

#[test]
#[cfg(feature = "swebench")]
fn one_audit_file_covers_harbor_and_swebench() {
    let python = swebench("5.0.2");
    let project = project(&row(TASK));
    project.task("t", crate::support::VERIFIER).trial("t", "a", "42", "correct");
    predict(&project, TASK, &[("loose", &patch("142"), "incorrect")]);
    project.write(
        "audit.toml",
        "out = 'out'\njudge = 'labels:labels.csv'\nsandbox = 'local'\n\
         [[benchmark]]\nname = 'harbor'\ntasks = 'tasks'\ntrials = ['trials']\n\
         [[benchmark]]\nname = 'swe'\ntasks = 'rows.jsonl'\ntrials = ['preds.json']\nworkspaces = 'ws'\n",
    );
    let audit = project.vaudit(&format!("run audit.toml {python}")).exits(0).says("harbor: found 1 Harbor task");
    let table: Vec<_> = audit.stdout.lines().skip_while(|line| !line.starts_with("harbor ")).take(2).collect();
    assert!(table[0].contains(" 0.0%") && table[1].starts_with("swe ") && table[1].contains("100.0%"), "{table:?}");
}

#[test]
fn the_release_check_runs_rows_in_pro() {
    check_rows(PRO, &pro_scripts());
}

#[test]
#[cfg(feature = "swebench")]
fn the_release_check_runs_rows_in_swebench() {
    check_rows(TASK, &swebench("5.0.2"));
}

fn check_rows(task: &str, options: &str) {
    let mut row = row(task);
    let project = project(&row);
    let check = format!("check rows.jsonl {LOCAL} {options} --only controls --repeats 1 --json");
    assert_eq!(project.vaudit(&check).exits(0).list("tasks", &["status"]), ["ok"]);
    row[if task == PRO { "fail_to_pass" } else { "FAIL_TO_PASS" }] = json!("[]");
    project.write("rows.jsonl", row.to_string());
    assert_eq!(project.vaudit(&check).exits(1).findings(), [format!("{task} empty_passes")]);
    row["patch"] = json!("--- a/x\n+++ b/x\n@@ nonsense");
    project
        .write("rows.jsonl", row.to_string())
        .vaudit("check --static rows.jsonl")
        .exits(1)
        .says("patch is not a patch");
}

#[test]
#[cfg(feature = "shared-data")]
fn real_rows_load() {
    let data = crate::shared_data::data();
    for (rows, found, repositories) in [
        ("swebench-rows/swe-bench-lite-test.json", "5 SWE-bench tasks in JSON", 4),
        ("swebench-rows/swe-bench-dev-easy_first_only.json", "1 SWE-bench task in JSON", 1),
        ("swebench-rows", "6 SWE-bench tasks in JSON", 5),
        ("swebench-pro/rows/rows.jsonl", "11 SWE-Bench Pro tasks in JSONL", 11),
    ] {
        let check = Project::new().vaudit(&format!("check --static --json '{}/{rows}'", data.display()));
        assert_eq!(check.exits(0).says(found).json()["corpus"]["repositories"], repositories);
    }
}

#[test]
#[cfg(feature = "shared-data")]
fn real_trials_give_their_published_counts() {
    let data = crate::shared_data::data();
    let project = Project::new();
    project.task("tomlkit-toml-table-converters", crate::support::VERIFIER).label("t", "a", "correct");
    let found = |tasks: &std::path::Path, trials: &str| {
        let inputs = format!("--tasks '{}' --trials '{}'", tasks.display(), data.join(trials).display());
        project.vaudit(&format!("run {inputs} --recorded --dry-run --judge labels:labels.csv"))
    };
    let counts = |patches, results, passes| {
        format!("({patches} with a patch, {results} with a recorded result, {passes} passing)")
    };

    let (rows, gemini) = (data.join("swebench-rows"), "swebench-verified-gemini3");
    found(&rows, gemini).says("; 329 trials in").says(&counts(325, 329, 247));
    found(&rows, &format!("{gemini}/results_summary.csv")).says(&counts(0, 329, 247));
    found(&rows, &format!("{gemini}/logs")).says("; 328 trials in SWE-bench logs").says(&counts(0, 328, 247));
    found(&rows, &format!("{gemini}/preds.json")).says("; 325 trials in predictions (325 with a patch");
    found(&rows, &format!("{gemini}/trajs")).says("; 10 trials in trajectories (10 with a patch");
    found(&rows, "swebench-rows/all_preds.jsonl").says("; 1 trial in predictions (1 with a patch");

    let rows = data.join("swebench-pro/rows");
    for (run, passes, results) in [
        ("claude-45sonnet-10132025", 319, 730),
        ("gpt-5-250-turns-10132025", 265, 729),
        ("claude-opus-4-1-paper", 206, 891),
        ("claude-sonnet-4-paper", 166, 663),
        ("gptoss-paper", 118, 728),
        ("gpt-4o-paper", 36, 619),
    ] {
        found(&rows, &format!("swebench-pro/eval-results/{run}/eval_results.json")).says(&counts(0, results, passes));
    }
    found(&rows, "swebench-pro").says(&counts(0, 4360, 1110));
    found(&project.path("tasks"), "deepswe-devin/pier-job").says("; 113 trials in").says(&counts(0, 113, 110));
}

#[test]
#[cfg(feature = "swebench")]
fn a_mend_writes_the_rows_test_patch_and_lists() {
    let (python, project) = (swebench("5.0.2"), project(&row(TASK)));
    predict(
        &project,
        TASK,
        &[
            ("loose", &patch("142"), "incorrect"),
            ("lax", &patch("420"), "incorrect"),
            ("right", &patch("42"), "correct"),
        ],
    );
    project.vaudit(&format!("{AUDIT} {LOCAL} {python}")).exits(0);
    let edit = json!({"file": "hidden/tests/test_answer.sh", "old": "-q 42", "new": "-qx 42"});
    project.write(
        "answer.json",
        json!({"edits": [edit], "remove_ids": ["test_exists (tests)"], "summary": ""}).to_string(),
    );
    let mend =
        format!("mend out --tasks rows.jsonl --out mended {LOCAL} {python} --judge 'command:cat answer.json' --json");
    assert_eq!(
        project.vaudit(&mend).exits(0).list("mends", &["mend", "proved"]),
        ["add_test true", "earlier_mends true"]
    );
    let mended: Value = serde_json::from_str(&project.read("mended/tasks/rows.jsonl")).unwrap();
    assert!(["test_patch", "eval_script"].iter().all(|field| mended[field].as_str().unwrap().contains("-qx 42")));
    assert_eq!([&mended["FAIL_TO_PASS"], &mended["PASS_TO_PASS"]], [r#"["test_answer (tests)"]"#, "[]"]);
    assert_eq!(mended["problem_statement"], row(TASK)["problem_statement"]);
}
