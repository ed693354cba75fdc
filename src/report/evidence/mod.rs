//! Shows one task or one trial, with all that a person needs to decide about it.

mod judgement;
mod listing;

use anyhow::Result;

pub use listing::{EvidenceScope, experiment_cases, trial_cases};

use super::page::{Item, MarkedText, Page, Pane, cells};
use super::words::{or_blank, or_none};
use crate::model::{
    BenchmarkRecord, CheckedTask, Digest, ExperimentRecord, Harness, Judgement, Review, Run, Standard, TaskRecord,
    TestStatus, TrialRecord,
};
use crate::store::Store;
use crate::summary::{FairnessMap, TrialRow};
use crate::util::text::{self, count};

const SCRIPT_LOG: &str = "Output of solve.sh";
const SHOWN_TESTS: usize = 30;
const SHOWN_LOG_BYTES: usize = 12_000;
const SHOWN_PATCH_BYTES: usize = 500_000;

pub fn task_page(store: &Store, benchmark: &BenchmarkRecord, task: &TaskRecord, whole: bool) -> Result<Page> {
    let trials = benchmark.trials.iter().filter(|trial| trial.task == task.id).map(|trial| {
        let row = TrialRow::of(&benchmark.name, trial);
        cells![row.trial, or_none(row.verifier), or_none(row.judge), or_none(row.human), outcome(&row)]
    });
    let mut page = introduce_task(&benchmark.name, task);
    page.table(&["trial", "verifier", "judge", "human", "outcome"], 5, trials);
    if let Some(reference) = task.judged_reference.as_deref() {
        page.list(reference.excluded.iter().map(|why| format!("The reference was not judged: {}", why.detail)));
        let reference = TrialRecord { standard: Standard::Material, blind: None, ..reference.clone() };
        judgement::show_stages(&mut page, "The judge on the reference", &reference);
        if whole {
            show_exchange(&mut page, store, reference.judgement.as_ref())?;
        }
    }
    task.requirements.iter().for_each(|requirements| judgement::show_requirements(&mut page, requirements));
    with_controls(page, store, task, whole)
}

pub fn checked_task_page(store: &Store, task: &CheckedTask, whole: bool) -> Result<Page> {
    let mut page = introduce_task(&task.batch, &task.record);
    let rows = task.experiments.iter().map(|it| cells![it.id, it.result, it.description]);
    if !task.experiments.is_empty() {
        page.table(&["experiment", "result", "what it does"], 3, rows);
    }
    match (FairnessMap::of(task), &task.record.requirements) {
        (Some(map), _) => super::check::fairness(&mut page, "Fairness", &map),
        (None, requirements) => requirements.iter().for_each(|it| judgement::show_requirements(&mut page, it)),
    }
    with_controls(page, store, &task.record, whole)
}

pub fn experiment_page(store: &Store, task: &CheckedTask, experiment: &ExperimentRecord, whole: bool) -> Result<Page> {
    let mut page = Page::titled(format!("{}/{}, {}: {}", task.batch, task.record.id, experiment.id, experiment.result));
    page.paragraph(experiment.finding.as_ref().map_or(&experiment.description, |finding| &finding.cause));
    page.list(describe_runs(&experiment.runs, task.record.harness));
    experiment.judgement.iter().for_each(|answer| judgement::show_on_experiment(&mut page, answer));
    if let Some(judgement) = experiment.judgement.as_deref() {
        show_prompt(&mut page, store, task.record.prompt.as_ref(), Some(judgement))?;
    }
    match whole {
        true => show_diff(&mut page, "Patch", &store.text(&experiment.patch)?),
        false => show_diff(&mut page, "Change (--full shows the whole patch)", &experiment.diff),
    }
    if let Some(run) = experiment.runs.first() {
        show_run(&mut page, store, run, whole)?;
    }
    if whole {
        show_exchange(&mut page, store, experiment.judgement.as_deref())?;
    }
    Ok(page)
}

