//! Lists the tasks that an audit found fault with, each with its cause, its evidence and its mend.

use itertools::Itertools;

use super::{DetailLevel, SOURCES, grades};
use crate::model::{Finding, HeldWitness};
use crate::report::findings::{self, group};
use crate::report::page::{Item, Page, Part};
use crate::report::words::or_blank;
use crate::summary::Summary;
use crate::util::text;

const HEADING: &str = "Tasks to fix, most urgent first";

pub fn flagged(page: &mut Page, summary: &Summary, detail: DetailLevel) {
    if summary.findings.is_empty() {
        page.heading(HEADING);
        page.paragraph("No task is flagged, which does not show that the verifiers are sound.");
    }
    // A task takes the place of its most urgent finding, but its other findings push no more urgent one off the list.
    let (shown, rest) = summary.findings.split_at(summary.findings.len().min(detail.most_findings()));
    let findings = group(shown.iter(), |it| (&it.benchmark, &it.task)).flatten().chain(rest).collect_vec();
    page.capped(HEADING, findings.into_iter().map(|finding| item(finding, detail)), shown.len(), SOURCES);
}

pub fn in_doubt(page: &mut Page, summary: &Summary, detail: DetailLevel) {
    let (shown, rest) = summary.watched.split_at(summary.watched.len().min(detail.most_findings()));
    let heading = "Watched: too few disagreements to rule out the judge's own errors";
    page.section(heading, shown.iter().map(|finding| item(finding, detail)));
    if !rest.is_empty() {
        let tasks = rest.iter().map(|finding| &finding.task).collect_vec();
        page.paragraph(format!("Also watched: {}.", text::some_of(&tasks)));
    }
    grades::contested(page, summary, detail.most_findings());
}

/// The cause, the first witness and the command are of one trial. Any other witness follows them, with its own trial.
fn item(finding: &Finding, detail: DetailLevel) -> Item {
    let witnesses = &finding.evidence.witnesses;
    let has_own = witnesses.first().is_some_and(HeldWitness::fails_its_trial);
    let (own, others) = witnesses.split_at(usize::from(has_own));
    let opening = |it: &HeldWitness| format!("Another missing test, from the judge on {}, is", it.written_for);
    findings::titled(&format!("{}/{}", finding.benchmark, finding.task), finding)
        .paragraphs([finding.cause.clone()])
        .with(own.iter().flat_map(|it| witness("Confirmed by", it, detail)))
        .commands(finding.evidence.command.clone())
        .with(others.iter().flat_map(|it| witness(&opening(it), it, detail)))
        .paragraphs([format!("To mend: {}", finding.remedy)])
}

fn witness(opening: &str, witness: &HeldWitness, detail: DetailLevel) -> Vec<Part> {
    let HeldWitness { script, requirement, file, fails, merged, .. } = witness;
    let mut proof = format!("{opening} {file}, which passes on the reference and fails on {}.", text::some_of(fails));
    let others = merged.iter().map(|other| &other.file).collect_vec();
    proof.extend((!others.is_empty()).then(|| format!(" The same holds for {}.", text::some_of(&others))));
    if detail == DetailLevel::Brief {
        return vec![Part::Paragraph(proof)];
    }
    let subject =
        or_blank((!requirement.is_empty()).then(|| format!(" for \"{}\"", requirement.trim_end_matches('.'))));
    let advice = format!("{proof} Read this script{subject}, and then add it to the tests:");
    vec![Part::Paragraph(advice), Part::Script(script.clone())]
}
