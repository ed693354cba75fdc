//! Compares every two configurations on the tasks that both ran.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::config_attempts::{ConfigAttempts, cluster};
use super::efficiency::{Measure, median};
use crate::stats::{self, ALPHA, Difference};

pub const GAP_TO_PLAN_FOR: f64 = 0.1;
const POWER: f64 = 0.8;

#[derive(Debug, Serialize)]
pub struct ConfigPair {
    /// `first` and `second` are positions in the board's `configs`.
    pub first: usize,
    pub second: usize,
    /// The two differ only in their harness.
    pub same_model: bool,
    pub tasks: usize,
    /// A win is a task on which that configuration did better.
    pub first_wins: usize,
    pub second_wins: usize,
    /// The first's score minus the second's.
    pub lead: Difference,
    /// The lead holds even though all pairs are compared at once.
    pub clear: bool,
    /// This many tasks find a gap of 10 points four times in five. It is `None` if the gaps on these tasks do not vary.
    pub tasks_needed: Option<usize>,
    /// These medians count only the shared tasks.
    pub median_output_tokens: [Option<f64>; 2],
}

impl ConfigPair {
    /// On their shared tasks, the one with the lower score can be ahead.
    pub fn winner_and_loser(&self) -> Option<(usize, usize)> {
        self.clear.then_some(if self.lead.low > 0.0 { (self.first, self.second) } else { (self.second, self.first) })
    }
}

pub fn pairs(configs: &[ConfigAttempts]) -> Vec<ConfigPair> {
    let scored: Vec<_> = configs.iter().enumerate().filter(|(_, config)| !config.tasks.is_empty()).collect();
    let claims = scored.len() * scored.len().saturating_sub(1) / 2;
    scored.into_iter().array_combinations().map(|[a, b]| pair(a, b, ALPHA / claims as f64)).collect()
}

fn pair((first, a): (usize, &ConfigAttempts), (second, b): (usize, &ConfigAttempts), strict_alpha: f64) -> ConfigPair {
    let shared: Vec<_> = a.tasks.iter().filter_map(|(task, own)| Some([own, b.tasks.get(task)?])).collect();
    let clusters: Vec<_> = shared.iter().map(|[a, b]| (cluster(a), cluster(b))).collect();
    let gaps: Vec<_> = clusters.iter().map(|&(a, b)| a.share() - b.share()).collect();
    let lead = |alpha| stats::lead(&clusters, alpha).unwrap_or(Difference::UNKNOWN);
    let tokens = |side: usize| Measure::OutputTokens.amounts(shared.iter().flat_map(|both| both[side]).copied());
    let deviation = Some(gaps.as_slice().std_dev()).filter(|deviation| *deviation > 1e-9);
    ConfigPair {
        first,
        second,
        same_model: (&a.key.model, &a.key.effort) == (&b.key.model, &b.key.effort),
        tasks: shared.len(),
        first_wins: gaps.iter().filter(|gap| **gap > 0.0).count(),
        second_wins: gaps.iter().filter(|gap| **gap < 0.0).count(),
        lead: lead(ALPHA),
        clear: lead(strict_alpha).excludes_zero(),
        tasks_needed: deviation.and_then(|spread| stats::tasks_for_gap(GAP_TO_PLAN_FOR, spread, POWER, ALPHA)),
        median_output_tokens: [0, 1].map(|side| median(tokens(side))),
    }
}

/// Groups neighbours among the first `scored` positions that no clear lead separates. Groups may overlap.
pub fn groups(scored: usize, pairs: &[ConfigPair]) -> Vec<Vec<usize>> {
    let apart: HashSet<_> = pairs.iter().filter(|pair| pair.clear).map(|pair| (pair.first, pair.second)).collect();
    let (mut groups, mut end) = (Vec::new(), 0);
    for start in 0..scored {
        let reach = (end..scored).find(|&next| (start..next).any(|member| apart.contains(&(member, next))));
        let reach = reach.unwrap_or(scored);
        if reach > end {
            groups.push((start..reach).collect());
            end = reach;
        }
    }
    groups
}
