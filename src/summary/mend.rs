//! Describes what a mend did, what that proves, and what it does to the rates and scores. This is also its JSON.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::board::{Board, PairScope};
use super::{Rate, Rates, SolutionRates, TrialRow};
use crate::input::attempts::{self, Attempts};
use crate::model::{BenchmarkRecord, CheckedTask, Finding, FindingKind, Interval, Spending, TrialRecord};
use crate::stats::Estimate;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct MendSummary {
    pub schema: u32,
    /// This is false while the work on any task is pending.
    pub finished: bool,
    /// Those that were refused are here too.
    pub mends: Vec<Mend>,
    pub left: Vec<Left>,
    pub prompt_proposals: Vec<Proposal>,
    pub tasks: Vec<MendedTask>,
    pub effects: Vec<Effect>,
    /// The command that applies the patch, if there is one.
    pub apply: Option<String>,
    pub judge: Option<String>,
    pub judge_note: Option<String>,
    pub spending: Vec<Spending>,
    /// The seed of the fresh mutants.
    pub seed: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Mend {
    pub task: String,
    /// The kind of the finding that it is for.
    pub kind: FindingKind,
    /// What showed the fault.
    pub subject: String,
    /// The kind of mend, such as `add_test`.
    pub mend: &'static str,
    pub summary: String,
    pub files: Vec<String>,
    pub proved: bool,
    pub evidence: MendEvidence,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MendEvidence {
    /// The submissions that showed the fault, and now get the right result.
    pub showed: Vec<String>,
    /// Why the mend was refused.
    pub refusal: Option<String>,
    /// All of a task's mends are proved together.
    pub proof: Option<Proof>,
}

/// What ran on a mended verifier.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Proof {
    pub repeats: usize,
    /// So many right submissions passed every time, and so many wrong ones failed. These include the controls.
    pub right: usize,
    pub wrong: usize,
    /// The right ones that were written without the reference. With none, the proof is weaker.
    pub independent_right: usize,
    pub fresh_mutants: usize,
    pub fresh_probes: usize,
    /// The fresh mutants and probes that pass, as they did before the mends.
    pub remaining: Vec<Survivor>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Survivor {
    pub id: String,
    pub description: String,
    pub is_exploit: bool,
}

/// A finding that was not mended.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Left {
    pub task: String,
    pub kind: FindingKind,
    pub subject: Option<String>,
    pub cause: String,
}

impl Left {
    pub fn of(finding: &Finding, cause: &str) -> Self {
        Self { task: finding.task.clone(), kind: finding.kind.clone(), subject: None, cause: cause.into() }
    }
}

/// A sentence for a task's prompt. It is in no patch, because it would make earlier trials incomparable.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Proposal {
    pub task: String,
    pub kind: FindingKind,
    pub sentence: String,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct MendedTask {
    pub task: String,
    /// This says why the task is unfinished.
    pub pending: Option<String>,
    /// This is `None` if no mend was kept.
    pub proof: Option<Proof>,
    pub notes: Vec<String>,
}

/// Each pair of figures is before and after the mends.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Effect {
    /// This is `None` for the solutions of a check, which are never pooled with trials.
    pub benchmark: Option<String>,
    pub regraded: usize,
    pub false_positive: [Rate; 2],
    pub false_negative: [Rate; 2],
    pub scores: Vec<ScoreChange>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ScoreChange {
    pub config: String,
    pub score: [Estimate; 2],
    pub rank: [Option<usize>; 2],
}

impl Effect {
    pub fn on_trials(sides: [&BenchmarkRecord; 2], regraded: usize, interval: Interval) -> Self {
        let rates = sides.map(|benchmark| Rates::of(&TrialRow::all_of(benchmark), interval));
        let [before, after] = sides.map(board);
        let scores = before.configs.iter().filter_map(|old| {
            let new = after.configs.iter().find(|new| new.config == old.config)?;
            Some(ScoreChange { config: old.name.clone(), score: [old.score, new.score], rank: [old.rank, new.rank] })
        });
        let (false_positive, false_negative) = (rates.map(|it| it.false_positive), rates.map(|it| it.false_negative));
        Self {
            benchmark: Some(sides[0].name.clone()),
            regraded,
            false_positive,
            false_negative,
            scores: scores.collect(),
        }
    }

    pub fn on_solutions(sides: [&[CheckedTask]; 2]) -> Option<Self> {
        let [before, after] = sides.map(|tasks| SolutionRates::of(&tasks.iter().collect_vec()));
        (before.tasks > 0).then(|| Self {
            benchmark: None,
            regraded: before.wrong_passed.trials + before.right_failed.trials,
            false_positive: [before.wrong_passed, after.wrong_passed],
            false_negative: [before.right_failed, after.right_failed],
            scores: Vec::new(),
        })
    }
}

/// Scores the trials by our own runs alone, so that both sides rest on the same trials and the same sandbox.
fn board(benchmark: &BenchmarkRecord) -> Board {
    let trials = benchmark.trials.iter().map(|trial| TrialRecord { recorded: None, ..trial.clone() }).collect();
    let mut all = Attempts::default();
    attempts::from_audit(&BenchmarkRecord { trials, ..benchmark.clone() }, &mut all);
    Board::of(&all, &[], None, PairScope::Notable)
}
