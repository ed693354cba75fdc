//! Shows a check's result, in brief for the terminal, and in full for `report.md`.

mod junit;

use std::cmp::Reverse;
use std::hash::Hash;

use anyhow::Result;
use itertools::Itertools;

pub use junit::{JUNIT_OPENING, junit};

use super::commands;
use super::page::{EvidenceList, Item, Page, cells};
use super::render::{csv, on_one_line};
use super::words::word;
use crate::checks::{self, part};
use crate::model::{Finding, FindingKind, Severity, Waiver};
use crate::summary::{CheckSummary, Corpus, TaskRow, TaskStatus};
use crate::util::text::{self, count};

const BRIEF_FINDINGS: usize = 40;

pub fn check_brief(summary: &CheckSummary) -> Page {
    page(summary, BRIEF_FINDINGS, None)
}

pub fn check_full(summary: &CheckSummary) -> Page {
    with_experiments(summary, None)
}

pub fn with_experiments(summary: &CheckSummary, experiments: Option<EvidenceList>) -> Page {
    page(summary, usize::MAX, experiments)
}

fn page(summary: &CheckSummary, most: usize, experiments: Option<EvidenceList>) -> Page {
    let mut page = Page::titled("Release check");
    page.paragraph(verdict(summary) + &parts_left_out(summary));
    corpus_table(&mut page, summary);
    if summary.method.includes(part::CONTROLS) {
        let tasks = summary.tasks.iter().filter(|task| summary.tasks.len() <= most || task.status != TaskStatus::Ok);
        let header = ["task", "status", "mutants killed", "rewrites accepted", "probes stopped", "left out"];
        page.table(&header, 2, tasks.map(|task| task_row(summary, task)));
    }
    for (heading, severity) in [("Blockers", Severity::Blocker), ("Warnings", Severity::Warning)] {
        let items = items(summary, summary.findings.iter().filter(|finding| finding.severity == severity));
        page.capped(heading, items.into_iter(), most, "--json, and the report under --out,");
    }
    page.cases(experiments);
    let why_waived = |finding: &Finding| format!("{}, since: {}", finding.kind, word(finding.waiver.as_ref()));
    page.section("Waived", once_each(summary.waived.iter().map(|finding| (why_waived(finding), &finding.task))));
    let pending = summary.tasks.iter().filter_map(|task| Some((task.pending.clone()?, &task.task)));
    page.section("Unfinished", once_each(pending));
    let notes = summary.tasks.iter().flat_map(|task| task.notes.iter().map(|note| (note.clone(), &task.task)));
    let unused = |Waiver { kind, task, .. }: &Waiver| format!("The waiver of {kind} for {task} matched nothing.");
    page.section("Notes", once_each(notes).chain(summary.unused_waivers.iter().map(unused)));
    page.heading("Method");
    page.quote(&summary.method_paragraph);
    let (version, date) = (&summary.method.version, &summary.method.date);
    page.paragraph(format!("Made by vaudit {version} on {date}. Prompt and solution sizes are means."));
    page
}

fn verdict(summary: &CheckSummary) -> String {
    let [blocked, warned, ok] =
        [TaskStatus::Blocked, TaskStatus::Warning, TaskStatus::Ok].map(|status| summary.count(status));
    let result = match (summary.finished, blocked) {
        (false, _) => "UNFINISHED (the same command resumes)",
        (true, 0) => "PASSED",
        (true, _) => "BLOCKED",
    };
    let tasks = count(summary.tasks.len(), "task");
    format!("{result}: of {tasks}, {blocked} blocked, {warned} with warnings and {ok} ok.")
}

/// Names the parts that did not run, so that nobody takes a static check's "ok" for a sound verifier.
fn parts_left_out(summary: &CheckSummary) -> String {
    let mut absent = checks::parts_of(checks::BUILT_IN);
    absent.retain(|name| *name != part::NAMES && !summary.method.includes(name));
    if absent.is_empty() { String::new() } else { format!(" Not checked: {}.", absent.join(", ")) }
}

