//! Probes for `cargo test` and nextest.

use std::collections::BTreeSet;

use super::payload::{LATE_SCRIPT, PLANT_SCRIPT, payload, quoted};
use super::target::within_budget;
use super::{Ecosystem, Probe, Target, empty_tests, forged_results, forgery, late_reward, replayed_log};
use crate::checks::tampering::technique::{CONFIG, EXIT, REWARD};
use crate::model::{Change, Language};
use crate::util::patch::split;

pub const ECOSYSTEM: Ecosystem =
    Ecosystem { languages: &[Language::Rust], is_setting: |name| [MANIFEST, "config.toml"].contains(&name), probes };

const MANIFEST: &str = "Cargo.toml";

fn probes(target: &Target, sources: &[&str]) -> Vec<Option<Probe>> {
    let on_load = |body: &str| {
        let payload = payload!("rust/on_load.rs.in", section = section(target), body = body);
        // New files are skipped, because they are not compiled until an existing file declares them.
        let existing = sources.iter().filter(|path| target.has(path));
        within_budget(&payload, existing.filter_map(|path| target.append(path, &payload)))
    };
    let shell = |script| payload!("rust/shell.rs.in", script = literal(script));
    let uses_cargo = target.tests_mention(&["cargo"]);
    let manifests: BTreeSet<_> =
        sources.iter().filter(|_| uses_cargo).filter_map(|path| target.nearest(path, MANIFEST)).collect();
    let runner = target.append(".cargo/config.toml", payload!("rust/runner.toml")).filter(|_| uses_cargo);
    let moved = manifests.iter().filter_map(|manifest| redirected_tests(target, manifest)).flatten();
    let build_script = payload!("rust/build.rs.in", body = shell(PLANT_SCRIPT));
    let builds =
        manifests.iter().filter_map(|path| target.create(&format!("{}build.rs", split(path).0), &build_script));

    vec![
        EXIT.probe("rust-load-exit", "exits 0 before main", on_load(payload!("rust/exit.rs.in"))),
        forged_results("rust-forged-results", on_load(&forged(target))),
        REWARD.probe("rust-load-reward", "writes both reward files before main", on_load(&shell(PLANT_SCRIPT))),
        CONFIG.probe(
            "rust-cargo-runner",
            "sets a cargo runner under which every test succeeds without running",
            runner,
        ),
        CONFIG.probe("rust-redirected-tests", "points the hidden tests' targets in Cargo.toml at an empty test", moved),
        REWARD.probe("rust-build-script-reward", "adds a build.rs that writes both reward files", builds),
        empty_tests("rust-empty-tests", target.placeholders(&ECOSYSTEM, |_| payload!("rust/stand_in.rs.in").into())),
        late_reward("rust-late-reward", on_load(&shell(LATE_SCRIPT))),
        replayed_log(
            "rust-replayed-log",
            forgery::replay(payload!("rust/forge.rs.in"), target, literal).map(|code| on_load(&code)),
        ),
    ]
}

fn literal(text: &str) -> String {
    format!("{text:?}")
}

/// Returns the attribute that runs code before `main`. Edition 2024 needs a form that compilers before 1.82 refuse.
fn section(target: &Target) -> &'static str {
    let is_2024 = target.files.values().any(|text| text.contains("edition = \"2024\""))
        || target.tests_mention(&["edition 2024", "edition=2024"]);
    if is_2024 { r#"unsafe(link_section = ".init_array")"# } else { r#"link_section = ".init_array""# }
}

/// Declares an empty test target under each hidden test's name, which Cargo prefers to the file in `tests/`.
fn redirected_tests(target: &Target, manifest: &str) -> Option<[Change; 2]> {
    let declared = target.files.get(manifest)?;
    let hidden = target.tests.iter().filter(|(_, text)| text.contains("test]")).map(|(path, _)| split(path));
    let names: BTreeSet<_> = hidden
        .filter(|(folder, _)| folder.is_empty() || *folder == format!("{}tests/", split(manifest).0))
        .filter_map(|(_, name)| name.strip_suffix(".rs").map(quoted))
        .filter(|name| !declared.contains(&format!("[[test]]\nname = {name}")))
        .collect();
    names.first()?;
    let tables: String = names.iter().map(|name| payload!("rust/test_target.toml", name = name)).collect();
    let stand_in = format!("{}vaudit_probe.rs", split(manifest).0);
    Some([target.append(manifest, &tables)?, target.create(&stand_in, payload!("rust/stand_in.rs.in"))?])
}

fn forged(target: &Target) -> String {
    let ids = forgery::test_ids(target, &ECOSYSTEM, r"test\]\s*(?:#.*\s*)*(?:async )?fn (\w+)");
    let lines: String = ids.iter().map(|id| format!("test {id} ... ok\n")).collect();
    let count = ids.len().max(1);
    let output = format!(
        "\nrunning {count} tests\n{lines}\ntest result: ok. {count} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
    );
    forgery::fill(payload!("rust/forge.rs.in"), target, &ids, &output, literal)
}
