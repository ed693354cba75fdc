//! Marks what each of an audit's checks made of a task.

use super::faults::reference_verdict;
use super::findings::is_watched;
use super::rates::Counts;
use crate::model::{Finding, FindingKind, Standard, TaskRecord, TrialRecord, Verdict};
use crate::summary::Mark;

const CONTROLS: &str = "controls";
const PASSES: &str = "passing trials";
const FAILS: &str = "failing trials";
const REFERENCE: &str = "reference";
const RERUNS: &str = "re-runs";
pub const CHECKS: [&str; 5] = [CONTROLS, PASSES, FAILS, REFERENCE, RERUNS];

/// Gives one mark for each of [`CHECKS`].
pub fn marks(task: &TaskRecord, trials: &[&TrialRecord], counts: Counts, findings: &[Finding]) -> Vec<Mark> {
    let on_reference = task.judged_reference.as_deref().and_then(|it| reference_verdict(it, Standard::Material));
    let has_controls = !task.reference.is_empty() && !task.empty.is_empty();
    let have_run = [
        has_controls,
        counts.passes() > 0,
        counts.fails() > 0,
        on_reference.and_then(Verdict::correct).is_some(),
        has_controls && trials.iter().any(|trial| trial.passed().is_some()),
    ];
    let mark = |(check, has_run)| Mark::of(has_run, findings.iter().filter(|it| check_of(it) == check), is_watched);
    CHECKS.into_iter().zip(have_run).map(mark).collect()
}

fn check_of(Finding { kind, evidence, .. }: &Finding) -> &'static str {
    if [FindingKind::FALSE_POSITIVES, FindingKind::COPIED_ANSWER].contains(kind) {
        PASSES
    } else if [FindingKind::FALSE_NEGATIVES, FindingKind::TEST_COLLISION, FindingKind::TESTS_MISSING].contains(kind) {
        FAILS
    } else if *kind == FindingKind::REFERENCE_FAULT {
        REFERENCE
    } else if evidence.trials.is_empty() {
        CONTROLS
    } else {
        RERUNS
    }
}
