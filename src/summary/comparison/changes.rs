//! Finds the tasks and trials that both sides of a comparison have and that differ between them.

use std::collections::HashMap;

use serde::Serialize;

use super::{Pair, Side};
use crate::model::{Exclusion, Grade, TaskRecord, Verdict};
use crate::summary::{Outcome, TrialRow, show_command};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    /// For a trial this means its result, and for a task any file that can change a result.
    Verifier,
    Judge,
    Exclusion,
    Prompt,
    Sandbox,
}

#[derive(Debug, Serialize)]
pub struct ChangedTask {
    pub task: String,
    pub changed: Vec<Aspect>,
}

#[derive(Debug, Serialize)]
pub struct ChangedTrial {
    pub task: String,
    pub trial: String,
    pub changed: Vec<Aspect>,
    pub first: State,
    pub second: State,
}

#[derive(Debug, Serialize)]
pub struct State {
    pub verifier: Option<Grade>,
    pub judge: Option<Verdict>,
    pub outcome: Outcome,
    pub excluded: Option<Exclusion>,
    pub command: String,
}

pub(super) fn of_tasks([first, second]: [Side; 2]) -> Vec<ChangedTask> {
    let others: HashMap<_, _> = second.benchmark.tasks.iter().map(|task| (&task.id, task)).collect();
    let compare = |a: &TaskRecord| {
        let b = others.get(&a.id)?;
        let changed = some([
            (Aspect::Verifier, known_to_differ(&a.digest, &b.digest)),
            (Aspect::Prompt, known_to_differ(&a.prompt, &b.prompt)),
            (Aspect::Sandbox, known_to_differ(&a.sandbox, &b.sandbox) || known_to_differ(&a.image, &b.image)),
        ])?;
        Some(ChangedTask { task: a.id.clone(), changed })
    };
    first.benchmark.tasks.iter().filter_map(compare).collect()
}

impl ChangedTrial {
    pub(super) fn of([first, second]: [Side; 2], [a, b]: Pair) -> Option<Self> {
        let changed = some([
            (Aspect::Verifier, a.verifier != b.verifier),
            (Aspect::Judge, a.judge != b.judge),
            (Aspect::Exclusion, a.excluded != b.excluded),
        ])?;
        let state = |side: Side, row: &TrialRow| {
            let benchmark = side.has_siblings.then_some(row.benchmark.as_str());
            let command = show_command(side.folder, benchmark, &row.task, Some(&row.trial));
            State { verifier: row.verifier, judge: row.judge, outcome: row.outcome, excluded: row.excluded, command }
        };
        let (first, second) = (state(first, a), state(second, b));
        Some(Self { task: a.task.clone(), trial: a.trial.clone(), changed, first, second })
    }
}

fn some(aspects: [(Aspect, bool); 3]) -> Option<Vec<Aspect>> {
    let changed: Vec<_> = aspects.into_iter().filter_map(|(aspect, changed)| changed.then_some(aspect)).collect();
    (!changed.is_empty()).then_some(changed)
}

fn known_to_differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    a.is_some() && b.is_some() && a != b
}
