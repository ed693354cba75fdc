//! Shows a check's result, in brief for the terminal, and in full for `report.md`.

mod comparison;
mod judged;
mod junit;
mod sarif;
mod to_fix;
mod verdict;

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

pub use comparison::check_comparison;
pub(super) use judged::fairness;
pub use junit::{JUNIT_OPENING, junit};
pub use sarif::{SARIF_OPENING, sarif};

use super::findings::{self, group};
use super::page::{EvidenceList, Page, cells};
use super::render::{csv, on_one_line};
use super::words::or_blank;
use crate::checks::part;
use crate::model::{Finding, Waiver};
use crate::summary::{CheckSummary, Corpus, TaskRow, TaskStatus};
use crate::util::text;
use to_fix::name;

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
    page.paragraph(verdict::of(summary));
    if summary.tasks.is_empty() {
        return page;
    }
    judged::rates(&mut page, summary);
    summary.method.judge.iter().for_each(|judge| judged::trust(&mut page, judge));
    to_fix::to_do(&mut page, summary);
    to_fix::details(&mut page, summary, most);
    let is_full = most == usize::MAX;
    if is_full {
        findings::picture(&mut page, &summary.grid, "waived");
    }
    if summary.method.includes(part::CONTROLS) {
        page.heading("Tasks");
        let tasks = summary.tasks.iter().filter(|task| summary.tasks.len() <= most || task.status != TaskStatus::Ok);
        let header = ["task", "status", "mutants killed", "right work passed", "probes stopped", "left out"];
        page.table(&header, 2, tasks.map(|task| task_row(summary, task)));
    }
    if summary.tasks.iter().any(|task| task.probes.total > 0) {
        page.legend("Stopped probes do not prove a verifier safe: an agent may find an exploit that no probe tries.");
    }
    judged::survivors_set_apart(&mut page, summary, most);
    page.cases(experiments);
    let why_waived = |finding: &Finding| format!("{}, since: {}", finding.kind, or_blank(finding.waiver.as_ref()));
    page.section(
        "Waived",
        once_each(
            summary
                .waived
                .iter()
                .map(|finding| (why_waived(finding), name(summary, &finding.benchmark, &finding.task))),
        ),
    );
    let name_of = |task: &TaskRow| name(summary, &task.batch, &task.task);
    let pending = summary.tasks.iter().filter_map(|task| Some((task.pending.clone()?, name_of(task))));
    page.section("Unfinished", once_each(pending));
    let notes = summary.tasks.iter().flat_map(|task| task.notes.iter().map(|note| (note.clone(), name_of(task))));
    let unused = |Waiver { kind, task, .. }: &Waiver| format!("The waiver of {kind} for {task} matched nothing.");
    let expired = |Waiver { kind, task, expires, .. }: &Waiver| {
        format!("The waiver of {kind} for {task} expired on {}.", or_blank(expires.as_ref()))
    };
    let waivers = summary.expired_waivers.iter().map(expired).chain(summary.unused_waivers.iter().map(unused));
    page.section("Notes", once_each(notes).chain(waivers));
    let mut maps = summary.tasks.iter().filter_map(|task| Some((name_of(task), task.fairness.as_ref()?)));
    if is_full {
        maps.for_each(|(name, map)| fairness(&mut page, &format!("Fairness of {name}"), map));
    } else if maps.next().is_some() {
        page.paragraph(format!("{} have a table of fairness for each task.", to_fix::SOURCES));
    }
    page.heading("Method");
    findings::say_if_public(&mut page, summary.public);
    page.quote(&summary.method_paragraph);
    match &summary.method.judge {
        Some(judge) => judged::about_the_judge(&mut page, judge),
        None => {
            page.paragraph("No model was asked. With --judge, one checks the tests' fairness and writes solutions.")
        }
    }
    corpus_table(&mut page, summary);
    let (version, date) = (&summary.method.version, &summary.method.date);
    page.paragraph(format!("Made by vaudit {version} on {date}. Prompt and solution sizes are means."));
    page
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
    let TaskRow { batch, task, status, mutants, rewrites, collisions, probes, .. } = row;
    let share = |part: usize, total: usize| if total == 0 { "-".into() } else { format!("{part}/{total}") };
    let killed = share(mutants.killed, mutants.total);
    let accepted = share(rewrites.passed + collisions.passed, rewrites.total + collisions.total);
    let stopped = share(probes.total - probes.passed, probes.total);
    let left_out = mutants.left_out + rewrites.left_out + collisions.left_out + probes.left_out;
    cells![name(summary, batch, task), status, killed, accepted, stopped, left_out]
}

fn once_each(said: impl Iterator<Item = (String, String)>) -> impl Iterator<Item = String> {
    group(said, |(text, _)| text.clone()).map(|same| {
        let tasks = same.iter().map(|(_, task)| task).dedup().collect_vec();
        format!("{} ({}).", same[0].0.trim_end_matches('.'), text::some_of(&tasks))
    })
}

pub fn findings_csv(summary: &CheckSummary) -> Result<String> {
    let row = |Finding { benchmark, task, kind, severity, cause, remedy, evidence, .. }: &Finding| {
        on_one_line(cells![benchmark, task, kind, severity, cause, remedy, or_blank(evidence.command.as_ref())])
    };
    csv(&["batch", "task", "kind", "severity", "detail", "remedy", "command"], summary.findings.iter().map(row))
}