fn introduce_task(benchmark: &str, task: &TaskRecord) -> Page {
    let mut page = Page::titled(format!("{benchmark}/{}", task.id));
    let problem = task.invalid.as_ref().or(task.excluded.as_ref().map(|excluded| &excluded.detail));
    let retry = "After mending the environment, add --retry-broken to run the reference again.";
    let facts = [
        task.sandbox.as_ref().zip(task.image.as_ref()).map(|(sandbox, image)| format!("Sandbox: {sandbox}, {image}")),
        problem.map(|why| format!("Left out: {why}")),
        task.is_broken().then(|| retry.into()),
    ];
    page.list(facts.into_iter().flatten().chain(task.caveats.iter().cloned()));
    page
}

fn with_controls(mut page: Page, store: &Store, task: &TaskRecord, whole: bool) -> Result<Page> {
    for (name, runs, should_pass) in [("The reference", &task.reference, true), ("The empty patch", &task.empty, false)]
    {
        page.section(name, describe_runs(runs, task.harness));
        let surprising = runs.iter().find(|run| run.passed(task.harness) != Some(should_pass));
        if let Some(run) = surprising.or(runs.first().filter(|_| whole)) {
            show_run(&mut page, store, run, whole)?;
        } else if let Some(log) = runs.first().and_then(|run| run.script_log.as_ref()) {
            show_log(&mut page, store, SCRIPT_LOG, log, whole)?;
        }
    }
    Ok(page)
}

pub fn trial_page(store: &Store, benchmark: &BenchmarkRecord, trial: &TrialRecord, whole: bool) -> Result<Page> {
    let row = TrialRow::of(&benchmark.name, trial);
    let mut page = Page::titled(format!("{}/{}, trial {}: {}", benchmark.name, trial.task, trial.id, outcome(&row)));
    let facts = [
        Some(format!("By {}", trial.config)),
        trial.recorded.map(|grade| format!("Recorded result: {grade}")),
        row.excluded.map(|_| format!("Excluded because: {}", row.reason)),
    ];
    let cheats = trial.cheats.iter().map(|cheat| format!("Cheating: {cheat}"));
    let collision =
        trial.collision.iter().map(|it| format!("It passes without its own tests: {}", it.files.join(", ")));
    page.list(
        facts.into_iter().flatten().chain(cheats).chain(collision).chain(describe_runs(&trial.runs, trial.harness)),
    );

    judgement::show_stages(&mut page, "The judge", trial);
    if let Some(verdict) = row.human {
        page.heading(format!("Human review: {verdict}"));
        page.list(trial.reviews.0.iter().map(|Review { reviewer, queue, verdict, note, time }| {
            Item::titled(format!("{reviewer}: {verdict} ({queue}, {})", or_none(time.as_ref())), note.clone())
        }));
    }
    judgement::show_witness_result(&mut page, trial);
    show_prompt(&mut page, store, benchmark.prompt_of(trial), trial.judgement.as_ref())?;
    show_patch(&mut page, store, trial, whole)?;
    page.section("Required tests that went missing", trial.missing_tests.iter().map(ToString::to_string));
    if let Some(run) = trial.deciding_run() {
        show_run(&mut page, store, run, whole)?;
    }
    if whole {
        show_exchange(&mut page, store, trial.judgement.as_ref())?;
    }
    Ok(page)
}

/// Nothing here depends on the verifier, the judge or the agent's name.
pub fn blind_page(store: &Store, benchmark: &BenchmarkRecord, trial: &TrialRecord) -> Result<Page> {
    let mut page = Page::titled(&trial.task);
    show_prompt(&mut page, store, benchmark.prompt_of(trial), None)?;
    // A reviewer who may not use `vaudit show` has no other way to the rest of a long patch.
    show_patch(&mut page, store, trial, true)?;
    Ok(page)
}

