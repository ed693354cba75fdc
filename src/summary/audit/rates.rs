//! Computes the five error rates of a set of trials.

use std::collections::HashMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::{CountedTrial, Outcome, TrialRow};
use crate::model::{Interval, TrialRecord};
use crate::stats::{self, ALPHA, Cluster, Estimate};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Counts {
    pub true_positive: usize,
    pub false_positive: usize,
    pub true_negative: usize,
    pub false_negative: usize,
}

impl Counts {
    pub fn of<'a>(trials: impl Iterator<Item = &'a TrialRecord>) -> Self {
        let mut counts = Self::default();
        trials.for_each(|trial| counts.add(Outcome::of_trial(trial)));
        counts
    }

    fn add(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::TruePositive => self.true_positive += 1,
            Outcome::FalsePositive => self.false_positive += 1,
            Outcome::TrueNegative => self.true_negative += 1,
            Outcome::FalseNegative => self.false_negative += 1,
            Outcome::Excluded => {}
        }
    }

    pub fn passes(&self) -> usize {
        self.true_positive + self.false_positive
    }

    pub fn fails(&self) -> usize {
        self.true_negative + self.false_negative
    }

    pub fn judged(&self) -> usize {
        self.passes() + self.fails()
    }

    pub fn disagreements(&self) -> usize {
        self.false_positive + self.false_negative
    }
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Rate {
    #[serde(flatten)]
    pub estimate: Estimate,
    pub events: usize,
    pub trials: usize,
    pub tasks_with_event: usize,
}

impl Rate {
    pub fn of(tasks: impl Iterator<Item = Cluster>, interval: Interval) -> Self {
        let tasks: Vec<_> = tasks.collect();
        Self {
            estimate: stats::estimate(interval, &tasks, ALPHA).unwrap_or(Estimate::UNKNOWN),
            events: tasks.iter().map(|task| task.events).sum(),
            trials: tasks.iter().map(|task| task.trials).sum(),
            tasks_with_event: tasks.iter().filter(|task| task.events > 0).count(),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Rates {
    /// The number of tasks that have at least one judged trial.
    pub tasks: usize,
    pub judged: usize,
    pub counts: Counts,
    pub false_positive: Rate,
    pub false_negative: Rate,
    pub disagreement: Rate,
    pub false_positive_among_passes: Rate,
    pub false_negative_among_fails: Rate,
}

impl Rates {
    pub fn of<'a>(trials: impl IntoIterator<Item = impl Into<CountedTrial<'a>>>, interval: Interval) -> Self {
        Self::by(trials, interval, |row| row.outcome)
    }

    /// Computes the rates as if each trial had the outcome that `outcome` gives it.
    pub fn by<'a>(
        trials: impl IntoIterator<Item = impl Into<CountedTrial<'a>>>,
        interval: Interval,
        outcome: impl Fn(&TrialRow) -> Outcome,
    ) -> Self {
        let (mut counts, mut by_task) = (Counts::default(), HashMap::<_, Counts>::new());
        let outcomes = trials.into_iter().map(Into::into).map(|trial| (trial.task, outcome(trial.row)));
        for (task, outcome) in outcomes.filter(|(_, outcome)| *outcome != Outcome::Excluded) {
            counts.add(outcome);
            by_task.entry(task).or_default().add(outcome);
        }
        // A fixed order keeps the last digits of each sum the same.
        let by_task = by_task.into_iter().sorted_by_key(|(task, _)| *task).map(|(_, counts)| counts).collect_vec();
        let rate = |events: fn(&Counts) -> usize, trials: fn(&Counts) -> usize| {
            Rate::of(by_task.iter().map(|task| Cluster { events: events(task), trials: trials(task) }), interval)
        };
        Self {
            tasks: by_task.len(),
            judged: counts.judged(),
            counts,
            false_positive: rate(|counts| counts.false_positive, Counts::judged),
            false_negative: rate(|counts| counts.false_negative, Counts::judged),
            disagreement: rate(Counts::disagreements, Counts::judged),
            false_positive_among_passes: rate(|counts| counts.false_positive, Counts::passes),
            false_negative_among_fails: rate(|counts| counts.false_negative, Counts::fails),
        }
    }
}

/// Counts the trials that were run but not judged, and gives the range that each rate could have with them.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unjudged {
    pub passes: usize,
    pub fails: usize,
    pub false_positive: Option<RateRange>,
    pub false_negative: Option<RateRange>,
    pub disagreement: Option<RateRange>,
    pub false_positive_among_passes: Option<RateRange>,
    pub false_negative_among_fails: Option<RateRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RateRange {
    pub low: f64,
    pub high: f64,
}

impl Unjudged {
    pub fn of(rates: &Rates, passes: usize, fails: usize) -> Option<Self> {
        let all = passes + fails;
        let range = |rate: Rate, possible_events: usize, more_trials: usize| {
            let trials = (rate.trials + more_trials) as f64;
            let share = |events: usize| events as f64 / trials;
            (trials > 0.0).then(|| RateRange { low: share(rate.events), high: share(rate.events + possible_events) })
        };
        (all > 0).then(|| Self {
            passes,
            fails,
            false_positive: range(rates.false_positive, passes, all),
            false_negative: range(rates.false_negative, fails, all),
            disagreement: range(rates.disagreement, all, all),
            false_positive_among_passes: range(rates.false_positive_among_passes, passes, passes),
            false_negative_among_fails: range(rates.false_negative_among_fails, fails, fails),
        })
    }
}
