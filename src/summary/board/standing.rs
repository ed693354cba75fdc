//! Each configuration's line on the board.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Pair;
use super::efficiency::{self, Efficiency};
use super::entrant::{Entrant, exceeds};
use crate::input::attempts::Attempt;
use crate::model::{AgentConfig, TrialStatus};
use crate::stats::{self, ALPHA, AuditedTask, Cell, Estimate};

#[derive(Debug, Serialize)]
pub struct Standing {
    pub name: String,
    #[serde(flatten)]
    pub config: AgentConfig,
    /// `None` without a score. Equal scores share a rank.
    pub rank: Option<usize>,
    /// The best and the worst that the clear leads leave open.
    pub possible_ranks: Option<[usize; 2]>,
    pub tasks: usize,
    /// Those that count in the score.
    pub trials: usize,
    pub passes: usize,
    /// Those among `trials` that failed for want of time, context or budget.
    pub stopped: BTreeMap<TrialStatus, usize>,
    pub excluded: BTreeMap<TrialStatus, usize>,
    pub score: Estimate,
    pub rerun_margin: Option<f64>,
    pub pass_at_k: Option<PassAtK>,
    pub on_shared_tasks: Estimate,
    /// `None` unless an audit judged some of its own trials.
    pub audited: Option<Audited>,
    /// `None` unless an audit flagged tasks.
    pub without_flagged_tasks: Option<Estimate>,
    #[serde(flatten)]
    pub efficiency: Efficiency,
}

#[derive(Debug, Serialize)]
pub struct PassAtK {
    pub k: usize,
    #[serde(flatten)]
    pub estimate: Estimate,
}

#[derive(Debug, Serialize)]
pub struct Audited {
    pub score: Estimate,
    pub tasks: usize,
    pub trials: usize,
    /// Against the recorded results.
    pub false_positives: usize,
    pub false_negatives: usize,
    /// Both are among the audited configurations.
    pub recorded_rank: usize,
    pub rank: usize,
}

pub fn all(
    entrants: &[Entrant],
    pairs: &[Pair],
    k: Option<usize>,
    shared: &BTreeSet<&str>,
    flagged: Option<&BTreeSet<String>>,
) -> Vec<Standing> {
    let rates: Vec<_> = entrants.iter().filter_map(|entrant| entrant.score.rate).collect();
    let parts = entrants.iter().zip(audited(entrants)).zip(efficiency::all(entrants));
    let standing = |(position, ((entrant, audited), efficiency)): (usize, ((&Entrant, _), _))| {
        let clusters = entrant.clusters();
        let clear = || pairs.iter().filter_map(Pair::winner_and_loser);
        let (ahead, behind) =
            (clear().filter(|pair| pair.1 == position).count(), clear().filter(|pair| pair.0 == position).count());
        Standing {
            name: entrant.name.clone(),
            config: entrant.config.clone(),
            rank: entrant.score.rate.map(|rate| rank(rate, &rates)),
            possible_ranks: entrant.score.rate.map(|_| [1 + ahead, rates.len() - behind]),
            tasks: clusters.len(),
            trials: clusters.iter().map(|task| task.trials).sum(),
            passes: clusters.iter().map(|task| task.events).sum(),
            stopped: statuses(entrant, |status| status != TrialStatus::Fail && status.passed() == Some(false)),
            excluded: statuses(entrant, |status| status.passed().is_none()),
            score: entrant.score,
            rerun_margin: stats::rerun_margin(&clusters, ALPHA),
            pass_at_k: k.and_then(|k| Some(PassAtK { k, estimate: stats::pass_at_k(&clusters, k, ALPHA)? })),
            on_shared_tasks: entrant.score_on(|task| shared.contains(task)),
            audited,
            without_flagged_tasks: flagged.map(|flagged| entrant.score_on(|task| !flagged.contains(task))),
            efficiency,
        }
    };
    parts.enumerate().map(standing).collect()
}

fn rank(rate: f64, all: &[f64]) -> usize {
    1 + all.iter().filter(|other| exceeds(**other, rate)).count()
}

fn statuses(entrant: &Entrant, counts: fn(TrialStatus) -> bool) -> BTreeMap<TrialStatus, usize> {
    let mut found = BTreeMap::new();
    for attempt in entrant.attempts.iter().filter(|attempt| counts(attempt.status)) {
        *found.entry(attempt.status).or_default() += 1;
    }
    found
}

fn audited(entrants: &[Entrant]) -> Vec<Option<Audited>> {
    let correct = |entrant: &Entrant| {
        let tasks: Vec<_> = entrant.tasks.values().map(|attempts| audited_task(attempts)).collect();
        let score = stats::audited_score(&tasks, ALPHA)?;
        Some((entrant.score.rate.zip(score.rate)?, score, tasks))
    };
    let corrected: Vec<_> = entrants.iter().map(correct).collect();
    let (before, after): (Vec<_>, Vec<_>) = corrected.iter().flatten().map(|(rates, ..)| *rates).unzip();
    let describe = |((recorded, audited), score, tasks): (_, _, Vec<AuditedTask>)| {
        let judged = tasks.iter().map(|task| task.passes.reviewed + task.fails.reviewed);
        Audited {
            score,
            tasks: judged.clone().filter(|trials| *trials > 0).count(),
            trials: judged.sum(),
            false_positives: tasks.iter().map(|task| task.passes.wrong).sum(),
            false_negatives: tasks.iter().map(|task| task.fails.wrong).sum(),
            recorded_rank: rank(recorded, &before),
            rank: rank(audited, &after),
        }
    };
    corrected.into_iter().map(|found| found.map(describe)).collect()
}

fn audited_task(attempts: &[&Attempt]) -> AuditedTask {
    let cell = |status: TrialStatus| {
        let verdicts = attempts.iter().filter(|attempt| attempt.status == status).map(|attempt| attempt.is_correct());
        Cell {
            trials: verdicts.clone().count(),
            reviewed: verdicts.clone().flatten().count(),
            wrong: verdicts.flatten().filter(|is_correct| Some(*is_correct) != status.passed()).count(),
        }
    };
    AuditedTask { passes: cell(TrialStatus::Pass), fails: cell(TrialStatus::Fail), trials: attempts.len() }
}
