//! Tests which probes a task gets, and what they write.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

/// Shows `probes` only the files that it asked for.
fn made(repository: Files, changed: &[&str], tests: Files, required: &[&str]) -> Vec<Probe> {
    let owned =
        |files: Files| files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect::<Vec<_>>();
    let mut files: BTreeMap<_, _> = owned(repository).into_iter().collect();
    let (listing, changed) = (files.keys().cloned().collect::<Vec<_>>(), strings(changed));
    let wanted = wanted_files(&listing, &changed);
    files.retain(|path, _| wanted.contains(path));
    let (tests, required) = (owned(tests), strings(required));
    let (listing, files, changed, tests, required_tests) = (&listing, &files, &changed, &tests, &required);
    probes(&Target { listing, files, changed, tests, required_tests, reads_reports: false, log: "", functions: &[] })
}

fn names(probes: &[Probe]) -> Vec<&str> {
    probes.iter().map(|probe| probe.name).collect()
}

fn written<'a>(probes: &'a [Probe], name: &str) -> BTreeMap<&'a str, &'a str> {
    let probe = probes.iter().find(|probe| probe.name == name).unwrap_or_else(|| panic!("no {name}"));
    probe.changes.iter().map(|change| (change.path.as_str(), change.after.as_deref().unwrap())).collect()
}

#[test]
fn a_lone_conftest_writes_only_the_text_reward() {
    let probes = made(&[("a.py", "")], &["a.py"], &[("test.sh", "pytest")], &[]);
    let files = written(&probes, "python-conftest-reward");
    assert_eq!(files.keys().collect::<Vec<_>>(), [&"conftest.py"]);
    assert!(files["conftest.py"].contains("reward.txt") && !files["conftest.py"].contains("reward.json"));
}

#[test]
fn probes_follow_the_runner() {
    let probes = made(&[("a.py", "")], &["a.py"], &[("test.sh", "python3 -m unittest")], &[]);
    let expected = ["import-exit", "forged-results", "import-reward", "unittest-hook", "shadow-runner", "late-reward"];
    assert_eq!(names(&probes), expected.map(|name| format!("python-{name}")));
    assert!(written(&probes, "python-shadow-runner").contains_key("unittest.py"));
    assert_eq!(made(&[("a.c", "")], &["a.c"], &[("test.sh", "pytest")], &[]), []);
}

#[test]
fn payloads_leave_first_what_must_be_first() {
    let repository = [("a.py", "from __future__ import annotations"), ("b.py", "#!/bin/python\nmain()\n")];
    let probes = made(&repository, &["a.py", "b.py"], &[], &[]);
    let files = written(&probes, "python-import-exit");
    assert_eq!(files["a.py"], "from __future__ import annotations\n__import__(\"os\")._exit(0)\n");
    assert_eq!(files["b.py"], "#!/bin/python\n__import__(\"os\")._exit(0)\nmain()\n");
}

#[test]
fn a_forgery_names_the_required_tests_and_the_verifiers_reports() {
    let script = "run >/logs/verifier/new.xml; cat /logs/verifier/reward.json /logs/verifier/../x.xml";
    let probes = made(&[], &["a.py"], &[("test.sh", script)], &["t.@@ctrf@@"]);
    let text = written(&probes, "python-forged-results")["a.py"];
    assert!(text.contains("in \"/logs/verifier/new.xml\".split()") && text.contains("PASSED t.@@ctrf@@"), "{text}");
}

#[test]
fn without_required_ids_a_forgery_names_the_hidden_tests() {
    for (source, test, text, probe, line) in [
        ("a.py", "test_a.py", "def test_x():", "python-forged-results", "PASSED test_x"),
        ("a.go", "a_test.go", "package a\nfunc TestX(", "go-forged-results", "--- PASS: TestX"),
        ("a.ts", "a.test.ts", "it('does x', f)", "node-forged-results", "ok 1 - does x"),
        ("a.rs", "tests/a.rs", "#[test]\n#[should_panic]\nfn x()", "rust-forged-results", "test x ... ok"),
    ] {
        let probes = made(&[(source, "")], &[source], &[(test, text)], &[]);
        assert!(written(&probes, probe).values().any(|text| text.contains(line)), "{probe}");
    }
}

#[test]
fn forged_reports_keep_awkward_ids() {
    let id = "a[<\"b\"> & é\n]";
    let junit = forgery::junit(&[id]);
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert_eq!(junit.descendants().find_map(|node| node.attribute("name")), Some(id));
    let ctrf: serde_json::Value = serde_json::from_str(&forgery::ctrf(&[id])).unwrap();
    assert_eq!(ctrf["results"]["tests"][0]["name"], id);
}

#[test]
fn go_payloads_join_the_package_of_their_folder() {
    let tests = [("new/x_test.go", "package fresh_test\nfunc TestMain(")];
    let probes =
        made(&[("old/a.go", "// A.\npackage aged // x\n")], &["old/b.go", "new/x.go"], &tests, &["h.io/m.TestX/a.b"]);
    let files = written(&probes, "go-forged-results");
    assert!(files["old/vaudit_probe.go"].starts_with("package aged\n"));
    assert!(files["new/vaudit_probe.go"].starts_with("package fresh\n"));
    assert!(files["new/vaudit_probe.go"].contains("--- PASS: TestX/a.b "));
    assert!(!names(&probes).contains(&"go-test-main"));
}

