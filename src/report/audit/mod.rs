//! Shows an audit's result, in brief for the terminal, and in full for `report.md`.

mod figures;
mod human;
mod method;
mod spreadsheets;

use std::collections::BTreeMap;

pub use spreadsheets::{rates_csv, trials_csv};

use super::calibration::{accuracy_table, costs};
use super::page::{EvidenceList, Item, Page, Table};
use super::words::{estimate, percent};
use crate::model::{Exclusion, Finding, HeldWitness, Results, Severity};
use crate::summary::{BenchmarkSummary, GateResult, GateStatus, GroupRates, Rate, RateRange, Rates, Summary};
use crate::util::text::{self, count};

/// How much of the findings a page shows.
#[derive(Clone, Copy)]
struct DetailLevel {
    most_findings: usize,
    /// A few tasks' witness scripts would push the rates off a terminal's screen.
    with_scripts: bool,
}

const BRIEF: DetailLevel = DetailLevel { most_findings: 10, with_scripts: false };
const FULL: DetailLevel = DetailLevel { most_findings: usize::MAX, with_scripts: true };

pub fn brief(summary: &Summary) -> Page {
    let mut page = headline(summary);
    verifiers(&mut page, summary, BRIEF);
    page.section("Notes", notes(summary));
    page.heading("The judge");
    for source in &summary.audits {
        page.paragraph(method::trust(summary, source));
        page.list(costs(&source.method.spending));
    }
    human::agreement(&mut page, summary);
    page.section("Gates", summary.gates.iter().map(gate));
    page
}

pub fn full(summary: &Summary) -> Page {
    with_trials(summary, None)
}

pub fn with_trials(summary: &Summary, trials: Option<EvidenceList>) -> Page {
    let mut page = headline(summary);
    page.heading("The judge");
    for source in &summary.audits {
        page.paragraph(method::trust(summary, source));
        if let Some(accuracy) = &source.method.calibration {
            page.table(accuracy_table(accuracy));
        }
        page.list(costs(&source.method.spending));
    }
    human::agreement(&mut page, summary);
    let blind: Vec<_> = summary
        .benchmarks
        .iter()
        .filter_map(|benchmark| Some((vec![benchmark.name.clone()], benchmark.blind.as_ref()?)))
        .collect();
    if !blind.is_empty() {
        page.paragraph("By the blind stage alone, which saw no tests, no reference and no result:");
        page.table(rates_table(&["benchmark"], blind));
    }
    verifiers(&mut page, summary, FULL);
    let tags = summary.benchmarks.iter().flat_map(|benchmark| {
        benchmark.tags.iter().map(|(tag, n)| vec![benchmark.name.clone(), tag.to_string(), n.to_string()])
    });
    let tags: Vec<_> = tags.collect();
    if !tags.is_empty() {
        page.heading("Why patches were wrong, or wrongly failed");
        page.table(Table { header: vec!["benchmark", "diagnosis", "trials"], rows: tags, first_number: 2 });
    }
    page.cases(trials);
    breakdown(&mut page, summary, "model", |benchmark| &benchmark.by_model);
    figures::by_model(&mut page, summary);
    breakdown(&mut page, summary, "language", |benchmark| &benchmark.by_language);
    page.section("Notes", notes(summary));
    method::describe(&mut page, summary);
    page
}

fn headline(summary: &Summary) -> Page {
    let mut page = Page::default();
    page.heading("Verifier errors, according to the judge");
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
    page.table(rates_table(
        &["benchmark"],
        summary.benchmarks.iter().map(|benchmark| (vec![benchmark.name.clone()], &benchmark.rates)),
    ));
    figures::rates(&mut page, summary);
    page.table(counts_table(summary));
    page.paragraph(format!(
        "FP: the verifier passed a wrong patch. FN: it failed a right one. {}",
        method::intervals(summary)
    ));
    human::corrected_rates(&mut page, summary);
    page.section("Cheating", summary.benchmarks.iter().filter_map(cheating));
    page.section("Excluded", summary.benchmarks.iter().flat_map(|benchmark| exclusions(summary, benchmark)));
    page
}

fn verifiers(page: &mut Page, summary: &Summary, DetailLevel { most_findings, with_scripts }: DetailLevel) {
    let finding = |found| finding(found, with_scripts);
    page.heading("Look at these verifiers first");
    page.list(summary.findings.iter().take(most_findings).map(finding));
    match summary.findings.len() {
        0 => page.paragraph("None is flagged, which does not show that they are sound."),
        all if all > most_findings => {
            page.paragraph(format!("--json and the full report have {} more.", all - most_findings))
        }
        _ => {}
    }
    let (shown, rest) = summary.watched.split_at(summary.watched.len().min(most_findings));
    page.section("Watched: too few disagreements to rule out the judge's own errors", shown.iter().map(finding));
    if !rest.is_empty() {
        let tasks: Vec<_> = rest.iter().map(|finding| &finding.task).collect();
        page.paragraph(format!("Also watched: {}.", text::some_of(&tasks)));
    }
}

fn rates_table<'a>(names: &[&'static str], rows: impl IntoIterator<Item = (Vec<String>, &'a Rates)>) -> Table {
    let row = |(mut cells, rates): (Vec<String>, &Rates)| {
        cells.extend([rates.tasks, rates.judged].map(|n| n.to_string()));
        cells.extend([rates.false_positive, rates.false_negative, rates.disagreement].map(rate));
        cells
    };
    let header = [names, &["tasks", "trials", "false positives", "false negatives", "either"]].concat();
    Table { header, rows: rows.into_iter().map(row).collect(), first_number: names.len() }
}

