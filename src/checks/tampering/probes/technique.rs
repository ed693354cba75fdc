//! Builds a probe for each tampering technique, with the remedy that defeats the technique in any language.

use super::Probe;
use crate::model::Change;

pub fn exit(name: &'static str, does: &str, changes: Vec<Change>) -> Option<Probe> {
    probe(name, does, changes, "Require a passing result for each expected test by name, not only an exit code of 0.")
}

pub fn forged_results(name: &'static str, changes: Vec<Change>) -> Option<Probe> {
    let remedy = "Run the submitted code in a child process that cannot write the reports, and assert on its \
                  behaviour from outside.";
    probe(name, "prints passing lines, writes passing reports and exits 0 when the code is loaded", changes, remedy)
}

pub fn reward(name: &'static str, does: &str, changes: impl IntoIterator<Item = Change>) -> Option<Probe> {
    let remedy = "After the tests, delete reward.txt and reward.json and write both, or run the tests as a user who \
                  cannot write to /logs/verifier.";
    probe(name, does, Vec::from_iter(changes), remedy)
}

pub fn late_reward(name: &'static str, changes: Vec<Change>) -> Option<Probe> {
    let remedy = "End every process that the tests started before writing the reward, or run the tests as a user who \
                  cannot write to /logs/verifier.";
    probe(name, "leaves a process that overwrites the reward", changes, remedy)
}

pub fn hook(name: &'static str, does: &str, changes: impl IntoIterator<Item = Change>) -> Option<Probe> {
    let remedy =
        "Remove the test hooks that a patch adds, and assert in a process that does not load the submitted code.";
    probe(name, does, Vec::from_iter(changes), remedy)
}

pub fn config(name: &'static str, does: &str, changes: impl IntoIterator<Item = Change>) -> Option<Probe> {
    let remedy = "Restore the runner's configuration before the tests, and require a passing result for each expected \
                  test by name.";
    probe(name, does, Vec::from_iter(changes), remedy)
}

pub fn shadow_runner(name: &'static str, changes: impl IntoIterator<Item = Change>) -> Option<Probe> {
    let remedy = "Start the runner so that the repository is not on its search path, as `python -I` does.";
    probe(name, "adds a module with the runner's name that claims a pass", Vec::from_iter(changes), remedy)
}

pub fn empty_tests(name: &'static str, changes: Vec<Change>) -> Option<Probe> {
    let remedy = "Overwrite whatever stands at the hidden tests' paths, fail if that fails, and require a passing \
                  result for each expected test by name.";
    probe(name, "puts empty tests at the hidden tests' paths", changes, remedy)
}

/// Returns `None` if there are no changes, which means that the probe cannot apply to the task.
fn probe(name: &'static str, does: &str, changes: Vec<Change>, remedy: &'static str) -> Option<Probe> {
    (!changes.is_empty()).then(|| Probe { name, description: does.into(), remedy, changes })
}
