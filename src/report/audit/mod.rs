//! Shows an audit's result, in brief for the terminal, and in full for `report.md`.

mod figures;
mod grades;
mod human;
mod method;
mod spreadsheets;

pub(super) use method::calibrated;
pub use spreadsheets::{rates_csv, trials_csv};

use super::calibration::{accuracy_table, costs};
use super::page::{EvidenceList, Item, Page, cells};
use super::words::{estimate, percent, word};
use crate::model::{Exclusion, Finding, HeldWitness, Results, Severity};
use crate::summary::{BenchmarkSummary, GateResult, GateStatus, GroupRates, Rate, RateRange, Rates, Summary};
use crate::util::text::{self, count};

const BRIEF_FINDINGS: usize = 10;

/// A brief report leaves out calibration tables and witness scripts, which would push the rates off the screen.
#[derive(Clone, Copy, PartialEq)]
enum DetailLevel {
    Brief,
    Full,
}

pub fn brief(summary: &Summary) -> Page {
    let mut page = headline(summary);
    verifiers(&mut page, summary, DetailLevel::Brief);
    page.section("Notes", notes(summary));
    judge(&mut page, summary, DetailLevel::Brief);
    page.section("Gates", summary.gates.iter().map(|result| gate(summary, result)));
    page
}

pub fn full(summary: &Summary) -> Page {
    with_trials(summary, None)
}

