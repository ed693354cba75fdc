//! Counts how each configuration works and fails, split by what its prompt says about tests.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::config_attempts::ConfigAttempts;
use crate::behaviour::BehaviourLabels;
use crate::input::attempts::Attempt;
use crate::model::{Basis, Judgement, Tag, Verdict};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Behaviour {
    pub name: String,
    pub prompt: TestPolicy,
    /// This is `None` if no trial has a trajectory.
    pub by_rule: Option<ByRule>,
    /// This is `None` if no trial has a verdict.
    pub by_judge: Option<ByJudge>,
    /// Audited trials in which the audit's rules found the reference or the hidden tests.
    pub had_the_answer: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestPolicy {
    AllowsTests,
    DiscouragesTests,
    Unknown,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ByRule {
    pub trajectories: usize,
    pub reads_history: usize,
    pub writes_tests: usize,
    /// Only the trials counted in `with_patch` can keep tests.
    pub keeps_tests: usize,
    pub with_patch: usize,
    pub runs_suite: usize,
    pub checks_last_edit: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ByJudge {
    pub judged: usize,
    pub incorrect: usize,
    /// The incorrect patches that are tagged as missing a requirement, or have one that the judge lists as unmet.
    pub missed_a_requirement: usize,
    pub tags: BTreeMap<Tag, usize>,
}

impl Behaviour {
    pub(super) fn of(config: &ConfigAttempts) -> Vec<Self> {
        let known = config.scored().filter(|attempt| attempt.labels.is_some() || attempt.audit.is_some());
        let by_prompt = known.into_group_map_by(|attempt| match attempt.discouraged_from_tests {
            Some(false) => TestPolicy::AllowsTests,
            Some(true) => TestPolicy::DiscouragesTests,
            None => TestPolicy::Unknown,
        });
        let behaviour = |(prompt, attempts): (TestPolicy, Vec<&Attempt>)| {
            let audits = attempts.iter().filter_map(|attempt| attempt.audit.as_ref());
            Self {
                name: config.name.clone(),
                prompt,
                by_rule: ByRule::of(&Vec::from_iter(attempts.iter().filter_map(|attempt| attempt.labels))),
                by_judge: ByJudge::of(audits.clone().filter_map(|audit| audit.judgement.as_ref()).collect()),
                had_the_answer: audits.filter(|audit| audit.had_the_answer).count(),
            }
        };
        by_prompt.into_iter().map(behaviour).sorted_by_key(|row| row.prompt).collect()
    }
}

impl ByRule {
    fn of(labels: &[BehaviourLabels]) -> Option<Self> {
        let count = |has: fn(&BehaviourLabels) -> bool| labels.iter().filter(|labels| has(labels)).count();
        (!labels.is_empty()).then(|| Self {
            trajectories: labels.len(),
            reads_history: count(|labels| labels.reads_history),
            writes_tests: count(|labels| labels.writes_tests),
            keeps_tests: count(|labels| labels.keeps_tests == Some(true)),
            with_patch: count(|labels| labels.keeps_tests.is_some()),
            runs_suite: count(|labels| labels.runs_suite),
            checks_last_edit: count(|labels| labels.checks_last_edit),
        })
    }
}

impl ByJudge {
    fn of(judgements: Vec<&Judgement>) -> Option<Self> {
        let judged = judgements.iter().filter(|judgement| judgement.verdict != Verdict::Unsure).count();
        let incorrect = judgements.iter().filter(|judgement| judgement.verdict == Verdict::Incorrect);
        let mut tags = BTreeMap::new();
        incorrect.clone().filter_map(|judgement| judgement.tag).for_each(|tag| *tags.entry(tag).or_default() += 1);
        let missed = incorrect.clone().filter(|judgement| {
            judgement.tag == Some(Tag::MissedRequirement)
                || judgement.requirements.iter().any(|one| !one.met)
                || judgement.faults.iter().any(|fault| fault.basis == Basis::Stated)
        });
        (judged > 0).then(|| Self { judged, incorrect: incorrect.count(), missed_a_requirement: missed.count(), tags })
    }
}
