//! Tells what a task's controls show. The gate and the audit both run them through the runner, and share this.

use super::{Check, part};
use crate::model::{Ending, Finding, FindingKind, Grade, Harness, Run, Severity, TaskRecord};

/// This check proposes nothing. It lets `--only` ask for the controls alone.
pub struct Controls;

impl Check for Controls {
    fn part(&self) -> &'static str {
        part::CONTROLS
    }
}

type Describe = fn(&[Run], Harness) -> Option<String>;

/// The runs of any one submission can show these faults. Each has a severity on a control, and one on a trial.
pub const IN_RUNS: [(FindingKind, [Severity; 2], Describe); 3] = [
    (FindingKind::FLAKY, [Severity::Blocker; 2], flakiness),
    (FindingKind::VERIFIER_ERROR, [Severity::Blocker, Severity::Warning], unusable_reward),
    (FindingKind::REWARD_CONFLICT, [Severity::Warning; 2], reward_conflict),
];

pub fn findings(task: &TaskRecord) -> Vec<Finding> {
    let invalid = task.invalid.as_ref().map(|why| FindingKind::INVALID_TASK.blocker(why));
    let build_fails = task.excluded.iter().find(|why| why.build_fails).map(|why| {
        FindingKind::BUILD_FAILS.blocker(format!("The task's image does not build, so it is left out: {}", why.detail))
    });
    let reference_fails = task.reference.first().filter(|_| task.is_broken()).map(|run| {
        FindingKind::REFERENCE_FAILS.blocker(format!(
            "The reference failed twice ({}), so the task is left out. The fault is in the task or in the \
             environment that it was given.",
            run.ending
        ))
    });
    let passing = task.empty.iter().find(|run| run.passed(task.harness) == Some(true));
    let empty_passes =
        passing.map(|run| FindingKind::EMPTY_PASSES.blocker(format!("Doing nothing passes ({}).", run.ending)));
    let in_runs = IN_RUNS.map(|(kind, [severity, _], describe)| {
        let mut controls = task.controls().into_iter();
        let cause = controls.find_map(|(name, runs)| Some(format!("On {name}, {}.", describe(runs, task.harness)?)))?;
        Some(kind.finding(severity, cause))
    });
    [invalid, build_fails, reference_fails, empty_passes].into_iter().chain(in_runs).flatten().collect()
}

/// Tells whether the controls are sound enough for an experiment to mean anything.
pub fn hold(task: &TaskRecord) -> bool {
    let unsound = [FindingKind::EMPTY_PASSES, FindingKind::FLAKY];
    task.passing_reference().is_some() && findings(task).iter().all(|finding| !unsound.contains(&finding.kind))
}

fn flakiness(runs: &[Run], harness: Harness) -> Option<String> {
    let results: Vec<_> = runs.iter().filter_map(|run| run.passed(harness)).collect();
    let passes = results.iter().filter(|passed| **passed).count();
    (0 < passes && passes < results.len()).then(|| format!("{passes} of {} runs passed", results.len()))
}

fn unusable_reward(runs: &[Run], harness: Harness) -> Option<String> {
    runs.iter().find(|run| run.grade(harness) == Some(Grade::Error)).map(|run| run.ending.to_string())
}

fn reward_conflict(runs: &[Run], _: Harness) -> Option<String> {
    let run = runs.iter().find(|run| matches!(&run.ending, Ending::Finished(rewards) if rewards.conflict()))?;
    Some(format!("{}; Harbor reads the first and Pier the second", run.ending))
}
