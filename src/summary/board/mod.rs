//! Computes a leaderboard from attempts. Every format shows this one [`Board`], which is also the JSON output.

mod behaviour;
mod config_attempts;
mod efficiency;
mod leads;
mod pairs;
mod row;
mod separation;

use std::collections::BTreeSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::input::attempts::Attempts;
use crate::model::{AuditRecord, FindingKind, Severity};
use crate::summary::Summary;
use crate::util::text;
pub use behaviour::{Behaviour, ByJudge, ByRule, TestPolicy};
use config_attempts::ConfigAttempts;
pub use efficiency::Measure;
use leads::ClearLeads;
pub use pairs::{ConfigPair, GAP_TO_PLAN_FOR, PairScope};
pub use row::BoardRow;
pub use separation::{Inversion, Separation};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Board {
    pub schema: u32,
    /// The harness, if all configurations have the same one.
    pub agent: Option<String>,
    /// The tasks that have a scored trial.
    pub tasks: usize,
    /// The tasks that have a scored trial of every configuration.
    pub shared_tasks: usize,
    /// The best score comes first.
    pub configs: Vec<BoardRow>,
    /// These are the pairs of the [`PairScope`] that was asked for.
    pub pairs: Vec<ConfigPair>,
    /// This and `clear_pairs` count all pairs, whatever the scope.
    #[serde(skip)]
    pub all_pairs: usize,
    #[serde(skip)]
    pub clear_pairs: usize,
    /// The longest runs of neighbours, by position in `configs`, in which no two can be told apart.
    pub groups: Vec<Vec<usize>>,
    pub audit: Option<AuditBasis>,
    /// This is `None` if there is only one configuration.
    pub separation: Option<Separation>,
    pub behaviour: Vec<Behaviour>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct AuditBasis {
    pub judges: BTreeSet<String>,
    /// These tasks have a blocker, or were flagged for false positives or negatives.
    pub flagged_tasks: BTreeSet<String>,
}

impl AuditBasis {
    fn of(audits: &[AuditRecord]) -> Option<Self> {
        let findings = audits.iter().flat_map(|audit| Summary::of(audit, None).findings);
        let errors = [FindingKind::FALSE_POSITIVES, FindingKind::FALSE_NEGATIVES];
        let flags = findings.filter(|finding| finding.severity == Severity::Blocker || errors.contains(&finding.kind));
        (!audits.is_empty()).then(|| Self {
            judges: audits.iter().map(|audit| audit.method.judge.clone()).collect(),
            flagged_tasks: flags.map(|finding| finding.task).collect(),
        })
    }
}

impl Board {
    /// The attempts must already hold what the `audits` found. `k` defaults to the most trials that all tasks have.
    pub fn of(attempts: &Attempts, audits: &[AuditRecord], k: Option<usize>, scope: PairScope) -> Self {
        let configs = ConfigAttempts::ranked(&attempts.all);
        // The configurations without a score come last.
        let scored = &configs[..configs.partition_point(|config| config.score.rate.is_some())];
        let configs_by_task = scored.iter().flat_map(ConfigAttempts::tasks).counts_by(|(task, _)| task);
        let tasks = configs_by_task.keys().copied().sorted().collect_vec();
        let shared: BTreeSet<_> = tasks.iter().copied().filter(|task| configs_by_task[task] == scored.len()).collect();
        let fewest_trials = scored.iter().filter_map(|config| config.tasks().map(|(_, trials)| trials.len()).min());
        let k = k.or(fewest_trials.filter(|trials| *trials > 1).min());
        let audit = AuditBasis::of(audits);
        let leads = ClearLeads::of(scored, &tasks);
        let flagged = audit.as_ref().map(|audit| &audit.flagged_tasks).filter(|tasks| !tasks.is_empty());
        let names = configs.iter().map(|config| config.name.as_str());
        let lookalikes = [lookalike_note("configurations", names), lookalike_note("tasks", tasks.iter().copied())];
        Self {
            schema: 1,
            agent: config_attempts::common_agent(&attempts.all).map(str::to_owned),
            tasks: tasks.len(),
            shared_tasks: shared.len(),
            configs: row::all(&configs, &leads, k, &shared, flagged),
            groups: leads.groups(),
            separation: Separation::of(&configs),
            behaviour: configs.iter().flat_map(Behaviour::of).collect(),
            notes: attempts.notes.iter().cloned().chain(lookalikes.into_iter().flatten()).collect(),
            pairs: pairs::of(scored, &leads, scope),
            all_pairs: leads.pairs(),
            clear_pairs: leads.count(),
            audit,
        }
    }
}

fn lookalike_note<'a>(what: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let alike = text::some_of(&text::lookalikes(names));
    (!alike.is_empty()).then(|| format!("These {what} are spelled nearly alike, and are counted apart: {alike}."))
}
