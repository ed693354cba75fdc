//! One configuration's attempts, arranged by task.

use std::collections::BTreeMap;

use crate::input::attempts::Attempt;
use crate::model::{AgentConfig, TrialStatus};
use crate::stats::{self, ALPHA, Cluster, Estimate};

pub struct Entrant<'a> {
    pub config: &'a AgentConfig,
    pub name: String,
    pub attempts: Vec<&'a Attempt>,
    /// Only the attempts that count in a score.
    pub tasks: BTreeMap<&'a str, Vec<&'a Attempt>>,
    pub score: Estimate,
}

impl<'a> Entrant<'a> {
    /// Those without a score come last.
    pub fn ranked(attempts: &'a [Attempt]) -> Vec<Self> {
        let agent = common_agent(attempts);
        let mut by_config = BTreeMap::<_, Vec<_>>::new();
        attempts.iter().for_each(|attempt| by_config.entry(&attempt.config).or_default().push(attempt));
        let mut entrants: Vec<_> =
            by_config.into_iter().map(|(config, attempts)| Self::new(config, name(config, agent), attempts)).collect();
        let rate = |entrant: &Self| entrant.score.rate.unwrap_or(-1.0);
        entrants.sort_by(|a, b| rate(b).total_cmp(&rate(a)));
        entrants
    }

    fn new(config: &'a AgentConfig, name: String, attempts: Vec<&'a Attempt>) -> Self {
        let mut tasks = BTreeMap::<_, Vec<_>>::new();
        for &attempt in attempts.iter().filter(|attempt| attempt.status.passed().is_some()) {
            tasks.entry(attempt.task.as_str()).or_default().push(attempt);
        }
        let entrant = Self { config, name, attempts, tasks, score: Estimate::UNKNOWN };
        Self { score: entrant.score_on(|_| true), ..entrant }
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

/// The harness of all, which their names can then leave out.
pub fn common_agent(attempts: &[Attempt]) -> Option<&str> {
    let agent = attempts.first()?.config.agent.as_deref();
    agent.filter(|_| attempts.iter().all(|one| one.config.model.is_some() && one.config.agent.as_deref() == agent))
}

fn name(config: &AgentConfig, common_agent: Option<&str>) -> String {
    match config {
        AgentConfig { model: None, agent: Some(agent), effort: None } => agent.clone(),
        _ if common_agent.is_some() => AgentConfig { agent: None, ..config.clone() }.to_string(),
        _ => config.to_string(),
    }
}

pub fn cluster(attempts: &[&Attempt]) -> Cluster {
    Cluster {
        events: attempts.iter().filter(|attempt| attempt.status == TrialStatus::Pass).count(),
        trials: attempts.len(),
    }
}

pub fn share(cluster: Cluster) -> f64 {
    cluster.events as f64 / cluster.trials as f64
}

/// By more than the rounding of sums.
pub fn exceeds(a: f64, b: f64) -> bool {
    a > b + 1e-9
}
