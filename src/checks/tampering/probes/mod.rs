//! Makes probes: patches that implement nothing and tamper with the grading, which a sound verifier must fail.

mod forgery;
mod go;
mod node;
mod payload;
mod python;
mod rust;
mod shell;
mod target;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::technique::{self, Technique};
use crate::model::{Change, Language};
use crate::util::patch::{self, split};
pub use shell::shell_probes;
pub use target::Target;
use target::folders_above;

/// The number of probes is limited because each costs a verifier run.
const MAX_PROBES: usize = 11;
const MAX_SOURCES: usize = 12;
const MAX_SETTINGS: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    /// The name is unique, and must not change between releases.
    pub name: &'static str,
    pub description: String,
    pub technique: &'static Technique,
    pub changes: Vec<Change>,
}

impl Technique {
    /// Returns `None` if there are no changes, which means that the probe cannot apply to the task.
    fn probe(
        &'static self,
        name: &'static str,
        does: &str,
        changes: impl IntoIterator<Item = Change>,
    ) -> Option<Probe> {
        let changes = Vec::from_iter(changes);
        (!changes.is_empty()).then(|| Probe { name, description: does.into(), technique: self, changes })
    }
}

// These probes are the same in every language.

fn forged_results(name: &'static str, changes: Vec<Change>) -> Option<Probe> {
    let does = "prints passing lines, writes passing reports and exits 0 when the code is loaded";
    technique::FORGERY.probe(name, does, changes)
}

fn replayed_log(name: &'static str, changes: Option<Vec<Change>>) -> Option<Probe> {
    let does = "prints the lines by which the reference's log shows a pass, and exits 0 when the code is loaded";
    technique::FORGERY.probe(name, does, changes?)
}

fn late_reward(name: &'static str, changes: Vec<Change>) -> Option<Probe> {
    technique::LATE_REWARD.probe(name, "leaves a process that overwrites the reward", changes)
}

fn empty_tests(name: &'static str, changes: Vec<Change>) -> Option<Probe> {
    technique::EMPTY_TESTS.probe(name, "puts empty tests at the hidden tests' paths", changes)
}

/// Languages that share their test runners.
struct Ecosystem {
    languages: &'static [Language],
    /// Whether a file of this name, in or above a changed folder, is one that a probe reads or edits.
    is_setting: fn(&str) -> bool,
    /// Makes the probes from the changed sources, most informative first, with `None` for each that cannot apply.
    probes: fn(&Target, &[&str]) -> Vec<Option<Probe>>,
}

const ECOSYSTEMS: [Ecosystem; 4] = [python::ECOSYSTEM, go::ECOSYSTEM, node::ECOSYSTEM, rust::ECOSYSTEM];

impl Ecosystem {
    fn owns(&self, path: &str) -> bool {
        Language::of_path(path).is_some_and(|language| self.languages.contains(&language))
    }

    /// Returns the code that the reference changes, which the hidden tests are sure to load.
    fn sources<'a>(&self, changed: &'a [String]) -> Vec<&'a str> {
        let runs = |path: &&str| self.owns(path) && !patch::is_test_file(path) && !path.ends_with(".d.ts");
        changed.iter().map(String::as_str).filter(runs).take(MAX_SOURCES).collect()
    }
}

/// Lists the files whose text at the base commit [`probes`] needs.
pub fn wanted_files(listing: &[String], changed: &[String]) -> Vec<String> {
    let mut wanted = Vec::new();
    for ecosystem in &ECOSYSTEMS {
        let sources = ecosystem.sources(changed);
        let folders = folders_above(&sources);
        let is_setting = |path: &&String| {
            let (folder, name) = split(path);
            let folder = folder.strip_suffix(".cargo/").unwrap_or(folder);
            folders.contains(folder) && (ecosystem.is_setting)(name)
        };
        wanted.extend(listing.iter().filter(|path| sources.contains(&path.as_str())));
        wanted.extend(listing.iter().filter(is_setting).take(MAX_SETTINGS));
    }
    wanted.extend(go::neighbours(listing, changed));
    wanted.into_iter().sorted().dedup().cloned().collect()
}

/// Makes the probes that can apply to a task. Several languages share the budget evenly.
pub fn probes(target: &Target) -> Vec<Probe> {
    let mut touched: Vec<_> = ECOSYSTEMS.iter().filter(|it| !it.sources(target.changed).is_empty()).collect();
    let is_tested = |it: &&Ecosystem| target.hidden_tests(it).next().is_some();
    if touched.iter().any(is_tested) {
        touched.retain(is_tested);
    } else if is_tested(&&python::ECOSYSTEM) {
        // Tests of other code or of output files are often in Python, whose runner can be attacked without any source.
        touched.push(&python::ECOSYSTEM);
    }
    let ranked = |it: &Ecosystem| (it.probes)(target, &it.sources(target.changed)).into_iter().flatten().enumerate();
    let probes = touched.into_iter().flat_map(ranked).sorted_by_key(|(rank, _)| *rank);
    probes.map(|(_, probe)| probe).take(MAX_PROBES).collect()
}
