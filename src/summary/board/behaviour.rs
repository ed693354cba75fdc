//! How each configuration works and fails, apart by what its prompt says about tests.

use std::collections::BTreeMap;

use serde::Serialize;

use super::entrant::Entrant;
use crate::behaviour::BehaviourLabels;
use crate::input::attempts::Attempt;
use crate::model::{Judgement, Tag, Verdict};

#[derive(Debug, Serialize)]
pub struct Behaviour {
    pub name: String,
    pub prompt: Prompt,
    /// `None` without a trajectory.
    pub by_rule: Option<ByRule>,
    /// `None` without a verdict.
    pub by_judge: Option<ByJudge>,
    /// Audited trials in which the audit's rules found the reference or the hidden tests.
    pub had_the_answer: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Prompt {
    AllowsTests,
    DiscouragesTests,
    Unknown,
}

#[derive(Debug, Serialize)]
pub struct ByRule {
    pub trajectories: usize,
    pub reads_history: usize,
    pub writes_tests: usize,
    /// Of those `with_patch`.
    pub keeps_tests: usize,
    pub with_patch: usize,
    pub runs_suite: usize,
    pub checks_last_edit: usize,
}

#[derive(Debug, Serialize)]
pub struct ByJudge {
    pub judged: usize,
    pub incorrect: usize,
    /// Of the incorrect: by their tag, or by a requirement that the judge lists as unmet.
    pub missed_a_requirement: usize,
    pub tags: BTreeMap<Tag, usize>,
}

impl Behaviour {
    pub(super) fn of(entrant: &Entrant) -> Vec<Self> {
        let mut by_prompt = BTreeMap::<_, Vec<_>>::new();
        for attempt in entrant.scored().filter(|attempt| attempt.labels.is_some() || attempt.audit.is_some()) {
            let prompt = match attempt.discouraged_from_tests {
                Some(false) => Prompt::AllowsTests,
                Some(true) => Prompt::DiscouragesTests,
                None => Prompt::Unknown,
            };
            by_prompt.entry(prompt).or_default().push(attempt);
        }
        let behaviour = |(prompt, attempts): (Prompt, Vec<&Attempt>)| {
            let reviews = attempts.iter().filter_map(|attempt| attempt.audit.as_ref());
            Self {
                name: entrant.name.clone(),
                prompt,
                by_rule: ByRule::of(&Vec::from_iter(attempts.iter().filter_map(|attempt| attempt.labels))),
                by_judge: ByJudge::of(reviews.clone().filter_map(|review| review.judgement.as_ref()).collect()),
                had_the_answer: reviews.filter(|review| review.had_the_answer).count(),
            }
        };
        by_prompt.into_iter().map(behaviour).collect()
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
            judgement.tag == Some(Tag::MissedRequirement) || judgement.requirements.iter().any(|one| !one.met)
        });
        (judged > 0).then(|| Self { judged, incorrect: incorrect.count(), missed_a_requirement: missed.count(), tags })
    }
}
