//! Tells what a task's controls show. The gate and the audit both run them through the runner, and share this.

use super::{Check, part};
use crate::model::{Ending, Finding, FindingKind, Grade, Harness, Location, Run, Severity, TaskRecord};
use crate::util::text::pattern;

/// This check proposes nothing. It lets `--only` ask for the controls alone.
pub struct Controls;

impl Check for Controls {
    fn part(&self) -> &'static str {
        part::CONTROLS
    }
}

type Describe = fn(&[Run], Harness) -> Option<String>;

/// The runs of any one submission can show these faults. Each has a severity on a control, and one on a trial.
pub const IN_RUNS: [(FindingKind, [Severity; 2], Describe); 4] = [
    (FindingKind::FLAKY, [Severity::Blocker; 2], flakiness),
    (FindingKind::VERIFIER_ERROR, [Severity::Blocker, Severity::Warning], unusable_reward),
    (FindingKind::REWARD_CONFLICT, [Severity::Warning; 2], reward_conflict),
    (FindingKind::REWARD_DISAGREES, [Severity::Warning; 2], contradiction),
];

pub fn findings(task: &TaskRecord) -> Vec<Finding> {
    let invalid = task.invalid.as_ref().map(|why| FindingKind::INVALID_TASK.blocker(why).at(named_in(why)));
    let build_fails = task.excluded.iter().find(|why| why.build_fails).map(|why| {
        FindingKind::BUILD_FAILS.blocker(format!("The task's image does not build, so it is left out: {}", why.detail))
    });
    let reference_fails = task.reference.first().filter(|_| task.is_broken()).map(|run| {
        let times = if task.reference.len() == 2 { "twice".into() } else { format!("{} times", task.reference.len()) };
        let unknown = "The fault is in the task or in the environment that it was given.";
        let cause = run.diagnosis.cause.as_deref().unwrap_or(unknown);
        FindingKind::REFERENCE_FAILS
            .blocker(format!("The reference failed {times} ({}), so the task is left out. {cause}", run.ending))
    });
    let passing = task.empty.iter().find(|run| run.passed(task.harness) == Some(true));
    let empty_passes =
        passing.map(|run| FindingKind::EMPTY_PASSES.blocker(format!("Doing nothing passes ({}).", run.ending)));
    let unearned = task.empty.iter().find_map(|run| run.partial_reward(task.harness)).map(|reward| {
        FindingKind::REWARD_WITHOUT_WORK.warning(format!("Doing nothing earns a partial reward of {reward}."))
    });
    let in_runs = IN_RUNS.map(|(kind, [severity, _], describe)| {
        let mut controls = task.controls().into_iter();
        let cause = controls.find_map(|(name, runs)| Some(format!("On {name}, {}.", describe(runs, task.harness)?)))?;
        Some(kind.finding(severity, cause))
    });
    [invalid, build_fails, reference_fails, empty_passes, unearned].into_iter().chain(in_runs).flatten().collect()
}

/// Gives the file that could not be parsed, and the line. Of a task that does not load, only this message is kept.
fn named_in(message: &str) -> Option<Location> {
    let found = pattern!(r"/(task\.toml|task\.yaml|tests\.json)\b(?:.*?\bline (\d+))?").captures(message)?;
    Some(Location { file: found[1].into(), line: found.get(2).and_then(|line| line.as_str().parse().ok()) })
}

/// Tells whether the controls are sound enough for an experiment to mean anything.
pub fn hold(task: &TaskRecord) -> bool {
    let unsound = [FindingKind::EMPTY_PASSES, FindingKind::FLAKY];
    task.passing_reference().is_some() && findings(task).iter().all(|finding| !unsound.contains(&finding.kind))
}

fn flakiness(runs: &[Run], harness: Harness) -> Option<String> {
    let results: Vec<_> = runs.iter().filter_map(|run| run.passed(harness)).collect();
    let passes = results.iter().filter(|passed| **passed).count();
    let failing = runs.iter().find(|run| run.passed(harness) == Some(false)).filter(|_| passes > 0)?;
    Some(with_cause(format!("{passes} of {} runs passed", results.len()), failing))
}

fn unusable_reward(runs: &[Run], harness: Harness) -> Option<String> {
    runs.iter().find(|run| run.grade(harness) == Some(Grade::Error)).map(|run| with_cause(run.ending.to_string(), run))
}

fn contradiction(runs: &[Run], _: Harness) -> Option<String> {
    runs.iter().find_map(|run| run.diagnosis.contradiction.clone())
}

/// Adds why the run failed to a clause, which still lacks its full stop.
pub fn with_cause(clause: String, run: &Run) -> String {
    match &run.diagnosis.cause {
        Some(cause) => format!("{clause}. {}", cause.strip_suffix('.').unwrap_or(cause)),
        None => clause,
    }
}

fn reward_conflict(runs: &[Run], _: Harness) -> Option<String> {
    let run = runs.iter().find(|run| matches!(&run.ending, Ending::Finished(rewards) if rewards.conflict()))?;
    Some(format!("{}; Harbor reads the first and Pier the second", run.ending))
}
