//! What scores cost in tokens, time and money.

use std::collections::BTreeMap;

use serde::Serialize;

use super::entrant::{Entrant, cluster, exceeds};
use crate::input::attempts::Attempt;
use crate::stats::{self, ALPHA};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    OutputTokens,
    Seconds,
    Cost,
}

#[derive(Clone, Copy, Debug)]
pub struct Median {
    pub value: f64,
    /// The trials that have a figure.
    pub trials: usize,
}

#[derive(Debug, Serialize)]
pub struct Efficiency {
    pub median_output_tokens: Option<f64>,
    pub median_seconds: Option<f64>,
    pub median_cost: Option<f64>,
    /// The trials behind each median.
    pub measured: BTreeMap<Measure, usize>,
    pub cost_per_solve: Option<f64>,
    pub cost_per_solve_limits: Option<[f64; 2]>,
    /// The measures by which nobody scores as much for less, or more for as little.
    pub pareto_fronts: Vec<Measure>,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::OutputTokens, Self::Seconds, Self::Cost];

    pub(super) fn median<'a>(self, attempts: impl Iterator<Item = &'a Attempt>) -> Option<Median> {
        let amount = |attempt: &Attempt| match self {
            Self::OutputTokens => attempt.expense.output_tokens,
            Self::Seconds => attempt.expense.seconds,
            Self::Cost => attempt.expense.cost,
        };
        let mut amounts: Vec<_> = attempts.filter_map(amount).collect();
        amounts.sort_by(f64::total_cmp);
        let trials = amounts.len();
        Some(Median { value: f64::midpoint(*amounts.get(trials / 2)?, *amounts.get((trials - 1) / 2)?), trials })
    }
}

impl Efficiency {
    pub fn median(&self, measure: Measure) -> Option<Median> {
        let value = match measure {
            Measure::OutputTokens => self.median_output_tokens,
            Measure::Seconds => self.median_seconds,
            Measure::Cost => self.median_cost,
        };
        Some(Median { value: value?, trials: *self.measured.get(&measure)? })
    }

    fn of(entrant: &Entrant) -> Self {
        let medians = Measure::ALL.map(|measure| measure.median(entrant.scored()));
        let [median_output_tokens, median_seconds, median_cost] = medians.map(|median| Some(median?.value));
        let spent = |attempts: &Vec<&Attempt>| (cluster(attempts), attempts.iter().map(|one| one.expense.cost).sum());
        let per_solve = stats::cost_per_solve(&entrant.tasks.values().map(spent).collect::<Vec<_>>(), ALPHA);
        Self {
            median_output_tokens,
            median_seconds,
            median_cost,
            measured: Measure::ALL.into_iter().zip(medians.map(|median| median.map_or(0, |it| it.trials))).collect(),
            cost_per_solve: per_solve.map(|it| it.cost),
            cost_per_solve_limits: per_solve.and_then(|it| Some([it.low?, it.high?])),
            pareto_fronts: Vec::new(),
        }
    }
}

pub fn all(entrants: &[Entrant]) -> Vec<Efficiency> {
    let mut all: Vec<_> = entrants.iter().map(Efficiency::of).collect();
    for measure in Measure::ALL {
        let point = |(entrant, own): (&Entrant, &Efficiency)| Some((own.median(measure)?.value, entrant.score.rate?));
        let points: Vec<_> = entrants.iter().zip(&all).map(point).collect();
        for (efficiency, point) in all.iter_mut().zip(&points) {
            if point.is_some_and(|own| !points.iter().flatten().any(|other| dominates(*other, own))) {
                efficiency.pareto_fronts.push(measure);
            }
        }
    }
    all
}

fn dominates((amount, score): (f64, f64), (others_amount, others_score): (f64, f64)) -> bool {
    amount <= others_amount && !exceeds(others_score, score) && (amount < others_amount || exceeds(score, others_score))
}
