//! Computes each configuration's row on the board.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, izip};
use schemars::JsonSchema;
use serde::Serialize;

use super::config_attempts::{ConfigAttempts, cluster, exceeds};
use super::efficiency::{self, Efficiency};
use super::leads::ClearLeads;
use crate::input::attempts::Attempt;
use crate::model::{AgentConfig, TrialStatus};
use crate::stats::{self, ALPHA, AuditedTask, Cell, Estimate};

#[derive(Debug, Serialize, JsonSchema)]
pub struct BoardRow {
    pub name: String,
    #[serde(flatten)]
    pub config: AgentConfig,
    /// A configuration without a score has no rank. Equal scores share one.
    pub rank: Option<usize>,
    /// The best and the worst rank that the clear leads allow.
    pub possible_ranks: Option<[usize; 2]>,
    pub tasks: usize,
    /// The trials that count in the score.
    pub trials: usize,
    pub passes: usize,
    /// The scored trials that failed because the agent ran out of time, context or budget.
    pub stopped: BTreeMap<TrialStatus, usize>,
    pub excluded: BTreeMap<TrialStatus, usize>,
    pub score: Estimate,
    pub rerun_margin: Option<f64>,
    pub pass_at_k: Option<PassAtK>,
    pub on_shared_tasks: Estimate,
    /// This is `None` unless an audit judged some of this configuration's trials.
    pub audited: Option<Audited>,
    /// This is `None` unless an audit flagged tasks.
    pub without_flagged_tasks: Option<Estimate>,
    #[serde(flatten)]
    pub efficiency: Efficiency,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PassAtK {
    pub k: usize,
    #[serde(flatten)]
    pub estimate: Estimate,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Audited {
    pub score: Estimate,
    pub tasks: usize,
    pub trials: usize,
    /// The errors are those of the recorded results.
    pub false_positives: usize,
    pub false_negatives: usize,
    /// Both ranks count only the audited configurations.
    pub recorded_rank: usize,
    pub rank: usize,
}

pub fn all(
    configs: &[ConfigAttempts],
    leads: &ClearLeads,
    k: Option<usize>,
    shared: &BTreeSet<&str>,
    flagged: Option<&BTreeSet<String>>,
) -> Vec<BoardRow> {
    let rates: Vec<_> = configs.iter().filter_map(|config| config.score.rate).collect();
    let row = |(position, config, audited, efficiency): (usize, &ConfigAttempts, _, _)| {
        let clusters = config.tasks().map(|(_, attempts)| cluster(attempts)).collect_vec();
        BoardRow {
            name: config.name.clone(),
            config: config.key.clone(),
            rank: config.score.rate.map(|rate| rank(rate, &rates)),
            possible_ranks: config.score.rate.map(|_| leads.possible_ranks(position)),
            tasks: clusters.len(),
            trials: clusters.iter().map(|task| task.trials).sum(),
            passes: clusters.iter().map(|task| task.events).sum(),
            stopped: statuses(config, |status| status != TrialStatus::Fail && status.passed() == Some(false)),
            excluded: statuses(config, |status| status.passed().is_none()),
            score: config.score,
            rerun_margin: stats::rerun_margin(&clusters, ALPHA),
            pass_at_k: k.and_then(|k| Some(PassAtK { k, estimate: stats::pass_at_k(&clusters, k, ALPHA)? })),
            on_shared_tasks: config.score_on(|task| shared.contains(task)),
            audited,
            without_flagged_tasks: flagged.map(|flagged| config.score_on(|task| !flagged.contains(task))),
            efficiency,
        }
    };
    izip!(0.., configs, audited(configs), efficiency::all(configs)).map(row).collect()
}

fn rank(rate: f64, all: &[f64]) -> usize {
    1 + all.iter().filter(|other| exceeds(**other, rate)).count()
}

fn statuses(config: &ConfigAttempts, counts: fn(TrialStatus) -> bool) -> BTreeMap<TrialStatus, usize> {
    let statuses = config.attempts.iter().map(|attempt| attempt.status);
    statuses.filter(|status| counts(*status)).counts().into_iter().collect()
}

fn audited(configs: &[ConfigAttempts]) -> Vec<Option<Audited>> {
    let tasks_of = |config: &ConfigAttempts| config.tasks().map(|(_, attempts)| audited_task(attempts)).collect_vec();
    let scores = configs.iter().map(|config| stats::audited_score(&tasks_of(config), ALPHA)).collect_vec();
    let rates = configs.iter().zip(&scores).map(|(config, score)| config.score.rate.zip(score.as_ref()?.rate));
    let (before, after): (Vec<_>, Vec<_>) = rates.flatten().unzip();
    let describe = |(config, score): (&ConfigAttempts, Option<Estimate>)| {
        let tasks = tasks_of(config);
        let judged = tasks.iter().map(|task| task.passes.reviewed + task.fails.reviewed);
        Some(Audited {
            score: score?,
            tasks: judged.clone().filter(|trials| *trials > 0).count(),
            trials: judged.sum(),
            false_positives: tasks.iter().map(|task| task.passes.wrong).sum(),
            false_negatives: tasks.iter().map(|task| task.fails.wrong).sum(),
            recorded_rank: rank(config.score.rate?, &before),
            rank: rank(score?.rate?, &after),
        })
    };
    configs.iter().zip(scores).map(describe).collect()
}

fn audited_task(attempts: &[&Attempt]) -> AuditedTask {
    let cell = |status: TrialStatus| {
        let verdicts = attempts.iter().filter(|attempt| attempt.status == status).map(|attempt| attempt.is_correct());
        let wrong = verdicts.clone().flatten().filter(|is_correct| Some(*is_correct) != status.passed()).count();
        Cell { trials: verdicts.clone().count(), reviewed: verdicts.flatten().count(), wrong }
    };
    AuditedTask { passes: cell(TrialStatus::Pass), fails: cell(TrialStatus::Fail), trials: attempts.len() }
}
