//! Who is really ahead: every two configurations, on the tasks that both ran.

use std::collections::HashSet;

use serde::Serialize;

use super::Measure;
use super::entrant::{Entrant, cluster, share};
use crate::stats::{self, ALPHA, Difference};

pub const GAP_TO_PLAN_FOR: f64 = 0.1;
const POWER: f64 = 0.8;

#[derive(Debug, Serialize)]
pub struct Pair {
    /// Positions in the board's `configs`.
    pub first: usize,
    pub second: usize,
    /// One model at one effort, under two harnesses.
    pub same_model: bool,
    pub tasks: usize,
    /// Tasks on which that one did better.
    pub first_wins: usize,
    pub second_wins: usize,
    /// The first's score minus the second's.
    pub lead: Difference,
    /// The lead holds even though all pairs are compared at once.
    pub clear: bool,
    /// To find a gap of 10 points four times in five; `None` when these tasks show no spread to go by.
    pub tasks_needed: Option<usize>,
    /// On the shared tasks.
    pub median_output_tokens: [Option<f64>; 2],
}

impl Pair {
    /// On their shared tasks, the one with the lower score can be ahead.
    pub fn winner_and_loser(&self) -> Option<(usize, usize)> {
        self.clear.then_some(if self.lead.low > 0.0 { (self.first, self.second) } else { (self.second, self.first) })
    }
}

pub fn pairs(entrants: &[Entrant]) -> Vec<Pair> {
    let scored: Vec<_> = entrants.iter().enumerate().filter(|(_, entrant)| !entrant.tasks.is_empty()).collect();
    let claims = scored.len() * scored.len().saturating_sub(1) / 2;
    let rivals = scored.iter().flat_map(|a| scored.iter().filter(|b| a.0 < b.0).map(move |b| (*a, *b)));
    rivals.map(|(a, b)| pair(a, b, ALPHA / claims as f64)).collect()
}

fn pair((first, a): (usize, &Entrant), (second, b): (usize, &Entrant), strict_alpha: f64) -> Pair {
    let shared: Vec<_> = a.tasks.iter().filter_map(|(task, own)| Some([own, b.tasks.get(task)?])).collect();
    let clusters: Vec<_> = shared.iter().map(|[a, b]| (cluster(a), cluster(b))).collect();
    let gaps: Vec<_> = clusters.iter().map(|&(a, b)| share(a) - share(b)).collect();
    let lead = |alpha| stats::lead(&clusters, alpha).unwrap_or(Difference::UNKNOWN);
    let tokens = |side: usize| Measure::OutputTokens.median(shared.iter().flat_map(|both| both[side]).copied());
    let (a, b) = (a.config, b.config);
    Pair {
        first,
        second,
        same_model: (&a.model, &a.effort) == (&b.model, &b.effort),
        tasks: shared.len(),
        first_wins: gaps.iter().filter(|gap| **gap > 0.0).count(),
        second_wins: gaps.iter().filter(|gap| **gap < 0.0).count(),
        lead: lead(ALPHA),
        clear: lead(strict_alpha).excludes_zero(),
        tasks_needed: deviation(&gaps).and_then(|spread| stats::tasks_for_gap(GAP_TO_PLAN_FOR, spread, POWER, ALPHA)),
        median_output_tokens: [0, 1].map(|side| Some(tokens(side)?.value)),
    }
}

fn deviation(values: &[f64]) -> Option<f64> {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (squares > 1e-12).then(|| (squares / (n - 1.0)).sqrt())
}

/// Of the first `scored` positions. Groups may overlap.
pub fn groups(scored: usize, pairs: &[Pair]) -> Vec<Vec<usize>> {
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
