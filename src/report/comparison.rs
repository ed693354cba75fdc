//! Reports a comparison of two audits.

use itertools::Itertools;

use super::page::{Item, Page, cells};
use super::words::{estimate, or_none};
use crate::stats::{Difference, Estimate};
use crate::summary::{
    ChangeKind, ChangedTask, ChangedTrial, Comparison, ComparisonKind, Comparisons, RateChange, SideSummary, TrialState,
};
use crate::util::text::{self, count};

/// Lists at most `most_changes` changed tasks, and as many changed trials, for each pair of benchmarks.
pub fn comparison(all: &Comparisons, most_changes: usize) -> Page {
    let (mut page, sources) = (Page::default(), "--json and --format md");
    for comparison in &all.comparisons {
        introduce(&mut page, comparison);
        rates(&mut page, comparison);
        corrected_rates(&mut page, comparison);
        page.section("Take care", comparison.caveats.iter().map(|caveat| caveat.detail.clone()));
        page.capped("Tasks that changed", comparison.changed_tasks.iter().map(task), most_changes, sources);
        page.capped("Trials that changed", comparison.changed_trials.iter().map(trial), most_changes, sources);
        page.section("On one side only", [&comparison.first, &comparison.second].into_iter().flat_map(only));
    }
    page.section("Not compared", all.unmatched.iter().map(|it| format!("Only {} has {}.", it.folder, it.benchmark)));
    page
}

fn introduce(page: &mut Page, comparison: &Comparison) {
    let Comparison { first, second, shared_trials, .. } = comparison;
    let size = |side: &SideSummary| format!("{} in {}", count(side.judged, "judged trial"), count(side.tasks, "task"));
    let (shared, first_size, second_size) = (count(*shared_trials, "trial"), size(first), size(second));
    if comparison.kind == ComparisonKind::TwoBenchmarks {
        page.heading(format!("Two benchmarks: {} and {}", name(first), name(second)));
        let shared = if *shared_trials == 0 { "no trial".into() } else { format!("only {shared}") };
        return page.paragraph(format!(
            "They share {shared}, so they are taken as independent. The first has {first_size}, and the second {second_size}."
        ));
    }
    page.heading(format!("Before and after: {} and {}", name(first), name(second)));
    let left_out = match shared_trials - first.judged {
        0 => String::new(),
        n => format!(", without the {n} that either side excludes"),
    };
    page.paragraph(format!(
        "They share {shared} with the same patches, of which {} changed. The rates rest on {first_size}{left_out}.",
        comparison.changed_trials.len()
    ));
}

fn rates(page: &mut Page, Comparison { kind, rates, strict, .. }: &Comparison) {
    let is_before_after = *kind == ComparisonKind::BeforeAfter;
    let counts = |change: RateChange| [change.first.events, change.second.events];
    let strict = Some(strict.false_positive).filter(|strict| counts(*strict) != counts(rates.false_positive));
    let mut rates = vec![
        ("false positives", rates.false_positive),
        ("false negatives", rates.false_negative),
        ("either", rates.disagreement),
        ("FP among passes", rates.false_positive_among_passes),
        ("FN among fails", rates.false_negative_among_fails),
    ];
    rates.splice(1..1, strict.map(|strict| ("FP by the strict standard", strict)));
    let rows = rates.iter().map(|(name, it)| (*name, [it.first.estimate, it.second.estimate], it.difference));
    table(page, "according to the judge", *kind, rows);
    let is_unpaired = is_before_after && rates.iter().any(|(_, change)| !change.paired);
    let note = " The last two rates are compared unpaired, as trials moved between passes and fails.";
    page.paragraph(format!(
        "In brackets are 95% intervals for tasks like these. A difference is claimed only where its interval excludes \
         0; \"not shown\" does not mean that there is none.{}",
        if is_unpaired { note } else { "" }
    ));
}

fn corrected_rates(page: &mut Page, Comparison { kind, corrected, .. }: &Comparison) {
    let Some(corrected) = corrected else { return };
    let rates = [("false positives", corrected.false_positive), ("false negatives", corrected.false_negative)];
    let rows = rates.map(|(name, it)| (name, [it.first, it.second], it.difference));
    table(page, "corrected by human review", *kind, rows);
    page.paragraph("The corrected rates are the better estimate. They are compared unpaired.");
}

fn table(
    page: &mut Page,
    title: &'static str,
    kind: ComparisonKind,
    rows: impl IntoIterator<Item = (&'static str, [Estimate; 2], Difference)>,
) {
    let [first, second] = if kind == ComparisonKind::BeforeAfter { ["before", "after"] } else { ["first", "second"] };
    let rows = rows.into_iter().map(|(name, [first, second], difference)| {
        cells![name, estimate(first), estimate(second), points(difference), claim(difference)]
    });
    page.table(&[title, first, second, "change in points", "difference"], 1, rows);
}

fn claim(difference: Difference) -> &'static str {
    match difference.excludes_zero() {
        true if difference.high < 0.0 => "lower",
        true => "higher",
        false => "not shown",
    }
}

fn points(Difference { difference, low, high }: Difference) -> String {
    let signed = |share: f64| if share == 0.0 { "0.0".into() } else { format!("{:+.1}", share * 100.0) };
    difference.map_or("n/a".into(), |it| format!("{} ({} to {})", signed(it), signed(low), signed(high)))
}

fn task(task: &ChangedTask) -> Item {
    let label = |aspect: &ChangeKind| match aspect {
        ChangeKind::Prompt => "prompt",
        ChangeKind::Sandbox => "sandbox or image",
        _ => "verifier (tests, environment or reference)",
    };
    format!("{}: {}", task.task, task.changed.iter().map(label).join(", ")).into()
}

fn trial(ChangedTrial { task, trial, changed, first, second }: &ChangedTrial) -> Item {
    let step = |name: &str, show: fn(&TrialState) -> String| format!("{name}: {} -> {}", show(first), show(second));
    let change = |aspect: &ChangeKind| match aspect {
        ChangeKind::Verifier => step("verifier", |state| or_none(state.verifier)),
        ChangeKind::Judge => step("judge", |state| or_none(state.judge)),
        ChangeKind::Grade => step("worst fault", |state| or_none(state.grade)),
        _ => step("exclusion", |state| or_none(state.excluded)),
    };
    let title = step(&format!("{task}/{trial}"), |state| state.outcome.to_string());
    let human = second.human.or(first.human).map(|verdict| format!("reviewers: {verdict}"));
    Item::titled(title, changed.iter().map(change).chain(human).join("; ")).commands([second.command.clone()])
}

fn only(side: &SideSummary) -> impl Iterator<Item = String> {
    let trials: Vec<_> = side.only_trials.iter().map(|id| id.join("/")).collect();
    let line = |ids: &[String], noun| {
        (!ids.is_empty()).then(|| format!("{} only in {}: {}", count(ids.len(), noun), name(side), text::some_of(ids)))
    };
    [line(&side.only_tasks, "task"), line(&trials, "trial")].into_iter().flatten()
}

fn name(side: &SideSummary) -> String {
    format!("{} ({})", side.location.folder, side.location.benchmark)
}
