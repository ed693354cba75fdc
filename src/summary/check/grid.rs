//! Marks what each part of a check made of each task.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};

use super::paragraph::has_run;
use crate::checks::part;
use crate::model::{CheckRecord, CheckedTask, Finding, FindingKind};
use crate::summary::grid::{Grid, GridTask, Mark};

/// `findings` has those of each task in turn, with the waived ones. The part `static` holds many checks, so each
/// kind that it found gets a column of its own.
pub fn of(check: &CheckRecord, findings: &[Vec<Finding>]) -> Grid {
    let is_in = |finding: &Finding, part: &str| finding.evidence.part.as_deref() == Some(part);
    let found = findings.iter().flatten().filter(|it| is_in(it, part::STATIC)).map(|it| it.kind.clone());
    let kinds: BTreeSet<_> = chain([FindingKind::INVALID_TASK], found).collect();
    let parts = check.method.parts.iter().filter(|name| *name != part::STATIC).collect_vec();

    let row = |(task, findings): (&CheckedTask, &Vec<Finding>)| {
        let mark = |has_run, belongs: &dyn Fn(&Finding) -> bool| {
            Mark::of(has_run, findings.iter().filter(|it| belongs(it)), |finding| finding.waiver.is_some())
        };
        let of_kinds =
            kinds.iter().map(|kind| mark(was_read(task, kind), &|it| is_in(it, part::STATIC) && it.kind == *kind));
        let of_parts = parts.iter().map(|name| mark(was_checked(task, name), &|it| is_in(it, name)));
        GridTask {
            benchmark: task.batch.clone(),
            task: task.record.id.clone(),
            marks: of_kinds.chain(of_parts).collect(),
        }
    };
    let name = |kind: &FindingKind| match kind {
        kind if *kind == FindingKind::INVALID_TASK => "task files".into(),
        kind => kind.as_str().replace('_', " "),
    };
    let checks = kinds.iter().map(name).chain(parts.iter().map(|it| it.to_string()));
    Grid { checks: checks.collect(), tasks: check.tasks.iter().zip(findings).map(row).collect() }
}

/// Some checks need more than the task's own files. A note does not say which check was skipped, so any note counts.
fn was_read(task: &CheckedTask, kind: &FindingKind) -> bool {
    let needs_more = [FindingKind::UNSTATED_NAME, FindingKind::CONTAMINATED, FindingKind::INELIGIBLE_REPOSITORY];
    task.record.digest.is_some() && (task.skipped.is_empty() || !needs_more.contains(kind))
}

/// Experiments that all told nothing, or that have yet to finish, have checked nothing.
fn was_checked(task: &CheckedTask, part: &str) -> bool {
    let mut experiments = task.experiments.iter().filter(|it| it.part == part).peekable();
    let is_conclusive = experiments.peek().is_none() || experiments.any(|it| it.is_conclusive());
    has_run(task, part) && is_conclusive && !task.record.is_pending()
}
