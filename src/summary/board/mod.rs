//! From attempts to a leaderboard. Every format shows this one [`Board`], which is also the JSON output.

mod behaviour;
mod efficiency;
mod entrant;
mod rivals;
mod separation;
mod standing;

use std::collections::BTreeSet;

use serde::Serialize;

use crate::input::attempts::Attempts;
use crate::model::{Audit, FindingKind, Severity};
use crate::summary::Summary;
use crate::util::text;
pub use behaviour::{Behaviour, Prompt};
pub use efficiency::{Measure, Median};
use entrant::Entrant;
pub use rivals::{GAP_TO_PLAN_FOR, Pair};
pub use separation::Separation;
pub use standing::Standing;

#[derive(Debug, Serialize)]
pub struct Board {
    pub schema: u32,
    /// The harness, where all have the same.
    pub agent: Option<String>,
    /// Those with a scored trial, and how many of them every configuration has one of.
    pub tasks: usize,
    pub shared_tasks: usize,
    /// The best score first.
    pub configs: Vec<Standing>,
    pub pairs: Vec<Pair>,
    /// The longest runs of neighbours, by position in `configs`, in which no two can be told apart.
    pub groups: Vec<Vec<usize>>,
    pub audit: Option<AuditBasis>,
    /// `None` with one configuration.
    pub separation: Option<Separation>,
    pub behaviour: Vec<Behaviour>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct AuditBasis {
    pub judges: BTreeSet<String>,
    /// For their false positives or negatives, or by a blocker.
    pub flagged_tasks: BTreeSet<String>,
}

impl AuditBasis {
    fn of(audits: &[Audit]) -> Option<Self> {
        let findings = audits.iter().flat_map(|audit| Summary::of(audit, None).findings);
        let flags = findings.filter(|finding| {
            finding.severity == Severity::Blocker
                || [FindingKind::FALSE_POSITIVES, FindingKind::FALSE_NEGATIVES].contains(&finding.kind)
        });
        (!audits.is_empty()).then(|| Self {
            judges: audits.iter().map(|audit| audit.method.judge.clone()).collect(),
            flagged_tasks: flags.map(|finding| finding.task).collect(),
        })
    }
}

impl Board {
    /// The attempts carry what the `audits` found. Without `k`, pass@k is for the most trials that all tasks have.
    pub fn of(attempts: &Attempts, audits: &[Audit], k: Option<usize>) -> Self {
        let entrants = Entrant::ranked(&attempts.all);
        let scored = entrants.iter().filter(|entrant| !entrant.tasks.is_empty());
        let tasks: BTreeSet<_> = scored.clone().flat_map(|entrant| entrant.tasks.keys().copied()).collect();
        let is_shared = |task: &&str| scored.clone().all(|entrant| entrant.tasks.contains_key(task));
        let shared: BTreeSet<_> = tasks.iter().copied().filter(is_shared).collect();
        let k = k.or(entrants.iter().filter_map(Entrant::fewest_trials).filter(|trials| *trials > 1).min());
        let audit = AuditBasis::of(audits);
        let pairs = rivals::pairs(&entrants);
        let flagged = audit.as_ref().map(|audit| &audit.flagged_tasks).filter(|tasks| !tasks.is_empty());
        let names = entrants.iter().map(|entrant| entrant.name.as_str());
        let lookalikes = lookalike_note("configurations", names).chain(lookalike_note("tasks", tasks.iter().copied()));
        Self {
            schema: 1,
            agent: entrant::common_agent(&attempts.all).map(str::to_owned),
            tasks: tasks.len(),
            shared_tasks: shared.len(),
            configs: standing::all(&entrants, &pairs, k, &shared, flagged),
            groups: rivals::groups(scored.count(), &pairs),
            separation: Separation::of(&entrants),
            behaviour: entrants.iter().flat_map(Behaviour::of).collect(),
            notes: attempts.notes.iter().cloned().chain(lookalikes).collect(),
            pairs,
            audit,
        }
    }
}

fn lookalike_note<'a>(what: &str, names: impl Iterator<Item = &'a str>) -> std::option::IntoIter<String> {
    let alike = text::lookalikes(names);
    let note = || format!("These {what} are spelled nearly alike, and are counted apart: {}.", text::some_of(&alike));
    (!alike.is_empty()).then(note).into_iter()
}
