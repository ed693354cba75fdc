//! Compares two checks of the same tasks, such as before and after a mend.

use itertools::Itertools;
use serde::Serialize;

use crate::model::{CheckMethod, Finding};
use crate::summary::{CheckSummary, TaskRow, TaskStatus};

#[derive(Debug, Serialize)]
pub struct CheckComparison<'a> {
    pub schema: u32,
    pub tasks: Vec<ComparedTask<'a>>,
    /// The tasks that only the first check has, and those that only the second has.
    pub unmatched: [Vec<&'a str>; 2],
    /// The ways in which the two checks were not made alike.
    pub caveats: Vec<String>,
}

/// Each pair is of the first check and the second.
#[derive(Debug, Serialize)]
pub struct ComparedTask<'a> {
    pub task: &'a str,
    pub status: [TaskStatus; 2],
    /// These count only the findings of the parts that both checks ran, waived or not.
    pub gone: Vec<&'a Finding>,
    pub new: Vec<&'a Finding>,
    pub kept: Vec<&'a Finding>,
    pub rows: [&'a TaskRow; 2],
}

impl<'a> CheckComparison<'a> {
    /// Tasks are paired by their ids, since mended copies lie in another batch. Where ids repeat, the batch decides.
    pub fn of(sides: [&'a CheckSummary; 2]) -> Self {
        let counterpart = |row: &TaskRow, other: &'a CheckSummary| {
            let same_id = other.tasks.iter().filter(|it| it.task == row.task).collect_vec();
            same_id.iter().find(|it| same_id.len() == 1 || it.batch == row.batch).copied()
        };
        let tasks =
            sides[0].tasks.iter().filter_map(|row| Some(ComparedTask::of([row, counterpart(row, sides[1])?], sides)));
        let unmatched = [[0, 1], [1, 0]].map(|[own, other]| {
            sides[own]
                .tasks
                .iter()
                .filter(|row| counterpart(row, sides[other]).is_none())
                .map(|row| row.task.as_str())
                .collect()
        });
        Self { schema: 1, tasks: tasks.collect(), unmatched, caveats: caveats(sides) }
    }
}

impl<'a> ComparedTask<'a> {
    fn of(rows: [&'a TaskRow; 2], sides: [&'a CheckSummary; 2]) -> Self {
        let ran_on_both =
            |it: &&Finding| it.evidence.part.iter().all(|part| sides.iter().all(|side| side.method.includes(part)));
        let [first, second] = [0, 1].map(|at| {
            let all = sides[at].findings.iter().chain(&sides[at].waived).filter(ran_on_both);
            all.filter(|it| (&it.benchmark, &it.task) == (&rows[at].batch, &rows[at].task)).collect_vec()
        });
        // A probe is made anew for each verifier, so its code may differ where its description does not.
        let is_in = |finding: &Finding, others: &[&Finding]| {
            let is_same_change = |it: &Finding| it.evidence.diff == finding.evidence.diff || it.cause == finding.cause;
            others.iter().any(|it| it.kind == finding.kind && is_same_change(it))
        };
        let (kept, new) = second.iter().partition(|finding| is_in(finding, &first));
        let gone = first.into_iter().filter(|finding| !is_in(finding, &second)).collect();
        Self { task: &rows[0].task, status: rows.map(|row| row.status), gone, new, kept, rows }
    }
}

fn caveats(sides: [&CheckSummary; 2]) -> Vec<String> {
    type Setting = (&'static str, fn(&CheckMethod) -> String);
    let settings: [Setting; 6] = [
        ("parts", |it| it.parts.join(", ")),
        ("seed", |it| it.seed.to_string()),
        ("number of mutants", |it| it.mutants.to_string()),
        ("harness", |it| it.harness.to_string()),
        ("purpose", |it| it.purpose.to_string()),
        ("judge", |it| it.judge.as_ref().map_or("none".into(), |judge| judge.name.clone())),
    ];
    let differing = settings.into_iter().filter_map(|(name, setting)| {
        let [first, second] = sides.map(|side| setting(&side.method));
        (first != second).then(|| format!("The checks differ in their {name}: {first}, and then {second}."))
    });
    let is_partial = sides.iter().any(|side| !side.finished);
    differing
        .chain(is_partial.then(|| "A check is unfinished, so a finding may only seem to be gone or new.".into()))
        .collect()
}
