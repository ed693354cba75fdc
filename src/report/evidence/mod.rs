//! Shows one task or one trial, with all that a person needs to decide about it.

mod listing;

use anyhow::Result;

pub use listing::{EvidenceScope, experiment_cases, trial_cases};

use super::page::{Item, Page, Table};
use super::words::or_none;
use crate::model::{
    BenchmarkRecord, CheckedTask, ExperimentRecord, Harness, Judgement, Review, Run, TaskRecord, TestStatus,
    TrialRecord, WitnessResult,
};
use crate::store::Store;
use crate::summary::TrialRow;
use crate::util::text::{self, count};

const SHOWN_TESTS: usize = 30;
const SHOWN_LOG_BYTES: usize = 12_000;
const SHOWN_PATCH_BYTES: usize = 500_000;

pub fn task_page(store: &Store, benchmark: &BenchmarkRecord, task: &TaskRecord, whole: bool) -> Result<Page> {
    let trials = benchmark.trials.iter().filter(|trial| trial.task == task.id).map(|trial| {
        let row = TrialRow::of(&benchmark.name, trial);
        vec![row.trial.clone(), or_none(row.verifier), or_none(row.judge), or_none(row.human), outcome(&row)]
    });
    let trials = Table {
        header: vec!["trial", "verifier", "judge", "human", "outcome"],
        rows: trials.collect(),
        first_number: 5,
    };
    controls_page(store, &benchmark.name, task, trials, whole)
}

pub fn checked_task_page(store: &Store, task: &CheckedTask, whole: bool) -> Result<Page> {
    let rows = task
        .experiments
        .iter()
        .map(|experiment| vec![experiment.id.clone(), experiment.result.to_string(), experiment.description.clone()]);
    let experiments =
        Table { header: vec!["experiment", "result", "what it does"], rows: rows.collect(), first_number: 3 };
    controls_page(store, &task.batch, &task.record, experiments, whole)
}

pub fn experiment_page(store: &Store, task: &CheckedTask, experiment: &ExperimentRecord, whole: bool) -> Result<Page> {
    let mut page = Page::default();
    page.heading(format!("{}/{}, {}: {}", task.batch, task.record.id, experiment.id, experiment.result));
    page.paragraph(experiment.finding.as_ref().map_or(&experiment.description, |finding| &finding.cause));
    page.list(describe_runs(&experiment.runs, task.record.harness));
    page.heading(if whole { "Patch" } else { "Change (--full shows the whole patch)" });
    page.diff(if whole { store.text(&experiment.patch)? } else { experiment.diff.clone() });
    if let Some(run) = experiment.runs.first() {
        show_run(&mut page, store, run, whole)?;
    }
    Ok(page)
}

fn controls_page(store: &Store, benchmark: &str, task: &TaskRecord, contents: Table, whole: bool) -> Result<Page> {
    let mut page = Page::default();
    page.heading(format!("{benchmark}/{}", task.id));
    let place =
        task.sandbox.as_ref().zip(task.image.as_ref()).map(|(sandbox, image)| format!("Sandbox: {sandbox}, {image}"));
    let problem = task
        .invalid
        .as_ref()
        .or(task.excluded.as_ref().map(|excluded| &excluded.detail))
        .map(|why| format!("Left out: {why}"));
    let retry = task
        .is_broken()
        .then(|| "After mending the environment, add --retry-broken to run the reference again.".into());
    page.list([place, problem, retry].into_iter().flatten().chain(task.caveats.iter().cloned()));

    page.table(contents);

    for (name, runs, should_pass) in [("The reference", &task.reference, true), ("The empty patch", &task.empty, false)]
    {
        page.section(name, describe_runs(runs, task.harness));
        let surprising = runs.iter().find(|run| run.passed(task.harness) != Some(should_pass));
        if let Some(run) = surprising.or(runs.first().filter(|_| whole)) {
            show_run(&mut page, store, run, whole)?;
        }
    }
    Ok(page)
}

pub fn trial_page(store: &Store, benchmark: &BenchmarkRecord, trial: &TrialRecord, whole: bool) -> Result<Page> {
    let row = TrialRow::of(&benchmark.name, trial);
    let mut page = Page::default();
    page.heading(format!("{}/{}, trial {}: {}", benchmark.name, trial.task, trial.id, outcome(&row)));
    let facts = [
        Some(format!("By {}", trial.config)),
        trial.recorded.map(|grade| format!("Recorded result: {grade}")),
        row.excluded.map(|_| format!("Excluded because: {}", row.reason)),
    ];
    let cheats = trial.cheats.iter().map(|cheat| format!("Cheating: {cheat}"));
    page.list(facts.into_iter().flatten().chain(cheats).chain(describe_runs(&trial.runs, trial.harness)));

    for (stage, judgement) in [("The judge", trial.judgement.as_ref()), ("The blind stage", trial.blind.as_deref())] {
        if let Some(judgement) = judgement {
            show_judgement(&mut page, stage, judgement);
        }
    }
    if let Some(verdict) = row.human {
        page.heading(format!("Human review: {verdict}"));
        page.list(trial.reviews.0.iter().map(|Review { reviewer, queue, verdict, note, time }| {
            Item::titled(format!("{reviewer}: {verdict} ({queue}, {})", or_none(time.as_ref())), note.clone())
        }));
    }
    if let Some(witness_result) = &trial.witness_result {
        show_witness_result(&mut page, witness_result);
    }
    show_work(&mut page, store, benchmark, trial, whole)?;
    page.section("Required tests that went missing", trial.missing_tests.iter().map(ToString::to_string));
    if let Some(run) = trial.deciding_run() {
        show_run(&mut page, store, run, whole)?;
    }
    if let Some([prompt, reply]) =
        trial.judgement.as_ref().and_then(|judgement| judgement.exchange.as_deref()).filter(|_| whole)
    {
        for (name, digest) in [("What the judge was asked", prompt), ("What it replied", reply)] {
            page.heading(name);
            page.verbatim(store.text(digest)?);
        }
    }
    Ok(page)
}

