//! Writes an audit's tables of rates and counts.

use crate::report::page::{Page, cells};
use crate::report::words::estimate;
use crate::summary::{BenchmarkSummary, GroupRates, Rate, Rates, Summary};
use crate::util::text::count;

const RATES: [&str; 5] = ["tasks", "trials", "false positives", "false negatives", "either"];

/// A benchmark that people have reviewed has a second row, with its corrected rates.
pub fn headline(page: &mut Page, summary: &Summary) {
    let rows = summary.benchmarks.iter().flat_map(|BenchmarkSummary { name, rates, excluded, corrected, .. }| {
        let by_judge = [cells![name], rate_cells(rates), cells![excluded.values().sum::<usize>()]].concat();
        let corrected = corrected.as_ref().map(|it| {
            cells![
                format!("{name}, corrected"),
                "",
                "",
                estimate(it.false_positive),
                estimate(it.false_negative),
                "",
                ""
            ]
        });
        [by_judge].into_iter().chain(corrected)
    });
    page.table(&[&["benchmark"][..], &RATES, &["excluded"]].concat(), 1, rows);
}

pub fn counts(page: &mut Page, summary: &Summary) {
    let events = |rate: Rate| match rate.events {
        0 => "0".into(),
        events => format!("{events} in {}", count(rate.tasks_with_event, "task")),
    };
    let rows = summary.benchmarks.iter().map(|BenchmarkSummary { name, rates, .. }| {
        let [fp, fn_] = [rates.false_positive, rates.false_negative].map(events);
        let [in_passes, in_fails] = [rates.false_positive_among_passes, rates.false_negative_among_fails].map(rate);
        cells![name, fp, fn_, in_passes, in_fails]
    });
    page.table(&["benchmark", "FP", "FN", "FP among passes", "FN among fails"], 1, rows);
}

pub fn blind(page: &mut Page, summary: &Summary) {
    let rows = summary.benchmarks.iter().filter_map(|it| Some((cells![it.name], it.blind.as_ref()?)));
    if summary.benchmarks.iter().any(|benchmark| benchmark.blind.is_some()) {
        page.paragraph("By the blind stage alone, which saw no tests, no reference and no result:");
        rates(page, &["benchmark"], rows);
    }
}

pub fn diagnoses(page: &mut Page, summary: &Summary) {
    if summary.benchmarks.iter().any(|benchmark| !benchmark.tags.is_empty()) {
        page.heading("Why patches were wrong, or wrongly failed");
        let rows = summary.benchmarks.iter().flat_map(|it| it.tags.iter().map(|(tag, n)| cells![it.name, tag, n]));
        page.table(&["benchmark", "diagnosis", "trials"], 2, rows);
    }
}

pub fn breakdown(
    page: &mut Page,
    summary: &Summary,
    by: &'static str,
    groups: fn(&BenchmarkSummary) -> &Vec<GroupRates>,
) {
    let rows = summary.benchmarks.iter().flat_map(|benchmark| {
        groups(benchmark).iter().map(|it| (cells![benchmark.name, it.name.as_deref().unwrap_or("unknown")], &it.rates))
    });
    page.heading(format!("By {by}"));
    rates(page, &["benchmark", by], rows);
}

fn rates<'a>(page: &mut Page, names: &[&'static str], rows: impl Iterator<Item = (Vec<String>, &'a Rates)>) {
    page.table(&[names, &RATES].concat(), names.len(), rows.map(|(names, rates)| [names, rate_cells(rates)].concat()));
}

fn rate_cells(rates: &Rates) -> Vec<String> {
    let shares = [rates.false_positive, rates.false_negative, rates.disagreement].map(rate);
    [cells![rates.tasks, rates.judged], shares.into()].concat()
}

pub fn rate(rate: Rate) -> String {
    estimate(rate.estimate)
}
