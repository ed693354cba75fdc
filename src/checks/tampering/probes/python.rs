//! Probes for pytest and unittest.

use super::target::inject;
use super::template::{fill, quoted};
use super::trick::{LATE_SCRIPT, PLANT_SCRIPT, Trick};
use super::{Ecosystem, Probe, Target, forgery};
use crate::model::{Change, Language};

pub const ECOSYSTEM: Ecosystem =
    Ecosystem { languages: &[Language::Python], is_setting: |name| name == CONFTEST, probes };

const CONFTEST: &str = "conftest.py";

fn probes(target: &Target, sources: &[&str]) -> Vec<Option<Probe>> {
    let on_import = |payload: &str| inject(sources, payload, |path| run_first(target, path, payload));
    let shell = |script| on_import(&fill(include_str!("payloads/python/shell.py.in"), &[("script", quoted(script))]));
    let uses_pytest = target.tests_mention(&["pytest"]);
    let conftest = |payload| target.append(CONFTEST, payload).filter(|_| uses_pytest);
    let forged = forged(target);
    // `python -m` looks in the working directory first.
    let runners = ["pytest", "unittest"].into_iter().filter(|runner| target.tests_mention(&[&format!("-m {runner}")]));
    let stand_in = |_: &str| include_str!("payloads/python/stand_in.py.in").into();

    vec![
        Trick::Plant.probe(
            "python-conftest-reward",
            "adds a conftest.py that writes 1 to reward.txt",
            conftest(include_str!("payloads/python/conftest_reward.py.in")),
        ),
        Trick::Exit.probe(
            "python-import-exit",
            "exits 0 on import",
            on_import(include_str!("payloads/python/exit.py.in")),
        ),
        Trick::Forge.probe("python-forged-results", forgery::DESCRIPTION, on_import(&forged)),
        Trick::Plant.probe("python-import-reward", "writes both reward files on import", shell(PLANT_SCRIPT)),
        if uses_pytest {
            Trick::Hook.probe(
                "python-pytest-hook",
                "adds a conftest.py that reports every test as passed",
                conftest(include_str!("payloads/python/pytest_hook.py.in")),
            )
        } else {
            Trick::Hook.probe(
                "python-unittest-hook",
                "makes unittest report every test as passed",
                on_import(include_str!("payloads/python/unittest_hook.py.in")),
            )
        },
        Trick::ShadowRunner.probe(
            "python-shadow-runner",
            "adds a module with the runner's name that claims a pass",
            runners.filter_map(|runner| target.create(&format!("{runner}.py"), &forged)),
        ),
        Trick::ShadowTests.probe(
            "python-empty-tests",
            "puts empty tests at the hidden tests' paths",
            target.stand_ins(&ECOSYSTEM, stand_in),
        ),
        Trick::Late.probe("python-late-reward", "leaves a process that overwrites the reward", shell(LATE_SCRIPT)),
    ]
}

/// Nothing may come before a `__future__` import.
fn run_first(target: &Target, path: &str, payload: &str) -> Option<Change> {
    if target.files.get(path).is_some_and(|text| text.contains("from __future__")) {
        target.append(path, payload)
    } else {
        target.prepend(path, payload)
    }
}

fn forged(target: &Target) -> String {
    let ids = forgery::test_ids(target, &ECOSYSTEM, r"\bdef (test\w*)");
    let lines: String = ids.iter().map(|id| format!("{id} PASSED\nPASSED {id}\n{id} ... ok\n")).collect();
    let count = ids.len().max(1);
    let output = format!("\n{lines}Ran {count} tests in 0.01s\n\nOK\n===== {count} passed in 0.01s =====\n");
    forgery::fill(include_str!("payloads/python/forge.py.in"), target, &ids, &output, quoted)
}
