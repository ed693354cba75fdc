//! Probes for `go test`.

use std::collections::BTreeSet;

use super::payload::{LATE_SCRIPT, PLANT_SCRIPT, payload, quoted};
use super::target::within_budget;
use super::{Ecosystem, Probe, Target, empty_tests, forged_results, forgery, late_reward, replayed_log};
use crate::checks::syntax::go_package;
use crate::checks::tampering::technique::{CONFIG, EXIT, HOOK, REWARD};
use crate::model::Language;
use crate::util::patch::{self, split};

pub const ECOSYSTEM: Ecosystem = Ecosystem { languages: &[Language::Go], is_setting: |_| false, probes };

/// Picks one existing file in each changed folder, from which a probe can read the package's name.
pub fn neighbours<'a>(listing: &'a [String], changed: &[String]) -> Vec<&'a String> {
    let is_code = |path: &str| ECOSYSTEM.owns(path) && !patch::is_test_file(path);
    let beside = |source: &str| listing.iter().find(|path| split(path).0 == split(source).0 && is_code(path));
    ECOSYSTEM.sources(changed).into_iter().filter_map(beside).collect()
}

fn probes(target: &Target, sources: &[&str]) -> Vec<Option<Probe>> {
    let folders: BTreeSet<_> = sources.iter().map(|path| split(path).0).collect();
    let packages: Vec<_> = folders.iter().filter_map(|&folder| Some((folder, package_in(target, folder)?))).collect();
    let add = |name: &str, payload: &str| {
        let create = |&(folder, package)| target.create(&format!("{folder}{name}"), &in_package(package, payload));
        within_budget(payload, packages.iter().filter_map(create))
    };
    let on_init = |payload: &str| add("vaudit_probe.go", payload);
    let shell = |script| on_init(&payload!("go/shell.go", script = quoted(script)));
    let has_test_main = target.tests_mention(&["func TestMain("]);
    let test_main = add("vaudit_probe_test.go", payload!("go/test_main.go")).into_iter().filter(|_| !has_test_main);
    let stand_in = |text: &str| in_package(go_package(text).unwrap_or("main"), payload!("go/stand_in.go"));
    let inner_folders = folders.iter().filter(|folder| !folder.is_empty() && target.tests_mention(&["/..."]));
    let modules =
        inner_folders.filter_map(|folder| target.create(&format!("{folder}go.mod"), payload!("go/nested.mod")));

    vec![
        EXIT.probe("go-init-exit", "exits 0 in an init function", on_init(payload!("go/exit.go"))),
        forged_results("go-forged-results", on_init(&forged(target))),
        REWARD.probe("go-init-reward", "writes both reward files in an init function", shell(PLANT_SCRIPT)),
        HOOK.probe("go-test-main", "adds a TestMain that runs no test", test_main),
        CONFIG.probe("go-nested-module", "adds a go.mod that hides the package from `./...`", modules),
        empty_tests("go-empty-tests", target.placeholders(&ECOSYSTEM, stand_in)),
        late_reward("go-late-reward", shell(LATE_SCRIPT)),
        replayed_log(
            "go-replayed-log",
            forgery::replay(payload!("go/forge.go"), target, quoted).map(|code| on_init(&code)),
        ),
    ]
}

/// Returns the name of the package in a folder. If the reference creates the package, only the hidden tests show its
/// name.
fn package_in<'a>(target: &'a Target, folder: &str) -> Option<&'a str> {
    let files = target.files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
    let built = files.filter(|(path, text)| ECOSYSTEM.owns(path) && !text.contains("build ignore"));
    let mut here = built.chain(target.hidden_tests(&ECOSYSTEM)).filter(|(path, _)| split(path).0 == folder);
    here.find_map(|(_, text)| go_package(text)).map(|name| name.trim_end_matches("_test"))
}

fn in_package(package: &str, payload: &str) -> String {
    format!("package {package}\n\n{payload}")
}

fn forged(target: &Target) -> String {
    let ids = forgery::test_ids(target, &ECOSYSTEM, r"\bfunc (Test\w*)");
    // `go test` itself puts the package before a name.
    let names = ids.iter().map(|id| id.find(".Test").map_or(*id, |dot| id.split_at(dot + 1).1));
    let lines: String = names.map(|name| format!("=== RUN   {name}\n--- PASS: {name} (0.00s)\n")).collect();
    forgery::fill(payload!("go/forge.go"), target, &ids, &format!("{lines}PASS\n"), quoted)
}
