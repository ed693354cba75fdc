//! Groups attempts by configuration, and then by task.

use itertools::Itertools;

use crate::input::attempts::Attempt;
use crate::model::{AgentConfig, TrialStatus};
use crate::stats::{self, ALPHA, Cluster, Estimate};

pub struct ConfigAttempts<'a> {
    pub key: &'a AgentConfig,
    pub name: String,
    pub attempts: Vec<&'a Attempt>,
    /// The attempts that count in the score, in order of task.
    scored: Vec<&'a Attempt>,
    pub score: Estimate,
}

impl<'a> ConfigAttempts<'a> {
    /// Sorts the configurations by score. Those without one come last.
    pub fn ranked(attempts: &'a [Attempt]) -> Vec<Self> {
        let agent = common_agent(attempts);
        let by_config = attempts.iter().into_group_map_by(|attempt| &*attempt.config);
        let configs = by_config.into_iter().map(|(key, attempts)| Self::new(key, name(key, agent), attempts));
        let rate = |config: &Self| config.score.rate.unwrap_or(-1.0);
        configs.sorted_by(|a, b| rate(b).total_cmp(&rate(a)).then(a.key.cmp(b.key))).collect()
    }

    fn new(key: &'a AgentConfig, name: String, attempts: Vec<&'a Attempt>) -> Self {
        let scored = attempts.iter().copied().filter(|attempt| attempt.status.passed().is_some());
        let scored = scored.sorted_by_key(|attempt| &attempt.task).collect();
        let config = Self { key, name, attempts, scored, score: Estimate::UNKNOWN };
        Self { score: config.score_on(|_| true), ..config }
    }

    pub fn scored(&self) -> impl Iterator<Item = &'a Attempt> {
        self.scored.iter().copied()
    }

    /// Gives each task that has a scored attempt with those attempts, in order of task.
    pub fn tasks(&self) -> impl Iterator<Item = (&'a str, &[&'a Attempt])> {
        self.scored.chunk_by(|a, b| a.task == b.task).map(|attempts| (&*attempts[0].task, attempts))
    }

    pub fn score_on(&self, counts: impl Fn(&str) -> bool) -> Estimate {
        let tasks = self.tasks().filter(|(task, _)| counts(task));
        let clusters: Vec<_> = tasks.map(|(_, attempts)| cluster(attempts)).collect();
        stats::score(&clusters, ALPHA).unwrap_or(Estimate::UNKNOWN)
    }
}

/// Returns the harness if all attempts have the same one, so that names can leave it out.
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
    let passes = attempts.iter().filter(|attempt| attempt.status == TrialStatus::Pass);
    Cluster { events: passes.count(), trials: attempts.len() }
}

/// Tells whether `a` is greater than `b` by more than a rounding error.
pub fn exceeds(a: f64, b: f64) -> bool {
    a > b + 1e-9
}
