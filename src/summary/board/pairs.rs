//! Compares two configurations on the tasks that both ran.

use itertools::Itertools;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::config_attempts::{ConfigAttempts, cluster};
use super::efficiency::{Measure, median};
use super::leads::ClearLeads;
use crate::stats::{self, ALPHA, Difference};

pub const GAP_TO_PLAN_FOR: f64 = 0.1;
const POWER: f64 = 0.8;
/// On a board with no more pairs than this, all are notable.
const FEW_PAIRS: usize = 6;

/// Which pairs a board describes. Each takes long, and their number grows with the square of the configurations.
#[derive(Clone, Copy, PartialEq)]
pub enum PairScope {
    All,
    /// These are neighbours, and one model under different harnesses.
    Notable,
}

#[derive(Debug, Serialize, JsonSchema)]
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

pub fn of(scored: &[ConfigAttempts], leads: &ClearLeads, scope: PairScope) -> Vec<ConfigPair> {
    let wants_all = scope == PairScope::All || leads.pairs() <= FEW_PAIRS;
    let is_wanted = |&[a, b]: &[usize; 2]| wants_all || b == a + 1 || have_same_model(&scored[a], &scored[b]);
    let wanted = (0..scored.len()).array_combinations().filter(is_wanted).collect_vec();
    wanted.into_par_iter().map(|positions| pair(scored, positions, leads)).collect()
}

fn have_same_model(a: &ConfigAttempts, b: &ConfigAttempts) -> bool {
    (&a.key.model, &a.key.effort) == (&b.key.model, &b.key.effort)
}

fn pair(scored: &[ConfigAttempts], [first, second]: [usize; 2], leads: &ClearLeads) -> ConfigPair {
    let (a, b) = (&scored[first], &scored[second]);
    let tasks = a.tasks().merge_join_by(b.tasks(), |a, b| a.0.cmp(b.0));
    let shared: Vec<_> = tasks.filter_map(|task| task.both()).map(|((_, a), (_, b))| [a, b]).collect();
    let clusters: Vec<_> = shared.iter().map(|[a, b]| (cluster(a), cluster(b))).collect();
    let gaps: Vec<_> = clusters.iter().map(|&(a, b)| a.share() - b.share()).collect();
    let tokens = |side: usize| Measure::OutputTokens.amounts(shared.iter().flat_map(|both| both[side]).copied());
    let deviation = Some(gaps.as_slice().std_dev()).filter(|deviation| *deviation > 1e-9);
    ConfigPair {
        first,
        second,
        same_model: have_same_model(a, b),
        tasks: shared.len(),
        first_wins: gaps.iter().filter(|gap| **gap > 0.0).count(),
        second_wins: gaps.iter().filter(|gap| **gap < 0.0).count(),
        lead: stats::lead(&clusters, ALPHA).unwrap_or(Difference::UNKNOWN),
        clear: leads.separate(first, second),
        tasks_needed: deviation.and_then(|spread| stats::tasks_for_gap(GAP_TO_PLAN_FOR, spread, POWER, ALPHA)),
        median_output_tokens: [0, 1].map(|side| median(tokens(side))),
    }
}
