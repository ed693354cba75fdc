//! Compares two audited benchmarks, which are either unrelated or the same trials before and after a change.

mod caveats;
mod changes;
mod checks;
mod rates;

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::{CorrectedRates, TrialRow};
use crate::model::{AuditRecord, BenchmarkRecord, Standard};
pub use caveats::Caveat;
pub use changes::{ChangeKind, ChangedTask, ChangedTrial, TrialState};
pub use checks::{CheckComparison, ComparedTask};
pub use rates::{CorrectedChanges, RateChange, RateChanges};

/// One benchmark of a stored audit.
#[derive(Clone, Copy)]
pub struct ComparedBenchmark<'a> {
    /// The folder is spelled as it should appear in suggested commands.
    pub folder: &'a str,
    pub audit: &'a AuditRecord,
    pub benchmark: &'a BenchmarkRecord,
}

#[derive(Debug, Serialize)]
pub struct Comparisons {
    pub schema: u32,
    pub comparisons: Vec<Comparison>,
    /// Benchmarks that the other folder lacks.
    pub unmatched: Vec<BenchmarkLocation>,
}

#[derive(Debug, Serialize)]
pub struct BenchmarkLocation {
    pub folder: String,
    pub benchmark: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ComparisonKind {
    BeforeAfter,
    TwoBenchmarks,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub kind: ComparisonKind,
    pub first: SideSummary,
    pub second: SideSummary,
    /// The number of trials that have the same task, id and patch on both sides.
    pub shared_trials: usize,
    /// The standard of `rates`. If the sides have different ones, both are read by the strict one.
    pub standard: Standard,
    #[serde(flatten)]
    pub rates: RateChanges,
    pub strict: RateChanges,
    /// This is `None` unless both sides have a reviewed random sample.
    pub corrected: Option<CorrectedChanges>,
    pub changed_tasks: Vec<ChangedTask>,
    pub changed_trials: Vec<ChangedTrial>,
    /// What else could explain a difference.
    pub caveats: Vec<Caveat>,
}

/// The size of one side of a comparison, and what only that side has.
#[derive(Debug, Serialize)]
pub struct SideSummary {
    #[serde(flatten)]
    pub location: BenchmarkLocation,
    pub sampled_trials: usize,
    /// This and `judged` count only what the compared rates are computed from.
    pub tasks: usize,
    pub judged: usize,
    pub only_tasks: Vec<String>,
    /// The task and trial ids that the other side lacks, or has with a different patch.
    pub only_trials: Vec<[String; 2]>,
}

type TrialPair<'a> = [&'a TrialRow; 2];

impl Comparisons {
    pub fn of(pairs: &[[ComparedBenchmark; 2]], unmatched: &[ComparedBenchmark]) -> Self {
        let comparisons = pairs.iter().copied().map(Comparison::of).collect();
        Self { schema: 1, comparisons, unmatched: unmatched.iter().map(ComparedBenchmark::location).collect() }
    }
}

impl Comparison {
    fn of(sides: [ComparedBenchmark; 2]) -> Self {
        let standards = sides.map(|side| side.audit.method.standard);
        let standard = if standards[0] == standards[1] { standards[0] } else { Standard::Strict };
        let rows = sides.map(|side| side.rows_under(standard));
        let reviewed = [0, 1].map(|at| CorrectedRates::of(sides[at].benchmark, rows[at].iter()).is_some());
        let shared = shared(&rows[0], &rows[1]);
        // Sharing most of the smaller side is enough, because a sample that grew or shrank is still the same audit.
        let is_same_audit = 2 * shared.len() > rows[0].len().min(rows[1].len());
        let kind = if is_same_audit { ComparisonKind::BeforeAfter } else { ComparisonKind::TwoBenchmarks };
        let judged_on_both = || shared.iter().filter(|pair| pair.iter().all(|row| row.excluded.is_none()));
        let counted: [Vec<_>; 2] = [0, 1].map(|at| match kind {
            ComparisonKind::BeforeAfter => judged_on_both().map(|pair| pair[at]).collect(),
            ComparisonKind::TwoBenchmarks => rows[at].iter().filter(|row| row.excluded.is_none()).collect(),
        });
        let [first, second] = [0, 1].map(|at| {
            let common: BTreeSet<_> = shared.iter().map(|pair| id(pair[at])).collect();
            let only = rows[at].iter().map(id).filter(|id| !common.contains(id));
            SideSummary {
                location: sides[at].location(),
                sampled_trials: rows[at].len(),
                tasks: counted[at].iter().map(|row| &row.task).collect::<BTreeSet<_>>().len(),
                judged: counted[at].len(),
                only_tasks: sides[at].tasks().difference(&sides[1 - at].tasks()).map(|id| id.to_string()).collect(),
                only_trials: only.map(|id| id.map(str::to_owned)).collect(),
            }
        });
        Self {
            kind,
            first,
            second,
            shared_trials: shared.len(),
            standard,
            rates: RateChanges::of(&counted, kind, |row| row.outcome),
            strict: RateChanges::of(&counted, kind, TrialRow::strict_outcome),
            corrected: (reviewed == [true; 2]).then(|| CorrectedChanges::of(&counted)),
            changed_tasks: changes::of_tasks(sides),
            changed_trials: shared.iter().filter_map(|pair| ChangedTrial::of(sides, *pair)).collect(),
            caveats: caveats::of(sides, kind, reviewed),
        }
    }
}

impl ComparedBenchmark<'_> {
    fn location(&self) -> BenchmarkLocation {
        BenchmarkLocation { folder: self.folder.to_owned(), benchmark: self.benchmark.name.clone() }
    }

    fn rows_under(&self, standard: Standard) -> Vec<TrialRow> {
        let mut benchmark = self.benchmark.clone();
        benchmark.trials.iter_mut().for_each(|trial| trial.standard = standard);
        TrialRow::all_of(&benchmark)
    }

    fn tasks(&self) -> BTreeSet<&str> {
        self.benchmark.trials.iter().map(|trial| trial.task.as_str()).collect()
    }
}

fn id(row: &TrialRow) -> [&str; 2] {
    [&row.task, &row.trial]
}

/// Pairs the trials with the same id and patch. A patch that one side could not read counts as the same.
fn shared<'a>(first: &'a [TrialRow], second: &'a [TrialRow]) -> Vec<TrialPair<'a>> {
    let second: HashMap<_, _> = second.iter().map(|row| (id(row), row)).collect();
    let pairs = first.iter().filter_map(|row| Some([row, *second.get(&id(row))?]));
    pairs.filter(|[a, b]| a.patch.as_ref().zip(b.patch.as_ref()).is_none_or(|(a, b)| a == b)).collect()
}