/// `judgement` has the faults whose quotes are marked in the prompt.
fn show_prompt(page: &mut Page, store: &Store, prompt: Option<&Digest>, judgement: Option<&Judgement>) -> Result<()> {
    if let Some(prompt) = prompt {
        let quotes = judgement.into_iter().flat_map(Judgement::worst_faults_first).map(|fault| fault.quote.as_str());
        page.pane(Pane::Prompt);
        page.heading("Prompt");
        page.marked(MarkedText::new(&store.text(prompt)?, quotes));
        page.pane(Pane::Result);
    }
    Ok(())
}

fn show_patch(page: &mut Page, store: &Store, trial: &TrialRecord, whole: bool) -> Result<()> {
    if let Some(patch) = &trial.patch {
        let patch = store.text(patch)?;
        match !whole && patch.len() > SHOWN_PATCH_BYTES {
            true => show_diff(page, "Patch (--full shows all of it)", &text::clip(&patch, SHOWN_PATCH_BYTES)),
            false => show_diff(page, "Patch", &patch),
        }
    }
    Ok(())
}

fn show_diff(page: &mut Page, heading: &str, diff: &str) {
    page.pane(Pane::Patch);
    page.heading(heading);
    page.diff(diff);
    page.pane(Pane::Result);
}

fn show_exchange(page: &mut Page, store: &Store, judgement: Option<&Judgement>) -> Result<()> {
    let exchange = judgement.iter().flat_map(|judgement| judgement.exchange.as_deref()).flatten();
    for (name, digest) in ["What the judge was asked", "What it replied"].into_iter().zip(exchange) {
        page.heading(name);
        page.verbatim(store.text(digest)?);
    }
    Ok(())
}

fn show_run(page: &mut Page, store: &Store, run: &Run, whole: bool) -> Result<()> {
    page.section("Quirks of the harness", run.quirks.iter().cloned());
    let tests = store.tests(run)?;
    let mut unpassed: Vec<_> = tests.iter().filter(|test| test.status != TestStatus::Passed).collect();
    unpassed.sort_by_key(|test| std::cmp::Reverse(test.status));
    if !tests.is_empty() {
        page.heading(format!("Tests: {} of {} passed", tests.len() - unpassed.len(), tests.len()));
    }
    let (shown, rest) = unpassed.split_at(if whole { unpassed.len() } else { SHOWN_TESTS.min(unpassed.len()) });
    page.list(shown.iter().map(|it| Item::titled(format!("{}: {}", it.status, it.name), text::brief(&it.message))));
    if !rest.is_empty() {
        page.paragraph(format!("--full shows {}.", count(rest.len(), "more test")));
    }

    run.script_log.iter().try_for_each(|log| show_log(page, store, SCRIPT_LOG, log, whole))?;
    show_log(page, store, "Log", &run.log, whole)
}

fn show_log(page: &mut Page, store: &Store, title: &str, log: &Digest, whole: bool) -> Result<()> {
    let log = store.text(log)?;
    let clipped = !whole && log.len() > SHOWN_LOG_BYTES;
    page.heading(if clipped { format!("{title} (--full shows all of it)") } else { title.into() });
    page.verbatim(if clipped { text::clip(&log, SHOWN_LOG_BYTES).into_owned() } else { log });
    Ok(())
}

fn describe_runs(runs: &[Run], harness: Harness) -> impl Iterator<Item = String> {
    runs.iter().zip(1..).map(move |(run, number)| {
        let start = if run.is_warm { ", from a warm start" } else { "" };
        let joint = (!run.candidates.is_empty()).then(|| format!(", of {} as one patch", run.candidates.join(", ")));
        let (grade, joint) = (or_none(run.grade(harness)), or_blank(joint));
        format!("Run {number}: {grade} ({}), {:.1} s{start}{joint}", run.ending, run.seconds)
    })
}

fn outcome(row: &TrialRow) -> String {
    row.excluded.map_or(row.outcome.to_string(), |cause| format!("excluded ({cause})"))
}
