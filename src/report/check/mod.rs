//! Shows a check's result, in brief for the terminal, and in full for `report.md`.

mod junit;

use std::collections::BTreeMap;

pub use junit::junit;

use anyhow::Result;

use super::commands;
use super::page::{EvidenceList, Item, Page, Table};
use super::render::{csv, on_one_line};
use crate::checks::{self, part};
use crate::model::{Finding, FindingKind, Severity};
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
    let mut page = Page::default();
    page.heading("Release check");
    page.paragraph(verdict(summary) + &parts_left_out(summary));
    page.table(corpus_table(summary));
    if summary.method.includes(part::CONTROLS) {
        let tasks = summary.tasks.iter().filter(|task| summary.tasks.len() <= most || task.status != TaskStatus::Ok);
        let header = vec!["task", "status", "mutants killed", "rewrites accepted", "probes stopped", "left out"];
        page.table(Table { header, rows: tasks.map(|task| task_row(summary, task)).collect(), first_number: 2 });
    }
    for (heading, severity) in [("Blockers", Severity::Blocker), ("Warnings", Severity::Warning)] {
        let items = items(summary, summary.findings.iter().filter(|finding| finding.severity == severity));
        let rest = items.len().saturating_sub(most);
        page.section(heading, items.into_iter().take(most));
        if rest > 0 {
            page.paragraph(format!("--json, and the report under --out, have {rest} more."));
        }
    }
    page.cases(experiments);
    let waived = summary.waived.iter().map(|finding| {
        (format!("{}, since: {}", finding.kind, finding.waiver.clone().unwrap_or_default()), &finding.task)
    });
    page.section("Waived", once_each(waived));
    page.section(
        "Unfinished",
        once_each(summary.tasks.iter().filter_map(|task| Some((task.pending.clone()?, &task.task)))),
    );
    let notes =
        once_each(summary.tasks.iter().flat_map(|task| task.notes.iter().map(|note| (note.clone(), &task.task))));
    let unused = summary
        .unused_waivers
        .iter()
        .map(|waiver| format!("The waiver of {} for {} matched nothing.", waiver.kind, waiver.task));
    page.section("Notes", notes.into_iter().chain(unused));
    page.heading("Method");
    page.quote(&summary.method_paragraph);
    page.paragraph(format!(
        "Made by vaudit {} on {}. Prompt and solution sizes are means.",
        summary.method.version, summary.method.date
    ));
    page
}

fn verdict(summary: &CheckSummary) -> String {
    let [blocked, warned, ok] =
        [TaskStatus::Blocked, TaskStatus::Warning, TaskStatus::Ok].map(|status| summary.count(status));
    let word = match (summary.finished, blocked) {
        (false, _) => "UNFINISHED (the same command resumes)",
        (true, 0) => "PASSED",
        (true, _) => "BLOCKED",
    };
    format!("{word}: of {}, {blocked} blocked, {warned} with warnings and {ok} ok.", count(summary.tasks.len(), "task"))
}

/// Names the parts that did not run, so that nobody takes a static check's "ok" for a sound verifier.
fn parts_left_out(summary: &CheckSummary) -> String {
    let mut absent = checks::parts_of(checks::BUILT_IN);
    absent.retain(|name| *name != part::NAMES && !summary.method.includes(name));
    if absent.is_empty() { String::new() } else { format!(" Not checked: {}.", absent.join(", ")) }
}

fn corpus_table(summary: &CheckSummary) -> Table {
    let row = |name: &str, corpus: &Corpus| {
        let mut languages: Vec<_> = corpus.languages.iter().collect();
        languages.sort_by_key(|(_, tasks)| std::cmp::Reverse(**tasks));
        let languages: Vec<_> = languages.iter().map(|(language, tasks)| format!("{language} {tasks}")).collect();
        let mean = |mean: Option<f64>, decimals: usize| mean.map_or("n/a".into(), |mean| format!("{mean:.decimals$}"));
        vec![
            name.to_owned(),
            languages.join(", "),
            corpus.tasks.to_string(),
            corpus.repositories.to_string(),
            mean(corpus.mean_prompt_chars, 0),
            mean(corpus.mean_added_lines, 1),
            mean(corpus.mean_files, 2),
        ]
    };
    let all = (summary.batches.len() > 1).then(|| row("all", &summary.corpus));
    let rows = summary.batches.iter().map(|batch| row(&batch.name, &batch.corpus)).chain(all).collect();
    Table {
        header: vec!["batch", "languages", "tasks", "repos", "prompt chars", "lines added", "files"],
        rows,
        first_number: 2,
    }
}

