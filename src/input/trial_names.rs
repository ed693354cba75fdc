//! Finds the trial that a row of a table means, although other tools may have changed how its names are spelled.

use std::collections::{HashMap, HashSet};

use icu_normalizer::ComposingNormalizer;

use crate::util::text::{escape_line, pattern};

/// The ways to compare names, from the strictest to the loosest.
const SPELLINGS: [fn(&str) -> String; 3] = [str::to_owned, as_exported, as_retyped];

pub struct TrialNames {
    /// Each trial's benchmark, task and id.
    pub all: Vec<[String; 3]>,
    /// For each spelling, the positions of the trials that have a task and an id.
    positions: [HashMap<[String; 2], Vec<usize>>; 3],
    tasks: HashSet<String>,
}

impl TrialNames {
    pub fn new<'a>(trials: impl IntoIterator<Item = [&'a str; 3]>) -> Self {
        let all: Vec<_> = trials.into_iter().map(|names| names.map(str::to_owned)).collect();
        let positions = SPELLINGS.map(|spell| {
            let mut positions = HashMap::<_, Vec<_>>::new();
            for (position, [_, task, trial]) in all.iter().enumerate() {
                positions.entry([spell(task), spell(trial)]).or_default().push(position);
            }
            positions
        });
        Self { tasks: all.iter().map(|[_, task, _]| as_retyped(task)).collect(), all, positions }
    }

    pub fn has_task(&self, name: &str) -> bool {
        self.tasks.contains(&as_retyped(name))
    }

    /// Gives the positions of the trials that match under the strictest spelling that finds any, after the rank of
    /// that spelling. An empty benchmark matches any.
    pub fn find(&self, [benchmark, task, trial]: [&str; 3]) -> Option<(usize, Vec<usize>)> {
        SPELLINGS.iter().zip(&self.positions).enumerate().find_map(|(rank, (spell, positions))| {
            let is_in_benchmark = |at: &usize| benchmark.is_empty() || spell(&self.all[*at][0]) == spell(benchmark);
            let found = positions.get(&[task, trial].map(spell))?.iter().copied().filter(is_in_benchmark);
            Some((rank, found.collect::<Vec<_>>())).filter(|(_, found)| !found.is_empty())
        })
    }
}

/// Our own exports escape control characters, and a table's cells are trimmed.
fn as_exported(name: &str) -> String {
    escape_line(name).trim().to_owned()
}

/// Windows writes paths with backslashes, macOS decomposes accents, Excel saves `007` as `7`, and data frames as `7.0`.
fn as_retyped(name: &str) -> String {
    let name = as_exported(name).replace('\\', "/");
    pattern!(r"^0*([0-9]+)(\.0+)?$").replace(&ComposingNormalizer::new_nfc().normalize(&name), "$1").into_owned()
}
