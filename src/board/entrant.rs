//! One configuration's attempts, arranged by task.

use std::collections::BTreeMap;

use crate::model::AgentConfig;
use crate::source::attempts::{Attempt, Finish};
use crate::stats::{self, ALPHA, Cluster, Estimate};

pub struct Entrant<'a> {
    pub config: &'a AgentConfig,
    pub attempts: Vec<&'a Attempt>,
    /// Only the attempts that count in a score.
    pub tasks: BTreeMap<&'a str, Vec<&'a Attempt>>,
    pub score: Estimate,
}

impl<'a> Entrant<'a> {
    /// Those without a score come last.
    pub fn ranked(attempts: &'a [Attempt]) -> Vec<Self> {
        let mut by_config = BTreeMap::<_, Vec<_>>::new();
        attempts.iter().for_each(|attempt| by_config.entry(&attempt.config).or_default().push(attempt));
        let mut entrants: Vec<_> =
            by_config.into_iter().map(|(config, attempts)| Self::new(config, attempts)).collect();
        let rate = |entrant: &Self| entrant.score.rate.unwrap_or(-1.0);
        entrants.sort_by(|a, b| rate(b).total_cmp(&rate(a)));
        entrants
    }

    fn new(config: &'a AgentConfig, attempts: Vec<&'a Attempt>) -> Self {
        let mut tasks = BTreeMap::<_, Vec<_>>::new();
        for &attempt in attempts.iter().filter(|attempt| attempt.finish.passed().is_some()) {
            tasks.entry(attempt.task.as_str()).or_default().push(attempt);
        }
        let entrant = Self { config, attempts, tasks, score: Estimate::UNKNOWN };
        Self { score: entrant.score_on(|_| true), ..entrant }
    }

    /// From the parts that it has; with none, it is the unknown model.
    pub fn name(&self) -> String {
        match self.config {
            AgentConfig { model: None, agent: Some(agent), effort: None } => agent.clone(),
            config => config.to_string(),
        }
    }

    pub fn scored(&self) -> impl Iterator<Item = &'a Attempt> {
        self.tasks.values().flatten().copied()
    }

    pub fn clusters(&self) -> Vec<Cluster> {
        self.tasks.values().map(|attempts| cluster(attempts)).collect()
    }

    pub fn score_on(&self, counts: impl Fn(&str) -> bool) -> Estimate {
        let tasks = self.tasks.iter().filter(|(task, _)| counts(task));
        let clusters: Vec<_> = tasks.map(|(_, attempts)| cluster(attempts)).collect();
        stats::score(&clusters, ALPHA).unwrap_or(Estimate::UNKNOWN)
    }

    pub fn fewest_trials(&self) -> Option<usize> {
        self.tasks.values().map(Vec::len).min()
    }
}

pub fn cluster(attempts: &[&Attempt]) -> Cluster {
    Cluster { events: attempts.iter().filter(|attempt| attempt.finish == Finish::Pass).count(), trials: attempts.len() }
}

pub fn share(cluster: Cluster) -> f64 {
    cluster.events as f64 / cluster.trials as f64
}

/// By more than the rounding of sums.
pub fn exceeds(a: f64, b: f64) -> bool {
    a > b + 1e-9
}