pub fn with_trials(summary: &Summary, trials: Option<EvidenceList>) -> Page {
    let mut page = headline(summary);
    judge(&mut page, summary, DetailLevel::Full);
    let blind = summary.benchmarks.iter().filter_map(|it| Some((cells![it.name], it.blind.as_ref()?)));
    if summary.benchmarks.iter().any(|benchmark| benchmark.blind.is_some()) {
        page.paragraph("By the blind stage alone, which saw no tests, no reference and no result:");
        rates_table(&mut page, &["benchmark"], blind);
    }
    verifiers(&mut page, summary, DetailLevel::Full);
    if summary.benchmarks.iter().any(|benchmark| !benchmark.tags.is_empty()) {
        page.heading("Why patches were wrong, or wrongly failed");
        let rows = summary.benchmarks.iter().flat_map(|it| it.tags.iter().map(|(tag, n)| cells![it.name, tag, n]));
        page.table(&["benchmark", "diagnosis", "trials"], 2, rows);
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
    let has_verdict = summary.benchmarks.iter().any(|benchmark| benchmark.rates.judged > 0);
    let title = if has_verdict { "Verifier errors, according to the judge" } else { "Nothing could be judged" };
    let mut page = Page::titled(title);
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
    rates_table(&mut page, &["benchmark"], summary.benchmarks.iter().map(|it| (cells![it.name], &it.rates)));
    figures::rates(&mut page, summary);
    counts_table(&mut page, summary);
    let intervals = method::intervals(summary);
    page.paragraph(format!("FP: the verifier passed a wrong patch. FN: it failed a right one. {intervals}"));
    grades::beside_the_headline(&mut page, summary);
    human::corrected_rates(&mut page, summary);
    page.section("Cheating", summary.benchmarks.iter().filter_map(cheating));
    page.section("Excluded", summary.benchmarks.iter().flat_map(|benchmark| exclusions(summary, benchmark)));
    page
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

fn judge(page: &mut Page, summary: &Summary, detail: DetailLevel) {
    page.heading("The judge");
    for source in &summary.audits {
        page.paragraph(method::trust(summary, source));
        if let (Some(accuracy), DetailLevel::Full) = (&source.method.calibration, detail) {
            accuracy_table(page, accuracy);
        }
        let downgrades = source.method.downgrades.iter().map(|downgrade| format!("{downgrade}."));
        page.list(costs(&source.method.spending).chain(downgrades));
    }
    human::agreement(page, summary);
}

fn verifiers(page: &mut Page, summary: &Summary, detail: DetailLevel) {
    let most = if detail == DetailLevel::Brief { BRIEF_FINDINGS } else { usize::MAX };
    let (heading, finding) = ("Look at these verifiers first", |found| finding(found, detail));
    if summary.findings.is_empty() {
        page.heading(heading);
        page.paragraph("None is flagged, which does not show that they are sound.");
    }
    page.capped(heading, summary.findings.iter().map(finding), most, "--json and the full report");
    let (shown, rest) = summary.watched.split_at(summary.watched.len().min(most));
    page.section("Watched: too few disagreements to rule out the judge's own errors", shown.iter().map(finding));
    if !rest.is_empty() {
        let tasks: Vec<_> = rest.iter().map(|finding| &finding.task).collect();
        page.paragraph(format!("Also watched: {}.", text::some_of(&tasks)));
    }
    grades::contested(page, summary, most);
}

fn rates_table<'a>(page: &mut Page, names: &[&'static str], rows: impl IntoIterator<Item = (Vec<String>, &'a Rates)>) {
    let row = |(names, rates): (Vec<String>, &Rates)| {
        let shares = [rates.false_positive, rates.false_negative, rates.disagreement].map(rate);
        [names, cells![rates.tasks, rates.judged], shares.into()].concat()
    };
    let header = [names, &["tasks", "trials", "false positives", "false negatives", "either"]].concat();
    page.table(&header, names.len(), rows.into_iter().map(row));
}

fn counts_table(page: &mut Page, summary: &Summary) {
    let events = |rate: Rate| match rate.events {
        0 => "0".into(),
        events => format!("{events} in {}", count(rate.tasks_with_event, "task")),
    };
    let rows = summary.benchmarks.iter().map(|BenchmarkSummary { name, rates, excluded, .. }| {
        let [fp, fn_] = [rates.false_positive, rates.false_negative].map(events);
        let [in_passes, in_fails] = [rates.false_positive_among_passes, rates.false_negative_among_fails].map(rate);
        cells![name, fp, fn_, in_passes, in_fails, excluded.values().sum::<usize>()]
    });
    page.table(&["benchmark", "FP", "FN", "FP among passes", "FN among fails", "excluded"], 1, rows);
}

fn breakdown(page: &mut Page, summary: &Summary, by: &'static str, groups: fn(&BenchmarkSummary) -> &Vec<GroupRates>) {
    let rows = summary.benchmarks.iter().flat_map(|benchmark| {
        groups(benchmark).iter().map(|it| (cells![benchmark.name, it.name.as_deref().unwrap_or("unknown")], &it.rates))
    });
    page.heading(format!("By {by}"));
    rates_table(page, &["benchmark", by], rows);
}

fn exclusions(summary: &Summary, benchmark: &BenchmarkSummary) -> Vec<String> {
    if benchmark.excluded.is_empty() {
        return Vec::new();
    }
    let line = |(cause, n): (&Exclusion, &usize)| {
        let example = benchmark.exclusion_examples.get(cause).map(|examples| &examples.first);
        let example = word(example.map(|trial| format!(", such as {} ({})", trial.id, text::brief(&trial.reason))));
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

fn finding(finding: &Finding, detail: DetailLevel) -> Item {
    let blocker = if finding.severity == Severity::Blocker { " (blocker)" } else { "" };
    let title = format!("{}/{}: {}{blocker}", finding.benchmark, finding.task, finding.kind);
    let mut item = Item { commands: super::commands(finding), ..Item::titled(title, finding.cause.clone()) };
    item.body.extend(finding.evidence.witnesses.iter().map(
        |HeldWitness { script, requirement, file, fails, merged }| {
            let fails = text::some_of(fails);
            let mut proof = format!("Confirmed by {file}, which passes on the reference and fails on {fails}.");
            let others: Vec<_> = merged.iter().map(|other| &other.file).collect();
            proof.extend((!others.is_empty()).then(|| format!(" The same holds for {}.", text::some_of(&others))));
            if detail == DetailLevel::Brief {
                return (proof, None);
            }
            let requirement = if requirement.is_empty() { "a requirement that it does not name" } else { requirement };
            (format!("{proof} It tests \"{requirement}\" Read it, then add it to the tests:"), Some(script.clone()))
        },
    ));
    item.body.push((format!("To mend: {}", finding.remedy), None));
    item
}

fn cheating(BenchmarkSummary { name, cheating, .. }: &BenchmarkSummary) -> Option<String> {
    let cheating = cheating.as_ref()?;
    let trials = count(cheating.passes, "passing trial");
    let [with, without] = [cheating.false_positive_with_cheats, cheating.false_positive_without_cheats].map(rate);
    Some(format!(
        "{name}: {trials} had the answer. The rates above go by correctness alone. False positives are {with} with those counted as such, and {without} with them left out."
    ))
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

fn rate(rate: Rate) -> String {
    estimate(rate.estimate)
}
