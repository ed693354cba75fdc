//! Shows an audit's result, in brief for the terminal, and in full for `report.md`. Both start with the answer: the
//! rates, how far to trust them, and the tasks to fix.

mod caveats;
mod figures;
mod grades;
mod human;
mod method;
mod spreadsheets;
mod tables;
mod to_fix;

pub use spreadsheets::{rates_csv, trials_csv};

use super::calibration::{accuracy_table, costs};
use super::findings;
use super::page::{EvidenceList, Page};
use super::words::percent;
use crate::summary::{GateResult, GateStatus, Summary};

const SOURCES: &str = "--json and the full report";

/// A brief report leaves out calibration tables and witness scripts, which would push the rates off the screen.
#[derive(Clone, Copy, PartialEq)]
enum DetailLevel {
    Brief,
    Full,
}

impl DetailLevel {
    fn most_findings(self) -> usize {
        if self == Self::Brief { 10 } else { usize::MAX }
    }
}

pub fn brief(summary: &Summary) -> Page {
    let mut page = answer(summary, DetailLevel::Brief);
    rates_in_detail(&mut page, summary);
    caveats::sections(&mut page, summary);
    judge(&mut page, summary, DetailLevel::Brief);
    page.section("Gates", summary.gates.iter().map(|result| gate(summary, result)));
    page
}

pub fn full(summary: &Summary) -> Page {
    with_trials(summary, None)
}

pub fn with_trials(summary: &Summary, trials: Option<EvidenceList>) -> Page {
    let mut page = answer(summary, DetailLevel::Full);
    page.cases(trials);
    rates_in_detail(&mut page, summary);
    tables::breakdown(&mut page, summary, "model", |benchmark| &benchmark.by_model);
    figures::by_model(&mut page, summary);
    tables::breakdown(&mut page, summary, "language", |benchmark| &benchmark.by_language);
    tables::diagnoses(&mut page, summary);
    caveats::sections(&mut page, summary);
    judge(&mut page, summary, DetailLevel::Full);
    tables::blind(&mut page, summary);
    method::describe(&mut page, summary);
    page
}

fn answer(summary: &Summary, detail: DetailLevel) -> Page {
    let has_verdict = summary.benchmarks.iter().any(|benchmark| benchmark.rates.judged > 0);
    let title = if has_verdict { "Verifier errors, according to the judge" } else { "Nothing could be judged" };
    let mut page = Page::titled(title);
    caveats::above_the_rates(&mut page, summary);
    tables::headline(&mut page, summary);
    page.legend(method::legend(summary));
    summary.audits.iter().for_each(|source| page.paragraph(method::trust(summary, source)));
    to_fix::flagged(&mut page, summary, detail);
    if detail == DetailLevel::Full {
        findings::picture(&mut page, &summary.grid, "watched");
    }
    to_fix::in_doubt(&mut page, summary, detail);
    page
}

fn rates_in_detail(page: &mut Page, summary: &Summary) {
    page.heading("The rates in detail");
    figures::rates(page, summary);
    tables::counts(page, summary);
    grades::standards(page, summary);
}

fn judge(page: &mut Page, summary: &Summary, detail: DetailLevel) {
    page.heading("The judge");
    for source in &summary.audits {
        page.paragraph(method::about_the_judge(summary, source));
        if let (Some(accuracy), DetailLevel::Full) = (&source.method.calibration, detail) {
            accuracy_table(page, accuracy);
        }
        let downgrades = source.method.downgrades.iter().map(|downgrade| format!("{downgrade}."));
        page.list(costs(&source.method.spending).chain(downgrades));
    }
    human::agreement(page, summary);
}

fn gate(summary: &Summary, gate: &GateResult) -> String {
    let limit = percent(gate.limit);
    let standing = match gate.standing {
        GateStatus::Within => format!("is within {limit}, interval and all"),
        GateStatus::NotEnoughEvidence => {
            format!("is within {limit} but its upper limit is not: not enough evidence; audit more tasks")
        }
        GateStatus::Over => format!("is over {limit}"),
        GateStatus::NothingJudged => "is unknown, since nothing could be judged".into(),
    };
    let result = if gate.failed { "FAILED" } else { "Passed" };
    let (rate, name) = (gate.rate.replace('_', "-"), &gate.benchmark);
    let differs =
        summary.method.grades_faults && gate.standard != summary.method.standard && gate.rate == "false_positive";
    match differs {
        true => format!(
            "{result}: the strict {rate} rate of {name} {standing}. With --standard material, --max-fp tests \
             the headline rate."
        ),
        false => format!("{result}: the {rate} rate of {name} {standing}."),
    }
}
