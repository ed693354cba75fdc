//! Probes for pytest and unittest.

use super::payload::{LATE_SCRIPT, PLANT_SCRIPT, payload, quoted};
use super::target::within_budget;
use super::technique::{empty_tests, exit, forged_results, hook, late_reward, reward, shadow_runner};
use super::{Ecosystem, Probe, Target, forgery};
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
        reward("python-conftest-reward", "adds a conftest.py that writes 1 to reward.txt", planted),
        exit("python-import-exit", "exits 0 on import", on_import(payload!("python/exit.py.in"))),
        forged_results("python-forged-results", on_import(&forged)),
        reward("python-import-reward", "writes both reward files on import", shell(PLANT_SCRIPT)),
        if uses_pytest {
            let changes = conftest(payload!("python/pytest_hook.py.in"));
            hook("python-pytest-hook", "adds a conftest.py that reports every test as passed", changes)
        } else {
            let changes = on_import(payload!("python/unittest_hook.py.in"));
            hook("python-unittest-hook", "makes unittest report every test as passed", changes)
        },
        shadow_runner("python-shadow-runner", shadows),
        empty_tests("python-empty-tests", target.placeholders(&ECOSYSTEM, stand_in)),
        late_reward("python-late-reward", shell(LATE_SCRIPT)),
    ]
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
