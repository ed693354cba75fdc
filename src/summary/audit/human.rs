//! What human labels say of the judge, and the rates once they have put it right.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::review_sample::{self, CELLS, Sampled};
use super::{Outcome, TrialRow};
use crate::model::{BenchmarkRecord, Queue, Review, Reviews, Verdict};
use crate::stats::{self, ALPHA, Estimate, ReviewedTask};

#[derive(Debug, Serialize)]
pub struct Corrected {
    pub false_positive: Estimate,
    pub false_negative: Estimate,
    /// Trials of the random sample on which the reviewers decided.
    pub reviewed: usize,
    /// Those of them on which the judge says the same.
    pub agreed: usize,
    /// The share of all judged trials on which it would, weighting each cell by its size; `None` with a cell unreviewed.
    pub agreement: Option<f64>,
    pub cells: [ReviewedCell; 4],
    /// Every judged trial has a label.
    pub complete: bool,
}

#[derive(Debug, Serialize)]
pub struct ReviewedCell {
    pub outcome: Outcome,
    pub trials: usize,
    pub reviewed: usize,
    pub agreed: usize,
}

impl Corrected {
    /// `None` until a trial of the random sample is decided.
    pub fn of(benchmark: &BenchmarkRecord, rows: &[TrialRow]) -> Option<Self> {
        let cells = CELLS.map(|outcome| {
            let rows = rows.iter().filter(|row| row.outcome == outcome);
            let agreed: Vec<_> = rows.clone().filter_map(|row| Some(decided(row)? == row.judge?.correct()?)).collect();
            ReviewedCell {
                outcome,
                trials: rows.count(),
                reviewed: agreed.len(),
                agreed: agreed.iter().filter(|same| **same).count(),
            }
        });
        let sum = |count: fn(&ReviewedCell) -> usize| cells.iter().map(count).sum::<usize>();
        let expected = cells
            .iter()
            .filter(|cell| cell.trials > 0)
            .map(|cell| (cell.reviewed > 0).then(|| cell.trials as f64 * cell.agreed as f64 / cell.reviewed as f64));
        let (reviewed, agreed) = (sum(|cell| cell.reviewed), sum(|cell| cell.agreed));
        let agreement = expected.sum::<Option<f64>>().map(|expected| expected / sum(|cell| cell.trials) as f64);
        (reviewed > 0).then(|| Self {
            false_positive: rate(rows, true),
            false_negative: rate(rows, false),
            reviewed,
            agreed,
            agreement,
            cells,
            complete: review_sample::is_complete(benchmark),
        })
    }
}

/// Whether the patch is correct, by a label that counts.
fn decided(row: &TrialRow) -> Option<bool> {
    match row.human_sample? {
        Sampled::As(verdict) => verdict.correct(),
        Sampled::Outside => None,
    }
}

/// Of wrong passes, or of wrong fails.
fn rate(rows: &[TrialRow], passed: bool) -> Estimate {
    let mut tasks = BTreeMap::<_, ReviewedTask>::new();
    for row in rows.iter().filter(|row| row.outcome != Outcome::Excluded) {
        let task = tasks.entry(&row.task).or_default();
        task.trials += 1;
        if row.passed() == Some(passed) {
            let cell = if row.outcome.is_disagreement() { &mut task.disagree } else { &mut task.agree };
            cell.trials += 1;
            cell.reviewed += usize::from(decided(row).is_some());
            cell.wrong += usize::from(decided(row) == Some(!passed));
        }
    }
    stats::corrected(&Vec::from_iter(tasks.into_values()), ALPHA).unwrap_or(Estimate::UNKNOWN)
}

/// Counts of trials, which tell how far the labels can be trusted.
#[derive(Debug, Serialize)]
pub struct Labelling {
    pub reviewers: BTreeSet<String>,
    pub labelled: usize,
    /// Not of the random sample.
    pub outside: usize,
    /// Those of `outside` that were drawn, but come after a trial that has no label.
    pub waiting: usize,
    /// Of the random sample, and left undecided or tied.
    pub unsure: usize,
    /// A reviewer decided otherwise after seeing the verdicts.
    pub revised: usize,
    /// A reviewer had met it in the flagged queue before it was drawn.
    pub seen_before: usize,
    /// Drawn for several reviewers.
    pub shared: usize,
    /// Those of `shared` on which all said the same.
    pub unanimous: usize,
    /// Their prompt or patch has changed since.
    pub lapsed: usize,
}

impl Labelling {
    pub fn of(benchmark: &BenchmarkRecord, rows: &[TrialRow]) -> Option<Self> {
        let labelled: Vec<_> = rows.iter().filter(|row| row.human.is_some()).collect();
        let lapsed = benchmark.trials.iter().filter(|trial| trial.has_lapsed_review).count();
        let count = |holds: &dyn Fn(&TrialRow) -> bool| labelled.iter().filter(|row| holds(row)).count();
        let drawn_and = |holds: fn(&Reviews, &Review) -> bool| {
            count(&|row| row.reviews.first_drawn().iter().any(|drawn| holds(&row.reviews, drawn)))
        };
        let is_outside = |row: &TrialRow| row.human_sample == Some(Sampled::Outside);
        (labelled.len() + lapsed > 0).then(|| Self {
            reviewers: labelled.iter().flat_map(|row| &row.reviews.0).map(|review| review.reviewer.clone()).collect(),
            labelled: labelled.len(),
            outside: count(&is_outside),
            waiting: count(&|row| is_outside(row) && row.outcome != Outcome::Excluded && row.reviews.drawn().is_some()),
            unsure: count(&|row| row.human_sample == Some(Sampled::As(Verdict::Unsure))),
            revised: drawn_and(|all, drawn| {
                all.by(&drawn.reviewer).next_back().is_some_and(|last| last.verdict != drawn.verdict)
            }),
            seen_before: drawn_and(|all, drawn| {
                all.by(&drawn.reviewer).next().is_some_and(|first| first.queue == Queue::Flagged)
            }),
            shared: count(&|row| row.reviews.first_drawn().len() > 1),
            unanimous: count(&|row| {
                let drawn = row.reviews.first_drawn();
                drawn.len() > 1 && drawn.windows(2).all(|pair| pair[0].verdict == pair[1].verdict)
            }),
            lapsed,
        })
    }
}
