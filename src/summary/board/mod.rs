//! Computes a leaderboard from attempts. Every format shows this one [`Board`], which is also the JSON output.

mod behaviour;
mod config_attempts;
mod efficiency;
mod pairs;
mod row;
mod separation;

use std::collections::BTreeSet;

use serde::Serialize;

use crate::input::attempts::Attempts;
use crate::model::{AuditRecord, FindingKind, Severity};
use crate::summary::Summary;
use crate::util::text;
pub use behaviour::{Behaviour, ByJudge, ByRule, TestPolicy};
use config_attempts::ConfigAttempts;
pub use efficiency::Measure;
pub use pairs::{ConfigPair, GAP_TO_PLAN_FOR};
pub use row::BoardRow;
pub use separation::{Inversion, Separation};

#[derive(Debug, Serialize)]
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
    pub pairs: Vec<ConfigPair>,
    /// The longest runs of neighbours, by position in `configs`, in which no two can be told apart.
    pub groups: Vec<Vec<usize>>,
    pub audit: Option<AuditBasis>,
    /// This is `None` if there is only one configuration.
    pub separation: Option<Separation>,
    pub behaviour: Vec<Behaviour>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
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
    pub fn of(attempts: &Attempts, audits: &[AuditRecord], k: Option<usize>) -> Self {
        let configs = ConfigAttempts::ranked(&attempts.all);
        let scored = configs.iter().filter(|config| !config.tasks.is_empty());
        let tasks: BTreeSet<_> = scored.clone().flat_map(|config| config.tasks.keys().copied()).collect();
        let is_shared = |task: &&str| scored.clone().all(|config| config.tasks.contains_key(task));
        let shared: BTreeSet<_> = tasks.iter().copied().filter(is_shared).collect();
        let fewest_trials = configs.iter().filter_map(|config| config.tasks.values().map(Vec::len).min());
        let k = k.or(fewest_trials.filter(|trials| *trials > 1).min());
        let audit = AuditBasis::of(audits);
        let pairs = pairs::pairs(&configs);
        let flagged = audit.as_ref().map(|audit| &audit.flagged_tasks).filter(|tasks| !tasks.is_empty());
        let names = configs.iter().map(|config| config.name.as_str());
        let lookalikes = [lookalike_note("configurations", names), lookalike_note("tasks", tasks.iter().copied())];
        Self {
            schema: 1,
            agent: config_attempts::common_agent(&attempts.all).map(str::to_owned),
            tasks: tasks.len(),
            shared_tasks: shared.len(),
            configs: row::all(&configs, &pairs, k, &shared, flagged),
            groups: pairs::groups(scored.count(), &pairs),
            separation: Separation::of(&configs),
            behaviour: configs.iter().flat_map(Behaviour::of).collect(),
            notes: attempts.notes.iter().cloned().chain(lookalikes.into_iter().flatten()).collect(),
            pairs,
            audit,
        }
    }
}

fn lookalike_note<'a>(what: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let alike = text::some_of(&text::lookalikes(names));
    (!alike.is_empty()).then(|| format!("These {what} are spelled nearly alike, and are counted apart: {alike}."))
}