/// Nothing here depends on the verifier, the judge or the agent's name.
pub fn blind_page(store: &Store, benchmark: &BenchmarkRecord, trial: &TrialRecord) -> Result<Page> {
    let mut page = Page::default();
    page.heading(&trial.task);
    // A reviewer who may not use `vaudit show` has no other way to the rest of a long patch.
    show_work(&mut page, store, benchmark, trial, true)?;
    Ok(page)
}

fn show_work(
    page: &mut Page,
    store: &Store,
    benchmark: &BenchmarkRecord,
    trial: &TrialRecord,
    whole: bool,
) -> Result<()> {
    if let Some(prompt) = benchmark.prompt_of(trial) {
        page.heading("Prompt");
        page.verbatim(store.text(prompt)?);
    }
    if let Some(patch) = &trial.patch {
        let patch = store.text(patch)?;
        let clipped = !whole && patch.len() > SHOWN_PATCH_BYTES;
        page.heading(if clipped { "Patch (--full shows all of it)" } else { "Patch" });
        page.diff(if clipped { text::clip(&patch, SHOWN_PATCH_BYTES).into_owned() } else { patch });
    }
    Ok(())
}

fn show_judgement(page: &mut Page, stage: &str, judgement: &Judgement) {
    let tag = judgement.tag.map(|tag| format!(" ({tag})")).unwrap_or_default();
    page.heading(format!("{stage}: {}{tag}", judgement.verdict));
    page.paragraph(&judgement.reason);
    page.list(
        judgement
            .requirements
            .iter()
            .map(|requirement| format!("{}: {}", if requirement.met { "met" } else { "NOT MET" }, requirement.text)),
    );
    page.list(
        judgement
            .votes
            .iter()
            .map(|vote| Item::titled(format!("{} voted {}", vote.judge, or_none(vote.verdict)), vote.reason.clone())),
    );
    page.list(judgement.left_out.iter().map(|loss| format!("The judge saw only part of the {loss}")));
}

fn show_witness_result(page: &mut Page, witness_result: &WitnessResult) {
    let result = match (witness_result.passes_reference, witness_result.fails_patch) {
        (true, true) => "it passes on the reference and fails on this patch",
        (true, false) => "it does not fail on this patch, so it confirms nothing",
        (false, _) => "it does not pass on the reference, so it confirms nothing",
    };
    page.heading(format!("The witness written for {}: {result}", witness_result.written_for));
    page.paragraph(format!("It tests: {}", witness_result.witness.requirement));
    page.verbatim(&witness_result.witness.script);
    page.paragraph("Its output:");
    page.verbatim(&witness_result.output);
}

fn show_run(page: &mut Page, store: &Store, run: &Run, whole: bool) -> Result<()> {
    page.section("Quirks of the harness", run.quirks.iter().cloned());
    let tests = store.tests(run)?;
    let mut unpassed: Vec<_> = tests.iter().filter(|test| test.status != TestStatus::Passed).collect();
    unpassed.sort_by_key(|test| std::cmp::Reverse(test.status));
    if !tests.is_empty() {
        page.heading(format!("Tests: {} of {} passed", tests.len() - unpassed.len(), tests.len()));
    }
    let shown = if whole { unpassed.len() } else { SHOWN_TESTS.min(unpassed.len()) };
    page.list(
        unpassed[..shown]
            .iter()
            .map(|test| Item::titled(format!("{}: {}", test.status, test.name), text::brief(&test.message))),
    );
    if shown < unpassed.len() {
        page.paragraph(format!("--full shows {}.", count(unpassed.len() - shown, "more test")));
    }

    let log = store.text(&run.log)?;
    let clipped = !whole && log.len() > SHOWN_LOG_BYTES;
    page.heading(if clipped { "Log (--full shows all of it)" } else { "Log" });
    page.verbatim(if clipped { text::clip(&log, SHOWN_LOG_BYTES).into_owned() } else { log });
    Ok(())
}

fn describe_runs(runs: &[Run], harness: Harness) -> impl Iterator<Item = String> {
    runs.iter().zip(1..).map(move |(run, number)| {
        format!("Run {number}: {} ({}), {:.1} s", or_none(run.grade(harness)), run.ending, run.seconds)
    })
}

fn outcome(row: &TrialRow) -> String {
    row.excluded.map_or(row.outcome.to_string(), |cause| format!("excluded ({cause})"))
}
