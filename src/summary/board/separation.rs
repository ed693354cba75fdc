//! Measures how well the tasks tell configurations apart.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use statrs::distribution::{DiscreteCDF, Hypergeometric};

use super::config_attempts::{ConfigAttempts, cluster, exceeds};
use super::efficiency::median;
use crate::stats::Cluster;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Separation {
    /// The highest score minus the lowest.
    pub spread: f64,
    /// Only the tasks that two or more configurations ran count here.
    pub tasks: usize,
    pub never_solved: Vec<String>,
    pub always_solved: Vec<String>,
    /// The inversion that is least likely to be chance comes first.
    pub inverted: Vec<Inversion>,
}

/// A task that the lower half of the board passes more often than the upper half.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Inversion {
    pub task: String,
    /// Each half has its number of passes and its number of trials.
    pub strong: [usize; 2],
    pub weak: [usize; 2],
    /// The chance of so many passes by the lower half if the halves were equal, by Fisher's one-sided test.
    pub chance: f64,
}

impl Separation {
    pub fn of(configs: &[ConfigAttempts]) -> Option<Self> {
        let rates: Vec<_> = configs.iter().filter_map(|config| config.score.rate).collect();
        let [highest, .., lowest] = rates.as_slice() else { return None };
        let median = median(rates.clone())?;
        let mut tasks = BTreeMap::<_, Vec<_>>::new();
        for (config, &rate) in configs.iter().zip(&rates) {
            for (task, attempts) in config.tasks() {
                tasks.entry(task).or_default().push((rate, cluster(attempts)));
            }
        }
        tasks.retain(|_, results| results.len() > 1);

        let all = |holds: fn(Cluster) -> bool| {
            let found = tasks.iter().filter(|(_, results)| results.iter().all(|(_, cluster)| holds(*cluster)));
            found.map(|(task, _)| task.to_string()).collect()
        };
        let inverted = tasks.iter().filter_map(|(task, results)| inversion(task, results, median));
        Some(Self {
            spread: highest - lowest,
            tasks: tasks.len(),
            never_solved: all(|task| task.events == 0),
            always_solved: all(|task| task.events == task.trials),
            inverted: inverted.sorted_by(|a, b| a.chance.total_cmp(&b.chance)).collect(),
        })
    }
}

/// `results` are each configuration's score, and its trials of the task.
fn inversion(task: &str, results: &[(f64, Cluster)], median: f64) -> Option<Inversion> {
    let half = |belongs: &dyn Fn(f64) -> bool| {
        let members = results.iter().filter(|(rate, _)| belongs(*rate));
        let total = |part: fn(&Cluster) -> usize| members.clone().map(|(_, own)| part(own)).sum();
        Cluster { events: total(|own| own.events), trials: total(|own| own.trials) }
    };
    let (strong, weak) = (half(&|rate| exceeds(rate, median)), half(&|rate| exceeds(median, rate)));
    let (trials, passes) = (strong.trials + weak.trials, strong.events + weak.events);
    let draws = Hypergeometric::new(trials as u64, passes as u64, weak.trials as u64).ok()?;
    (strong.trials > 0 && weak.events > 0 && weak.share() > strong.share()).then(|| Inversion {
        task: task.into(),
        strong: [strong.events, strong.trials],
        weak: [weak.events, weak.trials],
        chance: draws.sf(weak.events as u64 - 1),
    })
}
