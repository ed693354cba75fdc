//! Says how the numbers were made, and how far they can be trusted.

use itertools::Itertools;

use crate::model::{Interval, Method, Results, Sampling, Standard};
use crate::report::calibration::{accuracy_in_brief, accuracy_in_full};
use crate::report::findings;
use crate::report::page::{Page, cells};
use crate::report::words::{or_blank, percent};
use crate::summary::{AuditSource, BenchmarkSummary, Summary};
use crate::util::text::count;

/// Says what the words and figures of the first table mean.
pub fn legend(summary: &Summary) -> String {
    let has_corrections = summary.benchmarks.iter().any(|benchmark| benchmark.corrected.is_some());
    format!(
        "A false positive (FP) is a wrong patch that passed, and a false negative (FN) is a right one that failed. {}{}",
        intervals(summary),
        or_blank(has_corrections.then_some(" A corrected row has the rates after human review of a random sample."))
    )
}

fn intervals(summary: &Summary) -> String {
    let describe = |interval| match interval {
        Interval::Padded => "95% intervals, clustered by task".into(),
        Interval::KornGraubard => "95% Korn-Graubard intervals, clustered by task".into(),
        other => format!("95% {other} intervals, which ignore clustering by task and so are too narrow"),
    };
    if summary.audits.iter().all(|source| source.method.interval == summary.method.interval) {
        return format!("In brackets are {}.", describe(summary.method.interval));
    }
    let sentence = |source| format!("{}In brackets are {}.", scope(summary, source), describe(source.method.interval));
    summary.audits.iter().map(sentence).join(" ")
}

/// Starts a sentence that holds for only one of several audits.
pub fn scope(summary: &Summary, source: &AuditSource) -> String {
    if summary.audits.len() > 1 { format!("{}: ", source.benchmarks.join(", ")) } else { String::new() }
}

const UNCALIBRATED: &str =
    "this judge is uncalibrated, and one that is wrong 5% of the time adds a few points to a rate near zero";

/// Says in one sentence how far the rates can be trusted.
pub fn trust(summary: &Summary, source: &AuditSource) -> String {
    let method = &source.method;
    let sum = |figure: fn(&BenchmarkSummary) -> usize| summary.benchmarks_of(source).map(figure).sum::<usize>();
    let (false_positives, confirmed) = (sum(|it| it.rates.counts.false_positive), sum(|it| it.confirmed));
    let reviewed = sum(|it| it.corrected.as_ref().map_or(0, |rates| rates.reviewed));
    let agreed = sum(|it| it.corrected.as_ref().map_or(0, |rates| rates.agreed));
    let (judge, tested) = (&method.judge, accuracy_in_brief(method.calibration.as_ref(), method.standard));
    let clauses = [
        Some(format!("These rates are estimates by a judge ({judge}), {tested}")),
        (method.prompts.is_some() && false_positives > 0)
            .then(|| format!("a witness script confirmed {confirmed} of {}", count(false_positives, "false positive"))),
        (reviewed > 0).then(|| format!("reviewers agreed with it on {agreed} of {}", count(reviewed, "sampled trial"))),
        method
            .informed_on_disagreement_only
            .then(|| "only disagreements got its informed stage, so they are biased low".into()),
    ];
    format!("{}{}.", scope(summary, source), clauses.into_iter().flatten().join("; "))
}

