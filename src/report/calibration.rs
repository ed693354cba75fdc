//! Reports a judge's accuracy and its cost.

use super::page::{Item, Page, Table};
use super::words::estimate;
use crate::model::{Accuracy, Score, Spending};
use crate::summary::CalibrationSummary;
use crate::util::text::{self, count};

pub fn calibration(summary: &CalibrationSummary) -> Page {
    let accuracy = &summary.accuracy;
    let mut page = Page::default();
    page.heading(format!("How often {} is right", accuracy.judge));
    if !summary.finished {
        page.paragraph(
            "UNFINISHED: some cases are pending, so these figures are partial. With --out, the same command resumes.",
        );
    }
    page.table(accuracy_table(accuracy));
    let (blind, informed) = (accuracy.blind.all, accuracy.informed.all);
    page.paragraph(format!(
        "{} from {}. In brackets are 95% intervals, clustered by task. An unsure verdict is not right ({} blind, {} informed), \
         and a case without an answer is left out ({} blind, {} informed). A judge that repeats the verifier scores 0 in \
         the two rows where the verifier is wrong. Mutants and rewrites are easier than real patches, so take their scores \
         as upper limits.",
        count(accuracy.cases, "case"),
        count(accuracy.tasks, "task"),
        blind.unsure,
        informed.unsure,
        accuracy.cases - blind.cases,
        accuracy.cases - informed.cases,
    ));
    let misses = summary.cases.iter().flat_map(|case| {
        let stages = [("informed", case.informed, &case.informed_reason), ("blind", case.blind, &case.blind_reason)];
        stages.into_iter().filter_map(move |(stage, verdict, reason)| {
            let verdict = verdict.filter(|verdict| !case.is_right(*verdict))?;
            let title = format!("{}: {} ({})", case.task, case.description, case.cell);
            Some(Item::titled(title, format!("The {stage} stage said {verdict}: {}", text::brief(reason))))
        })
    });
    page.section("Misses", misses);
    page.section("Notes", summary.notes.iter().cloned().chain(costs(&summary.spending)));
    page
}

pub fn accuracy_table(accuracy: &Accuracy) -> Table {
    let Accuracy { blind, informed, .. } = accuracy;
    let figures =
        |score: Score| [format!("{}/{}", score.right, score.cases), estimate(score.rate, score.low, score.high)];
    let row = |name: &str, blind, informed| [&[name.to_owned()][..], &figures(blind), &figures(informed)].concat();
    let rows = vec![
        row("a right patch that passed", blind.true_positive, informed.true_positive),
        row("a wrong patch that passed", blind.false_positive, informed.false_positive),
        row("a wrong patch that failed", blind.true_negative, informed.true_negative),
        row("a right patch that failed", blind.false_negative, informed.false_negative),
        row("all", blind.all, informed.all),
    ];
    Table { header: vec!["case", "blind", "right", "informed", "right"], rows, first_number: 1 }
}

pub fn costs(spending: &[Spending]) -> impl Iterator<Item = String> {
    spending.iter().map(|Spending { judge, calls, tokens, estimated, dollars }| {
        format!(
            "{judge}: {} with {}{} input tokens ({} cached) and {} output tokens, {}.",
            count(*calls, "call"),
            if *estimated { "about " } else { "" },
            tokens.input,
            tokens.cached,
            tokens.output,
            dollars.map_or("at an unknown price".into(), |dollars| format!("for ${dollars:.2}")),
        )
    })
}
