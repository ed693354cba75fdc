//! What a task's files and controls show, with or without trials.

use crate::model::{Ending, Fault, FindingKind, Grade, Harness, Run, Severity, TaskRecord};

type Look = fn(&[Run], Harness) -> Option<String>;

/// What the runs of any one patch can show, with its severity on a control and on a trial.
pub const IN_RUNS: [(FindingKind, [Severity; 2], Look); 3] = [
    (FindingKind::Flaky, [Severity::Blocker; 2], flakiness),
    (FindingKind::VerifierError, [Severity::Blocker, Severity::Warning], unusable_reward),
    (FindingKind::RewardConflict, [Severity::Warning; 2], reward_conflict),
];

pub fn faults(task: &TaskRecord) -> Vec<Fault> {
    let invalid = task.invalid.as_ref().map(|why| FindingKind::InvalidTask.blocker(why));
    let reference_fails = task.reference.first().filter(|_| task.is_broken()).map(|run| {
        FindingKind::ReferenceFails.blocker(format!(
            "The reference failed twice ({}), so the task is left out. The fault is in the task or in the \
             environment that it was given.",
            run.ending
        ))
    });
    let passing = task.empty.iter().find(|run| run.passed(task.harness) == Some(true));
    let empty_passes =
        passing.map(|run| FindingKind::EmptyPasses.blocker(format!("Doing nothing passes ({}).", run.ending)));
    let in_runs = IN_RUNS.map(|(kind, [severity, _], look)| {
        let mut controls = [("the reference", &task.reference), ("the empty patch", &task.empty)].into_iter();
        let detail = controls.find_map(|(name, runs)| Some(format!("On {name}, {}.", look(runs, task.harness)?)))?;
        Some(Fault { kind, severity, detail })
    });
    [invalid, reference_fails, empty_passes].into_iter().chain(in_runs).flatten().collect()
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
