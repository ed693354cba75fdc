//! Scores a judge's answers on cases whose truth is known, and defines the JSON of `calibrate`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::{Outcome, Rate};
use crate::model::{Accuracy, Cells, Digest, FaultGrade, Interval, Score, Spending, Standard, Verdict};
use crate::stats::{Cluster, Estimate};
use crate::util::text;

#[derive(Debug, Serialize)]
pub struct CalibrationSummary {
    pub schema: u32,
    pub finished: bool,
    pub accuracy: Accuracy,
    pub spending: Vec<Spending>,
    pub notes: Vec<String>,
    pub cases: Vec<ScoredCase>,
}

#[derive(Debug, Serialize)]
pub struct ScoredCase {
    pub task: String,
    pub description: String,
    /// How the verifier's result compares with the known truth.
    pub cell: Outcome,
    /// A stage's verdict is `None` if the judge gave no answer, which leaves the case out of that stage's scores.
    pub blind: Option<Verdict>,
    pub informed: Option<Verdict>,
    /// These two are the informed stage's verdict by each standard.
    pub material: Option<Verdict>,
    pub strict: Option<Verdict>,
    /// The grade of the worst fault, in a case that passed.
    pub grade: Option<FaultGrade>,
    pub blind_reason: String,
    pub informed_reason: String,
    pub pending: bool,
}

impl ScoredCase {
    pub fn is_right(&self, verdict: Verdict) -> bool {
        verdict.correct() == Some(matches!(self.cell, Outcome::TruePositive | Outcome::FalseNegative))
    }
}

pub fn accuracy(
    judge: String,
    fingerprint: Digest,
    scripts: Option<Digest>,
    standard: Standard,
    cases: &[ScoredCase],
) -> Accuracy {
    let tasks = cases.iter().map(|case| &case.task).unique().count();
    let (blind, informed) = (cells(cases, |case| case.blind), cells(cases, |case| case.informed));
    let (material, strict) = (Some(cells(cases, |case| case.material)), Some(cells(cases, |case| case.strict)));
    let (date, cases) = (text::today(), cases.len());
    Accuracy { judge, fingerprint, scripts, date, tasks, cases, standard, blind, informed, material, strict }
}

fn cells(cases: &[ScoredCase], stage: fn(&ScoredCase) -> Option<Verdict>) -> Cells {
    let score = |cell: Option<Outcome>| {
        let (mut by_task, mut unsure) = (BTreeMap::<_, Cluster>::new(), 0);
        let in_cell = cases.iter().filter(|case| cell.is_none_or(|cell| cell == case.cell));
        for (case, verdict) in in_cell.filter_map(|case| Some((case, stage(case)?))) {
            let task = by_task.entry(&case.task).or_default();
            task.events += usize::from(case.is_right(verdict));
            task.trials += 1;
            unsure += usize::from(verdict == Verdict::Unsure);
        }
        let right = Rate::of(by_task.into_values(), Interval::Padded);
        let Estimate { rate, low, high } = right.estimate;
        Score { right: right.events, unsure, cases: right.trials, rate, low, high }
    };
    Cells {
        true_positive: score(Some(Outcome::TruePositive)),
        false_positive: score(Some(Outcome::FalsePositive)),
        true_negative: score(Some(Outcome::TrueNegative)),
        false_negative: score(Some(Outcome::FalseNegative)),
        all: score(None),
    }
}