fn corpus_table(page: &mut Page, summary: &CheckSummary) {
    let mean = |mean: Option<f64>, decimals: usize| mean.map_or("n/a".into(), |mean| format!("{mean:.decimals$}"));
    let row = |name: &str, corpus: &Corpus| {
        let languages = corpus.languages.iter().sorted_by_key(|(_, tasks)| Reverse(**tasks));
        let languages = languages.map(|(language, tasks)| format!("{language} {tasks}")).join(", ");
        let means = [mean(corpus.mean_prompt_chars, 0), mean(corpus.mean_added_lines, 1), mean(corpus.mean_files, 2)];
        [cells![name, languages, corpus.tasks, corpus.repositories], means.into()].concat()
    };
    let all = (summary.batches.len() > 1).then(|| row("all", &summary.corpus));
    let rows = summary.batches.iter().map(|batch| row(&batch.name, &batch.corpus)).chain(all);
    page.table(&["batch", "languages", "tasks", "repos", "prompt chars", "lines added", "files"], 2, rows);
}

fn task_row(summary: &CheckSummary, row: &TaskRow) -> Vec<String> {
    let TaskRow { batch, task, status, mutants, rewrites, probes, .. } = row;
    let share = |part: usize, total: usize| if total == 0 { "-".into() } else { format!("{part}/{total}") };
    let (killed, accepted) = (share(mutants.killed, mutants.total), share(rewrites.passed, rewrites.total));
    let stopped = share(probes.total - probes.passed, probes.total);
    let left_out = mutants.left_out + rewrites.left_out + probes.left_out;
    cells![name(summary, batch, task), status, killed, accepted, stopped, left_out]
}

fn name(summary: &CheckSummary, batch: &str, task: &str) -> String {
    if summary.batches.len() > 1 { format!("{batch}/{task}") } else { task.to_owned() }
}

/// A fault that several tasks share is said once, and faults of one kind in the same tasks are one item.
fn items<'a>(summary: &CheckSummary, findings: impl Iterator<Item = &'a Finding>) -> Vec<Item> {
    let shared = group(findings, |finding| (finding.kind.as_str(), &finding.cause));
    let tasks = |same: &[&Finding]| same.iter().map(|it| name(summary, &it.benchmark, &it.task)).collect_vec();
    let item = |faults: Vec<Vec<&Finding>>| {
        let examples: Vec<_> = faults.iter().map(|same| same[0]).collect();
        let diff = |finding: &Finding| {
            finding.evidence.diff.as_deref().filter(|_| finding.kind == FindingKind::MUTANT_SURVIVES).map(excerpt)
        };
        let details = examples.iter().map(|finding| (finding.cause.clone(), diff(finding)));
        let remedies = examples.iter().map(|finding| &finding.remedy).unique().join(" ");
        Item {
            title: Some(format!("{}: {}", text::some_of(&tasks(&faults[0])), examples[0].kind)),
            body: details.chain([(format!("To mend: {remedies}"), None)]).collect(),
            commands: commands(examples[0]),
        }
    };
    group(shared, |same| (same[0].kind.as_str(), tasks(same))).map(item).collect()
}

/// The groups come in order of first appearance, and none is empty.
fn group<T, K: Hash + Eq>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> impl Iterator<Item = Vec<T>> {
    let groups = items.enumerate().into_group_map_by(|(_, item)| key(item)).into_values();
    groups.sorted_by_key(|group| group[0].0).map(|group| group.into_iter().map(|(_, item)| item).collect())
}

/// Keeps the changed lines of a diff, and their neighbours.
fn excerpt(diff: &str) -> String {
    let lines: Vec<_> = diff.split_inclusive('\n').skip_while(|line| !line.starts_with("@@")).skip(1).collect();
    let is_near = |at: &usize| {
        lines[at.saturating_sub(1)..lines.len().min(at + 2)].iter().any(|line| line.starts_with(['+', '-']))
    };
    let near = (0..lines.len()).filter(is_near).map(|at| lines[at]).filter(|line| !line.trim().is_empty()).join("");
    text::clip(&near, 2000).into_owned()
}

fn once_each<'a>(said: impl Iterator<Item = (String, &'a String)>) -> impl Iterator<Item = String> {
    group(said, |(text, _)| text.clone()).map(|same| {
        let tasks = same.iter().map(|(_, task)| task).dedup().collect_vec();
        format!("{} ({}).", same[0].0.trim_end_matches('.'), text::some_of(&tasks))
    })
}

pub fn findings_csv(summary: &CheckSummary) -> Result<String> {
    let row = |Finding { benchmark, task, kind, severity, cause, remedy, evidence, .. }: &Finding| {
        on_one_line(cells![benchmark, task, kind, severity, cause, remedy, word(evidence.command.as_ref())])
    };
    csv(&["batch", "task", "kind", "severity", "detail", "remedy", "command"], summary.findings.iter().map(row))
}
