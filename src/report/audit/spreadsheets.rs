//! Writes an audit's trials and rates as CSV.

use anyhow::Result;

use crate::report::render::{CsvColumn, columns_csv, csv, on_one_line};
use crate::report::words::or_blank;
use crate::stats::Estimate;
use crate::summary::{Summary, TrialRow};

/// Writes one row for each sampled trial.
pub fn trials_csv(summary: &Summary) -> Result<String> {
    let columns: [CsvColumn<TrialRow>; _] = [
        ("benchmark", |row| row.benchmark.clone()),
        ("task", |row| row.task.clone()),
        ("trial", |row| row.trial.clone()),
        ("model", |row| or_blank(row.config.model.as_ref())),
        ("verifier", |row| or_blank(row.verifier)),
        ("judge", |row| or_blank(row.judge)),
        ("outcome", |row| row.outcome.to_string()),
        ("excluded", |row| or_blank(row.excluded)),
        ("reason", |row| row.reason.clone()),
        ("human", |row| or_blank(row.human)),
        ("human_sample", |row| or_blank(row.human_sample)),
    ];
    columns_csv(&summary.trials, columns)
}

/// Writes one row for each rate of each benchmark.
pub fn rates_csv(summary: &Summary) -> Result<String> {
    let figures = |share: Option<Estimate>| {
        [share.and_then(|share| share.rate), share.map(|share| share.low), share.map(|share| share.high)].map(or_blank)
    };
    let mut rows = Vec::new();
    for source in &summary.audits {
        for benchmark in summary.benchmarks_of(source) {
            let (rates, corrected) = (&benchmark.rates, benchmark.corrected.as_ref());
            let strict =
                source.method.grades_faults.then_some(("strict_false_positive", benchmark.strict.false_positive, None));
            for (name, rate, by_review) in [
                ("false_positive", rates.false_positive, corrected.map(|rates| rates.false_positive)),
                ("false_negative", rates.false_negative, corrected.map(|rates| rates.false_negative)),
                ("disagreement", rates.disagreement, None),
                ("false_positive_among_passes", rates.false_positive_among_passes, None),
                ("false_negative_among_fails", rates.false_negative_among_fails, None),
            ]
            .into_iter()
            .chain(strict)
            {
                let names = [benchmark.name.clone(), name.into(), rate.events.to_string(), rate.trials.to_string()];
                let review = [or_blank(corrected.and_then(|rates| rates.agreement)), source.method_paragraph.clone()];
                rows.push([&names[..], &figures(Some(rate.estimate)), &figures(by_review), &review].concat());
            }
        }
    }
    let header = [
        &["benchmark", "measure", "events", "trials"][..],
        &["rate", "low", "high"],
        &["corrected", "corrected_low", "corrected_high"],
        &["judge_agreement", "method"],
    ];
    csv(&header.concat(), rows.into_iter().map(on_one_line))
}
