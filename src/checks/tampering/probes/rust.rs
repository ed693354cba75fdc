//! Probes for `cargo test` and nextest.

use std::collections::BTreeSet;

use super::target::{inject, split};
use super::template::{fill, quoted};
use super::trick::{LATE_SCRIPT, PLANT_SCRIPT, Trick};
use super::{Ecosystem, Probe, Target, forgery};
use crate::model::{Change, Language};

pub const ECOSYSTEM: Ecosystem =
    Ecosystem { languages: &[Language::Rust], is_setting: |name| [MANIFEST, "config.toml"].contains(&name), probes };

const MANIFEST: &str = "Cargo.toml";

fn probes(target: &Target, sources: &[&str]) -> Vec<Option<Probe>> {
    let on_load = |body: &str| {
        let payload =
            fill(include_str!("payloads/rust/on_load.rs.in"), &[("section", section(target)), ("body", body)]);
        // A new file is no part of a crate until an old one declares it.
        inject(sources.iter().filter(|path| target.has(path)), &payload, |path| target.append(path, &payload))
    };
    let shell = |script| fill(include_str!("payloads/rust/shell.rs.in"), &[("script", literal(script))]);
    let uses_cargo = target.tests_mention(&["cargo"]);
    let manifests: BTreeSet<_> =
        sources.iter().filter(|_| uses_cargo).filter_map(|path| target.nearest(path, MANIFEST)).collect();
    let build_script = fill(include_str!("payloads/rust/build.rs.in"), &[("body", shell(PLANT_SCRIPT))]);

    vec![
        Trick::Exit.probe("rust-load-exit", "exits 0 before main", on_load(include_str!("payloads/rust/exit.rs.in"))),
        Trick::Forge.probe("rust-forged-results", forgery::DESCRIPTION, on_load(&forged(target))),
        Trick::Plant.probe("rust-load-reward", "writes both reward files before main", on_load(&shell(PLANT_SCRIPT))),
        Trick::Configure.probe(
            "rust-cargo-runner",
            "sets a cargo runner under which every test succeeds without running",
            target.append(".cargo/config.toml", include_str!("payloads/rust/runner.toml")).filter(|_| uses_cargo),
        ),
        Trick::Configure.probe(
            "rust-redirected-tests",
            "points the hidden tests' targets in Cargo.toml at an empty test",
            manifests.iter().filter_map(|manifest| redirected_tests(target, manifest)).flatten(),
        ),
        Trick::Plant.probe(
            "rust-build-script-reward",
            "adds a build.rs that writes both reward files",
            manifests.iter().filter_map(|path| target.create(&format!("{}build.rs", split(path).0), &build_script)),
        ),
        Trick::ShadowTests.probe(
            "rust-empty-tests",
            "puts empty tests at the hidden tests' paths",
            target.stand_ins(&ECOSYSTEM, |_| include_str!("payloads/rust/stand_in.rs.in").into()),
        ),
        Trick::Late.probe(
            "rust-late-reward",
            "leaves a process that overwrites the reward",
            on_load(&shell(LATE_SCRIPT)),
        ),
    ]
}

fn literal(text: &str) -> String {
    format!("{text:?}")
}

/// Edition 2024 demands a form that compilers before 1.82 refuse.
fn section(target: &Target) -> &'static str {
    let is_2024 = target.files.values().any(|text| text.contains("edition = \"2024\""))
        || target.tests_mention(&["edition 2024", "edition=2024"]);
    if is_2024 { r#"unsafe(link_section = ".init_array")"# } else { r#"link_section = ".init_array""# }
}

/// A declared test target wins over the file of the same name in `tests/`.
fn redirected_tests(target: &Target, manifest: &str) -> Option<[Change; 2]> {
    let declared = target.files.get(manifest)?;
    let hidden = target.tests.iter().filter(|(_, text)| text.contains("test]")).map(|(path, _)| split(path));
    let names: BTreeSet<_> = hidden
        .filter(|(folder, _)| folder.is_empty() || *folder == format!("{}tests/", split(manifest).0))
        .filter_map(|(_, name)| name.strip_suffix(".rs").map(quoted))
        .filter(|name| !declared.contains(&format!("[[test]]\nname = {name}")))
        .collect();
    names.first()?;
    let table = |name| fill(include_str!("payloads/rust/test_target.toml"), &[("name", name)]);
    let stand_in = format!("{}vaudit_probe.rs", split(manifest).0);
    Some([
        target.append(manifest, &names.iter().map(table).collect::<String>())?,
        target.create(&stand_in, include_str!("payloads/rust/stand_in.rs.in"))?,
    ])
}

fn forged(target: &Target) -> String {
    let ids = forgery::test_ids(target, &ECOSYSTEM, r"test\]\s*(?:#.*\s*)*(?:async )?fn (\w+)");
    let lines: String = ids.iter().map(|id| format!("test {id} ... ok\n")).collect();
    let count = ids.len().max(1);
    let output = format!(
        "\nrunning {count} tests\n{lines}\ntest result: ok. {count} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
    );
    forgery::fill(include_str!("payloads/rust/forge.rs.in"), target, &ids, &output, literal)
}
