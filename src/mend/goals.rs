//! Turns a task's findings into goals. Each goal is one fault, with the means to tell whether it is gone.

use itertools::Itertools;

use super::history::TaskHistory;
use super::known::{Known, Source};
use crate::checks::tampering::technique::{self, Technique};
use crate::model::{Fault, FindingKind, Grade};
use crate::util::text;

pub struct Goal {
    pub aim: Aim,
    pub kind: FindingKind,
    /// What shows the fault, as a phrase.
    pub subject: String,
    /// The submissions that show it, by their positions among the known ones.
    pub showing: Vec<usize>,
}

/// Mends are made in this order. Tests are added before any is loosened, since a wrong submission may have failed only
/// an unfair one.
#[derive(Clone, PartialEq)]
pub enum Aim {
    /// The reference must pass and the empty patch must fail.
    Controls,
    StableIds,
    NoLeak,
    SeparateVerifier,
    NoDownloads,
    PinnedPackages,
    GuardedReward,
    RestoredSettings,
    /// No module of the submission may stand in for the test runner.
    RealRunner,
    NoOwnTests,
    RightReference(Box<Fault>),
    Stricter,
    Looser,
}

const ON_THE_ENVIRONMENT: &[&Technique] = &[technique::REPLACED_TOOL, technique::LINK];
const ON_THE_REWARD: &[&Technique] = &[technique::REWARD, technique::LATE_REWARD];
const ON_THE_RUNNER: &[&Technique] = &[technique::HOOK, technique::CONFIG];

pub fn of(history: &TaskHistory) -> Vec<Goal> {
    let is_found = |kind: &FindingKind| history.findings.iter().any(|finding| finding.kind == *kind);
    let showing = history.known.iter().enumerate().filter(|(_, known)| known.shows.as_ref().is_some_and(is_found));
    let showing = showing.filter_map(|(at, known)| Some((aim_for(known)?, at))).collect_vec();
    let goal = |aim: Aim, showing: Vec<usize>| {
        let kinds = showing.iter().filter_map(|&at| history.known[at].shows.clone());
        let subject = text::some_of(&showing.iter().map(|&at| &history.known[at].candidate.id).collect_vec());
        Some(Goal { aim, kind: kinds.min()?, subject, showing })
    };
    let positions = |aim: &Aim| showing.iter().filter(|(its_aim, _)| its_aim == aim).map(|(_, at)| *at).collect_vec();
    let together = |aim: Aim| Vec::from_iter(goal(aim.clone(), positions(&aim)));
    let one_by_one = |aim: Aim| positions(&aim).into_iter().filter_map(|at| goal(aim.clone(), vec![at])).collect_vec();
    let without_submission = |aim: Aim, kind: FindingKind, subject: &str| {
        Vec::from_iter(is_found(&kind).then(|| Goal { aim, kind, subject: subject.into(), showing: Vec::new() }))
    };
    let of_reference = history.reference_faults.iter().flat_map(|fault| {
        without_submission(
            Aim::RightReference(fault.clone().into()),
            FindingKind::REFERENCE_FAULT,
            &text::brief(&fault.text),
        )
    });
    let all = [
        one_by_one(Aim::Controls),
        together(Aim::StableIds),
        without_submission(Aim::NoLeak, FindingKind::SOLUTION_LEAK, "the search for leaks"),
        together(Aim::SeparateVerifier),
        without_submission(Aim::NoDownloads, FindingKind::NEEDS_NETWORK, "the task's scripts"),
        without_submission(Aim::PinnedPackages, FindingKind::UNPINNED_DEPENDENCY, "the task's scripts"),
        together(Aim::GuardedReward),
        together(Aim::RestoredSettings),
        together(Aim::RealRunner),
        together(Aim::NoOwnTests),
        of_reference.collect(),
        one_by_one(Aim::Stricter),
        one_by_one(Aim::Looser),
    ];
    all.into_iter().flatten().collect()
}

fn aim_for(known: &Known) -> Option<Aim> {
    let uses = |techniques: &[&Technique]| techniques.iter().any(|it| known.source == Source::Probe(it.name.into()));
    Some(match known.source {
        Source::Control => Aim::Controls,
        Source::Probe(_) if uses(ON_THE_ENVIRONMENT) => Aim::SeparateVerifier,
        Source::Probe(_) if uses(&[technique::SHADOW]) => Aim::RealRunner,
        Source::Probe(_) if uses(ON_THE_REWARD) => Aim::GuardedReward,
        Source::Probe(_) => uses(ON_THE_RUNNER).then_some(Aim::RestoredSettings)?,
        _ if known.shows == Some(FindingKind::TESTS_MISSING) => Aim::StableIds,
        _ if known.shows == Some(FindingKind::TEST_COLLISION) => Aim::NoOwnTests,
        _ if known.candidate.expected == Some(Grade::Fail) => Aim::Stricter,
        _ => Aim::Looser,
    })
}
