//! Draws an audit's charts.

use crate::report::chart::{Colour, IntervalRow, interval_chart};
use crate::report::page::Page;
use crate::summary::{Rates, Summary};

const AXIS: &str = "Share of judged trials";
/// With more models than this, the chart would not fit on a page and is left out.
const MOST_MODELS: usize = 16;

pub fn rates(page: &mut Page, summary: &Summary) {
    let mut rows = Vec::new();
    for benchmark in &summary.benchmarks {
        let corrected = benchmark.corrected.as_ref().map(|rates| [rates.false_positive, rates.false_negative]);
        for (at, by_judge) in pair(&benchmark.name, &benchmark.rates).into_iter().enumerate() {
            let label = format!("{}, corrected", by_judge.label);
            let hollow = IntervalRow { label, is_hollow: true, ..by_judge.clone() };
            rows.push(by_judge);
            rows.extend(corrected.map(|shares| IntervalRow { share: shares[at], ..hollow }));
        }
    }
    let hollow = if rows.iter().any(|row| row.is_hollow) { " Hollow marks are corrected by human review." } else { "" };
    let caption = format!("Verifier errors according to the judge, with 95% intervals.{hollow}");
    page.figure("rates", caption, interval_chart(AXIS, &rows));
}

pub fn by_model(page: &mut Page, summary: &Summary) {
    let mut groups = Vec::new();
    for benchmark in summary.benchmarks.iter().filter(|benchmark| benchmark.by_model.len() > 1) {
        let name = |model: &Option<String>| format!("{}: {}", benchmark.name, model.as_deref().unwrap_or("unknown"));
        groups.extend(benchmark.by_model.iter().map(|group| pair(&name(&group.name), &group.rates)));
    }
    if (1..=MOST_MODELS).contains(&groups.len()) {
        let caption = "Verifier errors on each model's patches according to the judge, with 95% intervals.";
        page.figure("rates-by-model", caption, interval_chart(AXIS, groups.as_flattened()));
    }
}

fn pair(group: &str, rates: &Rates) -> [IntervalRow; 2] {
    [
        IntervalRow::in_group(group, "False positives", rates.false_positive.estimate, Colour::ORANGE),
        IntervalRow::in_group(group, "False negatives", rates.false_negative.estimate, Colour::BLUE),
    ]
}
