//! Reports a comparison of two checks.

use itertools::Itertools;

use crate::model::Finding;
use crate::report::findings::titled;
use crate::report::page::{Page, cells};
use crate::report::words::or_none;
use crate::summary::{CheckComparison, ComparedTask, TaskRow};
use crate::util::text::{self, count};

/// Lists at most `most` findings in each section.
pub fn check_comparison(comparison: &CheckComparison, most: usize) -> Page {
    let (mut page, tasks) = (Page::titled("Two checks"), &comparison.tasks);
    let all = |choose: for<'t> fn(&'t ComparedTask<'t>) -> &'t Vec<&'t Finding>| {
        tasks.iter().flat_map(choose).copied().collect_vec()
    };
    let [new, gone, kept] = [all(|it| &it.new), all(|it| &it.gone), all(|it| &it.kept)];
    page.paragraph(format!(
        "Findings in {} that both have: {} gone, {} new and {} kept.",
        count(tasks.len(), "task"),
        gone.len(),
        new.len(),
        kept.len()
    ));
    page.table(
        &["task", "status", "mutants killed", "probes stopped", "solutions misgraded"],
        2,
        tasks.iter().map(row),
    );
    page.section("Take care", comparison.caveats.iter().cloned());
    for (heading, when, findings) in [("New", "", new), ("Gone", "Before: ", gone), ("Kept", "", kept)] {
        let items =
            findings.iter().map(|it| titled(&it.task, it).paragraphs([format!("{when}{}", text::brief(&it.cause))]));
        page.capped(heading, items, most, "--json and --format md");
    }
    let only = ["first", "second"].iter().zip(&comparison.unmatched).filter(|(_, tasks)| !tasks.is_empty());
    page.section(
        "Not compared",
        only.map(|(side, tasks)| format!("Only the {side} check has {}.", text::some_of(tasks))),
    );
    page
}

fn row(ComparedTask { task, status: [before, after], rows, .. }: &ComparedTask) -> Vec<String> {
    let change = |share: fn(&TaskRow) -> [usize; 2]| match rows
        .map(share)
        .map(|[part, total]| (total > 0).then(|| format!("{part}/{total}")))
    {
        [None, None] => "-".into(),
        shares => shares.map(or_none).join(" -> "),
    };
    cells![
        task,
        format!("{before} -> {after}"),
        change(|it| [it.mutants.killed, it.mutants.total]),
        change(|it| [it.probes.total - it.probes.passed, it.probes.total]),
        change(|it| [it.solutions.wrong_passed + it.solutions.right_failed, it.solutions.wrong + it.solutions.right])
    ]
}