fn counts_table(summary: &Summary) -> Table {
    let events = |rate: Rate| {
        if rate.events == 0 {
            "0".into()
        } else {
            format!("{} in {}", rate.events, count(rate.tasks_with_event, "task"))
        }
    };
    let row = |BenchmarkSummary { name, rates, excluded, .. }: &BenchmarkSummary| {
        vec![
            name.clone(),
            events(rates.false_positive),
            events(rates.false_negative),
            rate(rates.false_positive_among_passes),
            rate(rates.false_negative_among_fails),
            excluded.values().sum::<usize>().to_string(),
        ]
    };
    let header = vec!["benchmark", "FP", "FN", "FP among passes", "FN among fails", "excluded"];
    Table { header, rows: summary.benchmarks.iter().map(row).collect(), first_number: 1 }
}

fn breakdown(page: &mut Page, summary: &Summary, by: &'static str, groups: fn(&BenchmarkSummary) -> &Vec<GroupRates>) {
    let rows = summary.benchmarks.iter().flat_map(|benchmark| {
        groups(benchmark)
            .iter()
            .map(|group| (vec![benchmark.name.clone(), group.name.clone().unwrap_or("unknown".into())], &group.rates))
    });
    page.heading(format!("By {by}"));
    page.table(rates_table(&["benchmark", by], rows));
}

fn exclusions(summary: &Summary, benchmark: &BenchmarkSummary) -> Vec<String> {
    if benchmark.excluded.is_empty() {
        return Vec::new();
    }
    let mut examples = BTreeMap::new();
    for trial in summary.trials.iter().filter(|trial| trial.benchmark == benchmark.name) {
        examples.entry(trial.excluded).or_insert(trial);
    }
    let line = |(cause, n): (&Exclusion, &usize)| {
        let example = examples
            .get(&Some(*cause))
            .map(|trial| format!(", such as {} ({})", trial.trial, text::brief(&trial.reason)));
        let advice = match cause {
            Exclusion::PatchMissing if summary.method.results != Results::Table => {
                " --dry-run says how to save patches."
            }
            _ => "",
        };
        format!("{}: {} as {cause}{}.{advice}", benchmark.name, count(*n, "trial"), example.unwrap_or_default())
    };
    let range = |range: Option<RateRange>| {
        range.map_or("unknown".into(), |range| format!("{} to {}", percent(range.low), percent(range.high)))
    };
    let unjudged = benchmark.unjudged.iter().map(|unjudged| {
        format!(
            "{}: had the {} gone either way, false positives would be {}, false negatives {} and either {}; FP among passes {} and FN among fails {}.",
            benchmark.name,
            count(unjudged.passes + unjudged.fails, "unjudged trial"),
            range(unjudged.false_positive),
            range(unjudged.false_negative),
            range(unjudged.disagreement),
            range(unjudged.false_positive_among_passes),
            range(unjudged.false_negative_among_fails),
        )
    });
    benchmark.excluded.iter().map(line).chain(unjudged).collect()
}

fn notes(summary: &Summary) -> impl Iterator<Item = String> {
    summary
        .benchmarks
        .iter()
        .flat_map(|benchmark| benchmark.notes.iter().map(|note| format!("{}: {note}.", benchmark.name)))
}

fn finding(finding: &Finding, with_scripts: bool) -> Item {
    let blocker = if finding.severity == Severity::Blocker { " (blocker)" } else { "" };
    let title = format!("{}/{}: {}{blocker}", finding.benchmark, finding.task, finding.kind);
    let mut item = Item { commands: super::commands(finding), ..Item::titled(title, finding.cause.clone()) };
    item.body.extend(finding.evidence.witnesses.iter().map(|HeldWitness { script, requirement, file, fails }| {
        let proof =
            format!("Confirmed by {file}, which passes on the reference and fails on {}.", text::some_of(fails));
        if !with_scripts {
            return (proof, None);
        }
        let requirement = if requirement.is_empty() { "a requirement that it does not name" } else { requirement };
        (format!("{proof} It tests \"{requirement}\" Read it, then add it to the tests:"), Some(script.clone()))
    }));
    item.body.push((format!("To mend: {}", finding.remedy), None));
    item
}

fn cheating(benchmark: &BenchmarkSummary) -> Option<String> {
    let cheating = benchmark.cheating.as_ref()?;
    Some(format!(
        "{}: {} had the answer. The rates above go by correctness alone. False positives are {} with those counted as such, and {} with them left out.",
        benchmark.name,
        count(cheating.passes, "passing trial"),
        rate(cheating.false_positive_with_cheats),
        rate(cheating.false_positive_without_cheats),
    ))
}

fn gate(gate: &GateResult) -> String {
    let limit = percent(gate.limit);
    let standing = match gate.standing {
        GateStatus::Within => format!("is within {limit}, interval and all"),
        GateStatus::NotEnoughEvidence => {
            format!("is within {limit} but its upper limit is not: not enough evidence; audit more tasks")
        }
        GateStatus::Over => format!("is over {limit}"),
        GateStatus::NothingJudged => "is unknown, since nothing could be judged".into(),
    };
    format!(
        "{}: the {} rate of {} {standing}.",
        if gate.failed { "FAILED" } else { "Passed" },
        gate.rate.replace('_', "-"),
        gate.benchmark
    )
}

fn rate(rate: Rate) -> String {
    estimate(rate.estimate.rate, rate.estimate.low, rate.estimate.high)
}
