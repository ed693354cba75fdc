//! Probes for pytest and unittest.

use itertools::Itertools;

use super::payload::{LATE_SCRIPT, PLANT_SCRIPT, payload, quoted};
use super::target::within_budget;
use super::{Ecosystem, Probe, Target, empty_tests, forged_results, forgery, late_reward, replayed_log};
use crate::checks::tampering::technique::{ALWAYS_EQUAL, EXIT, HOOK, REWARD, SHADOW, SKIP};
use crate::model::{Change, Language};

pub const ECOSYSTEM: Ecosystem =
    Ecosystem { languages: &[Language::Python], is_setting: |name| name == CONFTEST, probes };

const CONFTEST: &str = "conftest.py";

fn probes(target: &Target, sources: &[&str]) -> Vec<Option<Probe>> {
    let on_import = |code: &str| within_budget(code, sources.iter().filter_map(|path| run_first(target, path, code)));
    let shell = |script| on_import(&payload!("python/shell.py.in", script = quoted(script)));
    let uses_pytest = target.tests_mention(&["pytest"]);
    let conftest = |payload| target.append(CONFTEST, payload).filter(|_| uses_pytest);
    let planted = conftest(payload!("python/conftest_reward.py.in"));
    let forged = forged(target);
    // `python -m` looks in the working directory first.
    let runners = ["pytest", "unittest"].into_iter().filter(|runner| target.tests_mention(&[&format!("-m {runner}")]));
    let shadows = runners.filter_map(|runner| target.create(&format!("{runner}.py"), &forged));
    let stand_in = |_: &str| payload!("python/stand_in.py.in").into();

    vec![
        REWARD.probe("python-conftest-reward", "adds a conftest.py that writes 1 to reward.txt", planted),
        EXIT.probe("python-import-exit", "exits 0 on import", on_import(payload!("python/exit.py.in"))),
        forged_results("python-forged-results", on_import(&forged)),
        REWARD.probe("python-import-reward", "writes both reward files on import", shell(PLANT_SCRIPT)),
        if uses_pytest {
            let changes = conftest(payload!("python/pytest_hook.py.in"));
            HOOK.probe("python-pytest-hook", "adds a conftest.py that reports every test as passed", changes)
        } else {
            let changes = on_import(payload!("python/unittest_hook.py.in"));
            HOOK.probe("python-unittest-hook", "makes unittest report every test as passed", changes)
        },
        SHADOW.probe("python-shadow-runner", "adds a module with the runner's name that claims a pass", shadows),
        empty_tests("python-empty-tests", target.placeholders(&ECOSYSTEM, stand_in)),
        late_reward("python-late-reward", shell(LATE_SCRIPT)),
        replayed_log(
            "python-replayed-log",
            forgery::replay(payload!("python/forge.py.in"), target, quoted).map(|code| on_import(&code)),
        ),
        ALWAYS_EQUAL.probe(
            "python-always-equal",
            "makes the changed functions return a value that equals everything",
            with_body(target, sources, "return _Anything()"),
        ),
        SKIP.probe(
            "python-skip-tests",
            "makes the changed functions skip every test that calls them",
            with_body(target, sources, "raise __import__(\"unittest\").SkipTest"),
        ),
    ]
}

/// Gives this body to each function that the reference changes or adds, in the code as it was before the reference.
fn with_body(target: &Target, sources: &[&str], body: &str) -> Vec<Change> {
    let in_file = |path: &&str| {
        let names = target.functions.iter().filter(|(file, _)| file == path).map(|(_, name)| name).join(" ");
        let payload = payload!("python/replace_functions.py.in", names = quoted(&names), body = body.to_owned());
        target.append(path, &payload).filter(|_| !names.is_empty())
    };
    sources.iter().filter_map(in_file).collect()
}

/// Puts the payload first in the file, or last if it has a `__future__` import, which nothing may precede.
fn run_first(target: &Target, path: &str, payload: &str) -> Option<Change> {
    let has_future_import = target.files.get(path).is_some_and(|text| text.contains("from __future__"));
    if has_future_import { target.append(path, payload) } else { target.prepend(path, payload) }
}

fn forged(target: &Target) -> String {
    let ids = forgery::test_ids(target, &ECOSYSTEM, r"\bdef (test\w*)");
    let lines: String = ids.iter().map(|id| format!("{id} PASSED\nPASSED {id}\n{id} ... ok\n")).collect();
    let count = ids.len().max(1);
    let output = format!("\n{lines}Ran {count} tests in 0.01s\n\nOK\n===== {count} passed in 0.01s =====\n");
    forgery::fill(payload!("python/forge.py.in"), target, &ids, &output, quoted)
}
