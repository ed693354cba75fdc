//! How the numbers were made, and how far they can be trusted.

use std::collections::BTreeSet;

use super::audit::percent;
use super::{Page, Table};
use crate::model::Interval;
use crate::tally::{BenchmarkSummary, Summary};
use crate::text::count;

pub fn intervals(summary: &Summary) -> String {
    match summary.method.interval {
        Interval::Padded => "In brackets are 95% intervals, clustered by task.".into(),
        Interval::KornGraubard => "In brackets are 95% Korn-Graubard intervals, clustered by task.".into(),
        other => {
            format!("In brackets are 95% {other} intervals, which ignore clustering by task and so are too narrow.")
        }
    }
}

pub fn trust(summary: &Summary) -> String {
    let method = &summary.method;
    let mut sentences = vec![format!("The verdicts come from {}.", method.judge)];
    sentences.extend(method.judge_note.clone());
    sentences.push(
        "They are an estimate, not the truth: this judge is uncalibrated, and one that is wrong 5% of the time adds a few \
         points to a rate near zero."
            .into(),
    );
    let both: Vec<_> = summary.trials.iter().filter_map(|trial| trial.blind.zip(trial.judge)).collect();
    if !both.is_empty() {
        let changed = both.iter().filter(|(blind, informed)| blind != informed).count();
        sentences.push(format!("Seeing the tests changed {changed} of {}.", count(both.len(), "blind verdict")));
    }
    if method.informed_on_disagreement_only {
        sentences.push("Only disagreements got the informed stage, so the rates are biased low.".into());
    }
    sentences.join(" ")
}

pub fn describe(page: &mut Page, summary: &Summary) {
    let method = &summary.method;
    page.heading("Method");
    page.paragraph(format!(
        "Made by vaudit {} on {}. Each task's own verifier ran on its reference, on the empty patch and on each sampled patch, \
         in a fresh sandbox each time ({} a patch, and again on a disagreement). The first three rates are shares of all judged \
         trials. A task is flagged when its disagreements would be unlikely (p <= 0.05) with a judge that is wrong {} of the time.{}",
        method.version,
        method.date,
        count(method.repeats, "run"),
        percent(method.judge_error),
        method.prompts.as_ref().map(|digest| format!(" The judge's prompt templates have the digest {digest:.12}.")).unwrap_or_default(),
    ));
    page.list(summary.benchmarks.iter().map(sample));

    page.paragraph("The rates describe this mix of agent configurations:");
    let rows = summary.benchmarks.iter().flat_map(|benchmark| {
        benchmark.configs.iter().map(|row| {
            vec![benchmark.name.clone(), row.config.to_string(), row.sampled.to_string(), row.judged.to_string()]
        })
    });
    page.table(Table {
        header: vec!["benchmark", "configuration", "sampled", "judged"],
        rows: rows.collect(),
        first_number: 2,
    });
}

fn sample(benchmark: &BenchmarkSummary) -> String {
    let sampling = &benchmark.sampling;
    let mut text = format!(
        "{}: {} sampled from {} found, with seed {}; {} of {} had trials to draw from.",
        benchmark.name,
        count(benchmark.sampled_trials, "trial"),
        sampling.trials_found,
        sampling.seed,
        sampling.tasks_eligible,
        count(sampling.tasks_found, "task"),
    );
    text.extend(sampling.sample_tasks.map(|n| format!(" At most {} drawn.", count(n, "task"))));
    text.extend(
        sampling.sample_trials.map(|n| format!(" At most {} for each task and configuration.", count(n, "trial"))),
    );
    for (what, patterns) in
        [("tasks", &sampling.task_filter), ("models", &sampling.model_filter), ("languages", &sampling.language_filter)]
    {
        text.extend((!patterns.is_empty()).then(|| format!(" Only {what} matching {}.", patterns.join(", "))));
    }
    let sandboxes: BTreeSet<_> = benchmark.audited_tasks.iter().filter_map(|task| task.sandbox.as_deref()).collect();
    text.extend(
        (!sandboxes.is_empty()).then(|| format!(" Sandbox: {}.", Vec::from_iter(sandboxes.clone()).join(", "))),
    );
    let reproduced = &benchmark.reproduced;
    text.extend((reproduced.compared > 0).then(|| {
        format!(" {} of {} were reproduced.", reproduced.matched, count(reproduced.compared, "recorded result"))
    }));
    text
}
