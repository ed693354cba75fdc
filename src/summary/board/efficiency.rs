//! Computes what scores cost in tokens, time and money.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use statrs::statistics::{Data, Median};

use super::config_attempts::{ConfigAttempts, cluster, exceeds};
use crate::input::attempts::Attempt;
use crate::stats::{self, ALPHA};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    OutputTokens,
    Seconds,
    Cost,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Efficiency {
    pub median_output_tokens: Option<f64>,
    pub median_seconds: Option<f64>,
    pub median_cost: Option<f64>,
    /// The number of trials behind each median.
    pub measured: BTreeMap<Measure, usize>,
    pub cost_per_solve: Option<f64>,
    pub cost_per_solve_limits: Option<[f64; 2]>,
    /// By these measures, no other configuration scores as much for less, or more for as little.
    pub pareto_fronts: Vec<Measure>,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::OutputTokens, Self::Seconds, Self::Cost];

    /// Lists this measure for each attempt that has a figure for it.
    pub(super) fn amounts<'a>(self, attempts: impl Iterator<Item = &'a Attempt>) -> Vec<f64> {
        let amount = |attempt: &Attempt| match self {
            Self::OutputTokens => attempt.expense.output_tokens,
            Self::Seconds => attempt.expense.seconds,
            Self::Cost => attempt.expense.cost,
        };
        attempts.filter_map(amount).collect()
    }
}

pub fn median(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| Data::new(values).median())
}

impl Efficiency {
    pub fn median(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::OutputTokens => self.median_output_tokens,
            Measure::Seconds => self.median_seconds,
            Measure::Cost => self.median_cost,
        }
    }

    fn of(config: &ConfigAttempts) -> Self {
        let amounts = |measure: Measure| measure.amounts(config.scored());
        let spent =
            |(_, attempts): (_, &[&Attempt])| (cluster(attempts), attempts.iter().map(|one| one.expense.cost).sum());
        let per_solve = stats::cost_per_solve(&config.tasks().map(spent).collect::<Vec<_>>(), ALPHA);
        Self {
            median_output_tokens: median(amounts(Measure::OutputTokens)),
            median_seconds: median(amounts(Measure::Seconds)),
            median_cost: median(amounts(Measure::Cost)),
            measured: Measure::ALL.map(|measure| (measure, amounts(measure).len())).into(),
            cost_per_solve: per_solve.map(|it| it.cost),
            cost_per_solve_limits: per_solve.and_then(|it| Some([it.low?, it.high?])),
            pareto_fronts: Vec::new(),
        }
    }
}

pub fn all(configs: &[ConfigAttempts]) -> Vec<Efficiency> {
    let mut all: Vec<_> = configs.iter().map(Efficiency::of).collect();
    for measure in Measure::ALL {
        let point = |(config, own): (&ConfigAttempts, &Efficiency)| Some((own.median(measure)?, config.score.rate?));
        let points: Vec<_> = configs.iter().zip(&all).map(point).collect();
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