fn task_row(summary: &CheckSummary, task: &TaskRow) -> Vec<String> {
    let share = |part: usize, total: usize| if total == 0 { "-".into() } else { format!("{part}/{total}") };
    let TaskRow { mutants, rewrites, probes, .. } = task;
    vec![
        name(summary, &task.batch, &task.task),
        task.status.to_string(),
        share(mutants.killed, mutants.total),
        share(rewrites.passed, rewrites.total),
        share(probes.total - probes.passed, probes.total),
        (mutants.left_out + rewrites.left_out + probes.left_out).to_string(),
    ]
}

fn name(summary: &CheckSummary, batch: &str, task: &str) -> String {
    if summary.batches.len() > 1 { format!("{batch}/{task}") } else { task.to_owned() }
}

/// A fault that several tasks share is said once, and faults of one kind in the same tasks are one item.
fn items<'a>(summary: &CheckSummary, findings: impl Iterator<Item = &'a Finding>) -> Vec<Item> {
    let shared = group(findings, |finding| (&finding.kind, &finding.cause));
    let tasks = |same: &[&Finding]| {
        same.iter().map(|finding| name(summary, &finding.benchmark, &finding.task)).collect::<Vec<_>>()
    };
    let item = |faults: Vec<Vec<&Finding>>| {
        let examples: Vec<_> = faults.iter().map(|same| same[0]).collect();
        let diff = |finding: &Finding| {
            finding.evidence.diff.as_deref().filter(|_| finding.kind == FindingKind::MUTANT_SURVIVES).map(excerpt)
        };
        let details = examples.iter().map(|finding| (finding.cause.clone(), diff(finding)));
        let remedies: Vec<_> = group(examples.iter().map(|finding| finding.remedy.as_str()), |remedy| *remedy)
            .iter()
            .map(|same| same[0])
            .collect();
        Item {
            title: Some(format!("{}: {}", text::some_of(&tasks(&faults[0])), examples[0].kind)),
            body: details.chain([(format!("To mend: {}", remedies.join(" ")), None)]).collect(),
            commands: commands(examples[0]),
        }
    };
    group(shared.into_iter(), |same| (&same[0].kind, tasks(same))).into_iter().map(item).collect()
}

/// The groups come in order of first appearance, and none is empty.
fn group<T, K: Ord>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups = BTreeMap::new();
    for (order, item) in items.enumerate() {
        groups.entry(key(&item)).or_insert((order, Vec::new())).1.push(item);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|(order, _)| *order);
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Keeps the changed lines of a diff, and their neighbours.
fn excerpt(diff: &str) -> String {
    let lines: Vec<_> = diff.split_inclusive('\n').skip_while(|line| !line.starts_with("@@")).skip(1).collect();
    let is_near = |at: &usize| {
        lines[at.saturating_sub(1)..lines.len().min(at + 2)].iter().any(|line| line.starts_with(['+', '-']))
    };
    let near: String =
        (0..lines.len()).filter(is_near).map(|at| lines[at]).filter(|line| !line.trim().is_empty()).collect();
    text::clip(&near, 2000).into_owned()
}

fn once_each<'a>(said: impl Iterator<Item = (String, &'a String)>) -> Vec<String> {
    let line = |same: Vec<(String, &String)>| {
        let mut tasks: Vec<_> = same.iter().map(|(_, task)| task).collect();
        tasks.dedup();
        format!("{} ({}).", same[0].0.trim_end_matches('.'), text::some_of(&tasks))
    };
    group(said, |(text, _)| text.clone()).into_iter().map(line).collect()
}

pub fn findings_csv(summary: &CheckSummary) -> Result<String> {
    let rows =
        summary.findings.iter().map(|Finding { benchmark, task, kind, severity, cause, remedy, evidence, .. }| {
            let command = evidence.command.clone().unwrap_or_default();
            [benchmark, task, &kind.to_string(), &severity.to_string(), cause, remedy, &command].map(String::clone)
        });
    csv(&["batch", "task", "kind", "severity", "detail", "remedy", "command"], rows.map(on_one_line))
}