pub fn about_the_judge(summary: &Summary, source: &AuditSource) -> String {
    let (method, trials) = (&source.method, summary.trials_of(source));
    let mut sentences = vec![format!("{}The verdicts come from {}.", scope(summary, source), method.judge)];
    sentences.extend(method.judge_note.clone());
    let calibration =
        method.calibration.as_ref().map_or(UNCALIBRATED.into(), |it| accuracy_in_full(it, method.standard));
    sentences.push(format!("They are an estimate, not the truth: {calibration}."));
    sentences.extend(source.agreement.as_ref().map(|agreement| {
        let (trials, pairwise) = (count(agreement.trials, "trial"), percent(agreement.pairwise));
        format!("The panel was unanimous on {} of {trials}, and {pairwise} of its pairs agreed.", agreement.unanimous)
    }));
    let has_false_positives = summary.benchmarks_of(source).any(|benchmark| benchmark.rates.counts.false_positive > 0);
    if method.prompts.is_some() && has_false_positives && method.standard == Standard::Strict {
        sentences.push("One unmet requirement makes a patch incorrect, however rare the input that shows it.".into());
    }
    for (part, words) in [("patch", "the patch was"), ("tests", "the hidden tests were")] {
        let cut = trials.clone().filter(|trial| trial.left_out.iter().any(|loss| loss.starts_with(part))).count();
        sentences
            .extend((cut > 0).then(|| format!("For {}, {words} too long to be shown whole.", count(cut, "trial"))));
    }
    let both: Vec<_> = trials.clone().filter(|trial| trial.blind.and(trial.judge).is_some()).collect();
    if !both.is_empty() {
        let changed = both.iter().filter(|trial| trial.changed_by_tests).count();
        sentences.push(format!("Seeing the tests changed {changed} of {}.", count(both.len(), "blind verdict")));
    }
    sentences.join(" ")
}

fn procedure(method: &Method) -> String {
    let results = match method.results {
        Results::Rerun => format!(
            "Each task's own verifier ran on its reference, on the empty patch and on each sampled patch, in a fresh sandbox \
             each time ({} a patch, and again on a disagreement).",
            count(method.repeats, "run")
        ),
        Results::Recorded => "The verifiers' results are those recorded with the trials.".into(),
        Results::Table => "The verifiers' results and the verdicts were made elsewhere.".into(),
    };
    let (version, date, steps) = (&method.version, &method.date, count(method.judge_steps, "step"));
    let prompts = or_blank(method.prompts.as_ref().map(|digest| {
        format!(" The judge had up to {steps} with tools, and its prompt templates have the digest {digest:.12}.")
    }));
    format!(
        "Made by vaudit {version} on {date}. {results} The first three rates are shares of all judged trials. A task is \
         flagged when a witness holds, or its disagreements would be unlikely (p <= 0.05) with a judge that is wrong {} \
         of the time.{prompts}",
        percent(method.judge_error)
    )
}

pub fn describe(page: &mut Page, summary: &Summary) {
    page.heading("Method");
    findings::say_if_public(page, summary.public);
    for source in &summary.audits {
        page.quote(&source.method_paragraph);
        page.paragraph(procedure(&source.method));
        page.list(summary.benchmarks_of(source).map(sample));
    }

    page.paragraph("The rates describe this mix of agent configurations:");
    let rows = summary.benchmarks.iter().flat_map(|benchmark| {
        benchmark.configs.iter().map(|row| cells![benchmark.name, row.config, row.sampled, row.judged])
    });
    page.table(&["benchmark", "configuration", "sampled", "judged"], 2, rows);
}

fn sample(benchmark: &BenchmarkSummary) -> String {
    let BenchmarkSummary { name, sampling, sampled_trials, audited_tasks, reproduced, .. } = benchmark;
    let Sampling { trials_found, seed, tasks_eligible, sample_tasks, sample_trials, .. } = sampling;
    let (trials, tasks) = (count(*sampled_trials, "trial"), count(sampling.tasks_found, "task"));
    let mut text = format!("{name}: {trials} sampled from {trials_found} found, with seed {seed};");
    text += &format!(" {tasks_eligible} of {tasks} had trials to draw from.");
    text.extend(sample_tasks.map(|n| format!(" At most {} drawn.", count(n, "task"))));
    text.extend(sample_trials.map(|n| format!(" At most {} for each task and configuration.", count(n, "trial"))));
    for (what, patterns) in
        [("tasks", &sampling.task_filter), ("models", &sampling.model_filter), ("languages", &sampling.language_filter)]
    {
        text.extend((!patterns.is_empty()).then(|| format!(" Only {what} matching {}.", patterns.join(", "))));
    }
    let sandboxes = audited_tasks.iter().filter_map(|task| task.sandbox.as_deref()).unique().sorted().collect_vec();
    text.extend((!sandboxes.is_empty()).then(|| format!(" Sandbox: {}.", sandboxes.join(", "))));
    let results = count(reproduced.compared, "recorded result");
    text.extend((reproduced.compared > 0).then(|| format!(" {} of {results} were reproduced.", reproduced.matched)));
    text
}