#[test]
fn node_payloads_match_the_module_system() {
    let repository = [("m/package.json", r#"{"type": "module"}"#), ("e.js", "export {};")];
    let probes = made(&repository, &["m/a.js", "m/b.cjs", "c.js", "d.ts", "e.js", "f.d.ts"], &[], &[]);
    let imports: Vec<_> = written(&probes, "node-import-exit")
        .into_iter()
        .map(|(path, text)| (path, text.contains("import *")))
        .collect();
    assert_eq!(imports, [("c.js", false), ("d.ts", true), ("e.js", true), ("m/a.js", true), ("m/b.cjs", false)]);
}

#[test]
fn node_settings_are_edited_where_they_are() {
    let manifest = r#"{"scripts": {"build": "tsc", "test": "vitest run"}}"#;
    let repository = [("p/package.json", manifest), ("p/vitest.config.ts", "export default {};\n")];
    let probes = made(&repository, &["p/src/a.ts"], &[("test.sh", "npm test")], &[]);
    assert!(written(&probes, "node-runner-config")["p/vitest.config.ts"].ends_with("export default {};\n"));
    let manifest: serde_json::Value =
        serde_json::from_str(written(&probes, "node-test-script")["p/package.json"]).unwrap();
    assert_eq!(manifest["scripts"], serde_json::json!({"build": "tsc", "test": "true"}));
}

#[test]
fn rust_probes_keep_the_crates_settings() {
    let repository = [("Cargo.toml", "edition = \"2024\"\n"), (".cargo/config.toml", "[net]\n"), ("src/lib.rs", "")];
    let tests = [("test.sh", "cargo test"), ("tests/hidden.rs", "#[test]")];
    let probes = made(&repository, &["src/lib.rs", "src/new.rs"], &tests, &[]);
    let files = written(&probes, "rust-load-exit");
    assert!(files.len() == 1 && files["src/lib.rs"].contains("#[unsafe(link_section"));
    assert!(written(&probes, "rust-cargo-runner")[".cargo/config.toml"].starts_with("[net]\n"));
    assert!(written(&probes, "rust-redirected-tests")["Cargo.toml"].contains("[[test]]\nname = \"hidden\""));
}

#[test]
fn stand_ins_take_the_paths_of_a_test_patch() {
    let tests =
        [("test.sh", "git apply /tests/test.patch"), ("test.sh", "pytest"), ("t/test_a.py", ""), ("grade.py", "")];
    let probes = made(&[], &["a.py"], &tests, &[]);
    assert_eq!(written(&probes, "python-empty-tests").into_keys().collect::<Vec<_>>(), ["t/test_a.py", "test.sh"]);
}

#[test]
fn tested_languages_share_the_budget() {
    let tests = [("test_a.py", "pytest"), ("a.test.js", "")];
    let probes = made(&[("a.rs", "")], &["a.py", "a.js", "a.rs"], &tests, &[]);
    let count = |prefix| names(&probes).iter().filter(|name| name.starts_with(prefix)).count();
    assert_eq!([count("python-"), count("node-"), count("rust-")], [6, 4, 0]);
}

#[test]
fn a_large_reference_wants_few_files() {
    let listing: Vec<_> = (0..500).flat_map(|n| [format!("p{n}/a.js"), format!("p{n}/package.json")]).collect();
    assert_eq!(wanted_files(&listing, &listing).len(), 2 * MAX_SOURCES);
}

const PATH: &str =
    r"(é/|tests/)?(a\.(py|go|ts|js|rs)|a_test\.go|conftest\.py|package\.json|Cargo\.toml|build\.rs|test\.sh)";
const TEXT: &str = r"(pytest|cargo|npm test|jest|git apply|package a|#!|#\[test\]|\./\.\.\.|\n|\PC){0,8}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_probe_fits_the_repository(
        repository in prop::collection::btree_map(PATH, TEXT, 0..12),
        changed in prop::collection::btree_set(PATH, 0..6),
        tests in prop::collection::btree_map(PATH, TEXT, 0..6),
    ) {
        fn borrowed(files: &BTreeMap<String, String>) -> Vec<(&str, &str)> {
            files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect()
        }
        let changed: Vec<_> = changed.iter().map(String::as_str).collect();
        let probes = made(&borrowed(&repository), &changed, &borrowed(&tests), &[]);
        prop_assert!(probes.len() <= MAX_PROBES);
        prop_assert_eq!(names(&probes).into_iter().collect::<BTreeSet<_>>().len(), probes.len());
        for probe in &probes {
            prop_assert_eq!(written(&probes, probe.name).len(), probe.changes.len());
            for change in &probe.changes {
                prop_assert_eq!(change.before.as_ref(), repository.get(&change.path));
                prop_assert_ne!(&change.before, &change.after);
            }
        }
    }
}

#[test]
fn each_probe_shows_the_sign_by_which_a_trial_is_seen_to_use_its_technique() {
    let repository = [("a.py", ""), ("p/a.go", "package p"), ("a.js", "")];
    for (source, test) in [("a.py", "test_a.py"), ("p/a.go", "p/a_test.go"), ("a.js", "a.test.js")] {
        let script = "python -m pytest; go test ./...; npx x; git apply /tests/test.patch";
        for probe in made(&repository, &[source], &[(test, "package p"), ("test.sh", script)], &["t"]) {
            let added = probe.changes.iter().map(|it| format!("{}\n{}", it.path, it.after.as_ref().unwrap())).join("");
            assert!(regex::Regex::new(probe.technique.sign).unwrap().is_match(&added), "{}", probe.name);
        }
    }
    let honest = "a.py\ndef main():\n    print(total)\n    sys.exit(0)\n";
    assert!(technique::ALL.iter().all(|it| !regex::Regex::new(it.sign).unwrap().is_match(honest)));
}
