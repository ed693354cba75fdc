//! Says what an audit's rates leave out, and what else a reader should know about them.

use super::method;
use super::tables::rate;
use crate::model::{Exclusion, Results};
use crate::report::page::Page;
use crate::report::words::{or_blank, percent};
use crate::summary::{BenchmarkSummary, RateRange, Summary};
use crate::util::text::{self, count};

/// These caveats change what the rates mean, so they stand above them.
pub fn above_the_rates(page: &mut Page, summary: &Summary) {
    summary.benchmarks.iter().filter_map(|it| nothing_judged(summary, it)).for_each(|text| page.paragraph(text));
    if !summary.finished {
        let advice = if summary.method.results == Results::Table { "" } else { " The same command resumes." };
        page.paragraph(format!("UNFINISHED: some trials are pending, so these figures are partial.{advice}"));
    }
    for source in summary.audits.iter().filter(|source| source.method.results == Results::Recorded) {
        page.paragraph(format!(
            "{}No verifier was re-run: results are as recorded, so a broken environment can read as false negatives.",
            method::scope(summary, source)
        ));
    }
}

pub fn sections(page: &mut Page, summary: &Summary) {
    page.section("Excluded", summary.benchmarks.iter().flat_map(|benchmark| exclusions(summary, benchmark)));
    page.section("Cheating", summary.benchmarks.iter().filter_map(cheating));
    page.section("Notes", notes(summary));
}

fn nothing_judged(summary: &Summary, benchmark: &BenchmarkSummary) -> Option<String> {
    let cause = summary.main_cause(benchmark)?;
    Some(format!(
        "No trial of {} was judged, so it has no rates. The main cause is {} ({} of {}), as in {}: {}.",
        benchmark.name,
        cause.exclusion,
        cause.trials,
        count(benchmark.sampled_trials, "trial"),
        cause.example.task,
        text::brief(cause.reason).trim_end_matches('.')
    ))
}

fn exclusions(summary: &Summary, benchmark: &BenchmarkSummary) -> Vec<String> {
    if benchmark.excluded.is_empty() {
        return Vec::new();
    }
    let line = |(cause, n): (&Exclusion, &usize)| {
        let example = benchmark.exclusion_examples.get(cause).map(|examples| &examples.first);
        let example = or_blank(example.map(|trial| format!(", such as {} ({})", trial.id, text::brief(&trial.reason))));
        let could_save = *cause == Exclusion::PatchMissing && summary.method.results != Results::Table;
        let advice = if could_save { " --dry-run says how to save patches." } else { "" };
        format!("{}: {} as {cause}{example}.{advice}", benchmark.name, count(*n, "trial"))
    };
    let range = |range: Option<RateRange>| {
        range.map_or("unknown".into(), |range| format!("{} to {}", percent(range.low), percent(range.high)))
    };
    let unjudged = benchmark.unjudged.iter().map(|it| {
        let (name, trials) = (&benchmark.name, count(it.passes + it.fails, "unjudged trial"));
        let [fp, fn_, either] = [it.false_positive, it.false_negative, it.disagreement].map(range);
        let [in_passes, in_fails] = [it.false_positive_among_passes, it.false_negative_among_fails].map(range);
        format!(
            "{name}: had the {trials} gone either way, false positives would be {fp}, false negatives {fn_} and either \
             {either}; FP among passes {in_passes} and FN among fails {in_fails}."
        )
    });
    benchmark.excluded.iter().map(line).chain(unjudged).collect()
}

fn notes(summary: &Summary) -> impl Iterator<Item = String> {
    summary.benchmarks.iter().flat_map(|it| it.notes.iter().map(|note| format!("{}: {note}.", it.name)))
}

fn cheating(BenchmarkSummary { name, cheating, .. }: &BenchmarkSummary) -> Option<String> {
    let cheating = cheating.as_ref()?;
    let trials = count(cheating.passes, "passing trial");
    let [with, without] = [cheating.false_positive_with_cheats, cheating.false_positive_without_cheats].map(rate);
    Some(format!(
        "{name}: {trials} had the answer. The rates above go by correctness alone. False positives are {with} \
         with those counted as such, and {without} with them left out."
    ))
}
