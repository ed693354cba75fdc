//! Shows a check's findings: first what to do, then those of single tasks, and then the flaws that tasks share.

use itertools::{Itertools, chain};

use crate::model::{Evidence, Finding, FindingKind};
use crate::report::findings::{self, group};
use crate::report::page::{Item, Page, Part};
use crate::summary::CheckSummary;
use crate::util::text::{self, count};

pub const SOURCES: &str = "--json, and the report under --out,";

/// Gives one line for each mend, with the tasks that need it. Blockers come first, except that a flaw of most of the
/// batch comes last, so that it does not bury the others.
pub fn to_do(page: &mut Page, summary: &CheckSummary) {
    let places = summary.findings.iter().filter_map(|it| Some((it.shared_cause.as_ref()?, &it.benchmark, &it.task)));
    let reach = places.unique().counts_by(|(flaw, ..)| flaw);
    let is_widespread =
        |it: &Finding| it.shared_cause.as_ref().is_some_and(|flaw| 2 * reach[flaw] > summary.tasks.len());
    let findings = summary.findings.iter().sorted_by_key(|finding| is_widespread(finding));
    let line = |same: Vec<&Finding>| {
        let Finding { severity, title, remedy, .. } = same[0];
        format!("{}: {title} ({severity}). {remedy}", in_brief(summary, &task_names(summary, &same)))
    };
    let mends = group(findings, |it| (is_widespread(it), it.severity, it.kind.as_str(), &it.remedy));
    page.section("What to do", mends.map(line));
}

/// Shows at most `most` items in each of two sections.
pub fn details(page: &mut Page, summary: &CheckSummary, most: usize) {
    let (shared, own): (Vec<_>, Vec<_>) = summary.findings.iter().partition(|it| it.shared_cause.is_some());
    // The findings come with blockers first, so a blocked task comes before the others.
    let by_task = group(own.into_iter(), |it| (&it.benchmark, &it.task));
    let own = by_task.flat_map(|all| group(all.into_iter(), |it| (it.severity, it.kind.as_str())));
    let own = own.map(|same| item(summary, &same, &same)).collect_vec();
    page.capped("Tasks to fix", own.into_iter(), most, SOURCES);

    let flaws = group(shared.into_iter(), |it| (it.severity, &it.shared_cause));
    let flaws = flaws.map(|same| item(summary, &same, &same[..1])).collect_vec();
    page.capped("Flaws that several tasks share", flaws.into_iter(), most, SOURCES);
}

/// Makes one item for all of these findings, and quotes the `examples` among them, each with its own evidence.
fn item(summary: &CheckSummary, all: &[&Finding], examples: &[&Finding]) -> Item {
    let detail = |finding: &&Finding| {
        let Evidence { witnesses, show, diff, .. } = &finding.evidence;
        let is_typical = all.iter().all(|other| other.cause == finding.cause) || finding.shared_cause.is_none();
        let cause = if is_typical { finding.cause.clone() } else { format!("On {}: {}", finding.task, finding.cause) };
        let files = witnesses.iter().map(|witness| &witness.file).filter(|_| show.is_some()).unique().join(", ");
        let cause = if files.is_empty() { cause } else { format!("{cause} (Saved as {files}.)") };
        let has_short_diff = [FindingKind::MUTANT_SURVIVES, FindingKind::UNTESTED_REQUIREMENT].contains(&finding.kind);
        let diff = diff.as_deref().filter(|_| has_short_diff).map(excerpt);
        chain!([Part::Paragraph(cause)], diff.map(Part::Verbatim), show.clone().map(Part::Command))
    };
    // Each mend follows the examples that it is for.
    let by_remedy = group(examples.iter().copied(), |finding| &finding.remedy).flat_map(|same| {
        let mend = Part::Paragraph(format!("To mend: {}", same[0].remedy));
        same.iter().filter(|_| !summary.public).flat_map(&detail).chain([mend]).collect_vec()
    });
    // With their evidence withheld, the examples would all read alike.
    let withheld = summary.public.then(|| format!("{}. {}", count(all.len(), "finding"), examples[0].cause));
    let command = examples[0].evidence.command.clone();
    let names = task_names(summary, all);
    // A title names only a few tasks.
    let everyone = (3 < names.len() && names.len() < summary.tasks.len()).then(|| format!("In {}.", names.join(", ")));
    findings::titled(&in_brief(summary, &names), examples[0])
        .paragraphs(chain(withheld, everyone))
        .with(by_remedy)
        .paragraphs(command.as_ref().map(|_| "To check again:".into()))
        .commands(command)
}

fn task_names(summary: &CheckSummary, findings: &[&Finding]) -> Vec<String> {
    findings.iter().map(|it| name(summary, &it.benchmark, &it.task)).unique().collect()
}

fn in_brief(summary: &CheckSummary, names: &[String]) -> String {
    match names.len() {
        ..=3 => names.join(", "),
        all if all == summary.tasks.len() => format!("All {}", count(all, "task")),
        many => format!("{} and {}", names[..2].join(", "), count(many - 2, "other task")),
    }
}

pub fn name(summary: &CheckSummary, batch: &str, task: &str) -> String {
    if summary.batches.len() > 1 { format!("{batch}/{task}") } else { task.to_owned() }
}

/// Keeps the changed lines of a diff, and their neighbours.
fn excerpt(diff: &str) -> String {
    let lines: Vec<_> = diff.split_inclusive('\n').skip_while(|line| !line.starts_with("@@")).skip(1).collect();
    let is_near = |at: &usize| {
        lines[at.saturating_sub(1)..lines.len().min(at + 2)].iter().any(|line| line.starts_with(['+', '-']))
    };
    let near = (0..lines.len()).filter(is_near).map(|at| lines[at]).filter(|line| !line.trim().is_empty()).join("");
    text::clip(&near, 600).into_owned()
}
