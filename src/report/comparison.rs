//! Reports a comparison of two audits.

use super::page::{Item, Page, Table};
use super::words::{estimate, or_none, word};
use crate::stats::{Difference, Estimate};
use crate::summary::{
    ChangeKind, ChangedTask, ChangedTrial, Comparison, ComparisonKind, Comparisons, RateChange, SideSummary, TrialState,
};
use crate::util::text::{self, count};

/// Lists at most `most_changes` changed tasks, and as many changed trials, for each pair of benchmarks.
pub fn comparison(all: &Comparisons, most_changes: usize) -> Page {
    let mut page = Page::default();
    for comparison in &all.comparisons {
        introduce(&mut page, comparison);
        rates(&mut page, comparison);
        page.section("Take care", comparison.caveats.iter().map(|caveat| caveat.detail.clone()));
        limited_section(&mut page, "Tasks that changed", comparison.changed_tasks.iter().map(task), most_changes);
        limited_section(&mut page, "Trials that changed", comparison.changed_trials.iter().map(trial), most_changes);
        page.section("On one side only", [&comparison.first, &comparison.second].into_iter().flat_map(only));
    }
    page.section("Not compared", all.unmatched.iter().map(|it| format!("Only {} has {}.", it.folder, it.benchmark)));
    page
}

fn introduce(page: &mut Page, comparison: &Comparison) {
    let Comparison { first, second, shared_trials, .. } = comparison;
    let size = |side: &SideSummary| format!("{} in {}", count(side.judged, "judged trial"), count(side.tasks, "task"));
    if comparison.kind == ComparisonKind::TwoBenchmarks {
        page.heading(format!("Two benchmarks: {} and {}", name(first), name(second)));
        return page.paragraph(format!(
            "They share {}, so they are taken as independent. The first has {}, and the second {}.",
            if *shared_trials == 0 { "no trial".into() } else { format!("only {}", count(*shared_trials, "trial")) },
            size(first),
            size(second)
        ));
    }
    page.heading(format!("Before and after: {} and {}", name(first), name(second)));
    let left_out = match shared_trials - first.judged {
        0 => String::new(),
        n => format!(", without the {n} that either side excludes"),
    };
    page.paragraph(format!(
        "They share {} with the same patches, of which {} changed. The rates rest on {}{left_out}.",
        count(*shared_trials, "trial"),
        comparison.changed_trials.len(),
        size(first)
    ));
}

fn rates(page: &mut Page, Comparison { kind, rates, .. }: &Comparison) {
    let is_before_after = *kind == ComparisonKind::BeforeAfter;
    let rates = [
        ("false positives", rates.false_positive),
        ("false negatives", rates.false_negative),
        ("either", rates.disagreement),
        ("FP among passes", rates.false_positive_among_passes),
        ("FN among fails", rates.false_negative_among_fails),
    ];
    let row = |(name, change): &(&str, RateChange)| {
        let side = |Estimate { rate, low, high }| estimate(rate, low, high);
        let claim = match change.significant {
            true if change.difference.high < 0.0 => "lower",
            true => "higher",
            false => "not shown",
        };
        let (first, second) = (side(change.first.estimate), side(change.second.estimate));
        vec![name.to_string(), first, second, points(change.difference), claim.into()]
    };
    let [first, second] = if is_before_after { ["before", "after"] } else { ["first", "second"] };
    let header = vec!["according to the judge", first, second, "change in points", "difference"];
    page.table(Table { header, rows: rates.iter().map(row).collect(), first_number: 1 });
    let is_unpaired = is_before_after && rates.iter().any(|(_, change)| !change.paired);
    let note =
        is_unpaired.then_some(" The last two rates are compared unpaired, as trials moved between passes and fails.");
    page.paragraph(format!(
        "In brackets are 95% intervals for tasks like these. A difference is claimed only where its interval excludes \
         0; \"not shown\" does not mean that there is none.{}",
        word(note)
    ));
}

fn points(Difference { difference, low, high }: Difference) -> String {
    let signed = |share: f64| if share == 0.0 { "0.0".into() } else { format!("{:+.1}", share * 100.0) };
    difference.map_or("n/a".into(), |it| format!("{} ({} to {})", signed(it), signed(low), signed(high)))
}

fn limited_section(page: &mut Page, heading: &str, items: impl ExactSizeIterator<Item = Item>, most: usize) {
    let rest = items.len().saturating_sub(most);
    page.section(heading, items.take(most));
    if rest > 0 {
        page.paragraph(format!("--json and --format md have {rest} more."));
    }
}

fn task(task: &ChangedTask) -> Item {
    let label = |aspect: &ChangeKind| match aspect {
        ChangeKind::Prompt => "prompt",
        ChangeKind::Sandbox => "sandbox or image",
        _ => "verifier (tests, environment or reference)",
    };
    format!("{}: {}", task.task, task.changed.iter().map(label).collect::<Vec<_>>().join(", ")).into()
}

fn trial(ChangedTrial { task, trial, changed, first, second }: &ChangedTrial) -> Item {
    let step = |name: &str, show: fn(&TrialState) -> String| format!("{name}: {} -> {}", show(first), show(second));
    let change = |aspect: &ChangeKind| match aspect {
        ChangeKind::Verifier => step("verifier", |state| or_none(state.verifier)),
        ChangeKind::Judge => step("judge", |state| or_none(state.judge)),
        _ => step("exclusion", |state| or_none(state.excluded)),
    };
    let title = step(&format!("{task}/{trial}"), |state| state.outcome.to_string());
    let changes = changed.iter().map(change).collect::<Vec<_>>().join("; ");
    Item { commands: vec![second.command.clone()], ..Item::titled(title, changes) }
}

fn only(side: &SideSummary) -> impl Iterator<Item = String> {
    let trials: Vec<_> = side.only_trials.iter().map(|id| id.join("/")).collect();
    let line = |ids: &[String], noun| {
        (!ids.is_empty()).then(|| format!("{} only in {}: {}", count(ids.len(), noun), name(side), text::some_of(ids)))
    };
    [line(&side.only_tasks, "task"), line(&trials, "trial")].into_iter().flatten()
}

fn name(side: &SideSummary) -> String {
    format!("{} ({})", side.place.folder, side.place.benchmark)
}
