//! Reports the work that a wanted precision takes, and what that assumes.

use super::page::{Page, Table};
use super::words::{estimate, percent};
use crate::summary::{Assumed, AssumedFrom, Assumptions, AuditPlan, AuditWorkload, GapPlan};
use crate::util::text::count;

pub fn audit_plan(AuditPlan { assumptions, plan, same_width, same_trials, .. }: &AuditPlan) -> Page {
    let mut page = Page::default();
    page.heading("The plan");
    page.paragraph(format!(
        "Audit {} with {} each for a 95% interval at most {} points wide. Verifiers take about {}, and the judge's \
         cost is {}.",
        count(plan.tasks, "task"),
        count(plan.trials_per_task, "trial"),
        points(assumptions.width.value),
        duration(plan.verifier_seconds),
        plan.judge_dollars
            .map_or("unknown: pass --prices or --cost-per-trial".into(), |cost| format!("about ${cost:.2}")),
    ));
    page.heading("Ways to that width");
    page.table(workloads(same_width));
    page.heading(format!("Ways to spend about {}", count(plan.trials, "trial")));
    page.table(workloads(same_trials));
    page.paragraph(
        "More tasks beat more trials, because the trials of one task share a verifier. Times include two controls for \
         each task, but not image builds or second runs of disagreements. Excluded trials widen the interval.",
    );
    assumptions_section(&mut page, audit_assumptions(assumptions));
    if assumptions.rate.from == AssumedFrom::Pilot {
        page.paragraph(
            "The rate is the higher of the pilot's FP and FN rates. A small pilot can easily read too low, so try a \
             higher --rate too.",
        );
    }
    page
}

pub fn gap_plan(GapPlan { assumptions, plan, other_gaps, .. }: &GapPlan) -> Page {
    let mut page = Page::default();
    page.heading("The plan");
    page.paragraph(format!(
        "Run both models on the same {}. If their scores are truly {} points apart, the 95% interval of the paired \
         difference then excludes 0 about {} of the time.",
        count(plan.tasks, "task"),
        points(plan.gap),
        percent(assumptions.power.value),
    ));
    let rows = other_gaps.iter().map(|other| vec![points(other.gap), other.tasks.to_string()]).collect();
    page.table(Table { header: vec!["gap in points", "tasks"], rows, first_number: 0 });
    let rows = vec![
        row("--deviation", "standard deviation of the gap across tasks", assumptions.deviation, |it| it.to_string()),
        row("--power", "chance of showing the gap", assumptions.power, percent),
    ];
    assumptions_section(&mut page, rows);
    page.paragraph(
        "More trials for each task lower the deviation, but only as far as the models are alike on every task.",
    );
    page
}

fn workloads(workloads: &[AuditWorkload]) -> Table {
    let row = |work: &AuditWorkload| {
        let sizes = [work.trials_per_task, work.tasks, work.trials].map(|n| n.to_string());
        let interval = estimate(work.interval.rate, work.interval.low, work.interval.high);
        let cost = work.judge_dollars.map_or("unknown".into(), |cost| format!("${cost:.2}"));
        [&sizes[..], &[interval, format!("{:.1}", work.width * 100.0), duration(work.verifier_seconds), cost]].concat()
    };
    let header = vec!["trials a task", "tasks", "trials", "expected interval", "width", "verifier time", "judge cost"];
    Table { header, rows: workloads.iter().map(row).collect(), first_number: 0 }
}

fn audit_assumptions(assumed: &Assumptions) -> Vec<Vec<String>> {
    let dollars = |cost: Option<f64>| cost.map_or("unknown".into(), |cost| format!("${cost:.4}"));
    let mut rows = vec![
        row("--width", "from the lower limit to the upper", assumed.width, |it| format!("{} points", points(it))),
        row("--rate", "error rate to be measured", assumed.rate, percent),
        row("--trials-per-task", "over all agent configurations", assumed.trials_per_task, |it| it.to_string()),
        row("--correlation", "of errors within a task", assumed.correlation, |it| it.to_string()),
        row("--run-seconds", "one run of a verifier", assumed.run_seconds, |it| format!("{it:.1}")),
        row("--jobs", "sandboxes at once", assumed.jobs, |it| it.to_string()),
        row("--cost-per-trial", "both stages of the judge", assumed.cost_per_trial, dollars),
    ];
    rows.extend(assumed.tokens_per_trial.map(|tokens| {
        row("--from", "judge's tokens for a trial", tokens, |it| format!("{} in, {} out", it.input, it.output))
    }));
    rows
}

fn assumptions_section(page: &mut Page, rows: Vec<Vec<String>>) {
    page.heading("Assumptions");
    page.table(Table { header: vec!["option", "meaning", "from", "value"], rows, first_number: 3 });
}

fn row<T>(option: &str, meaning: &str, assumed: Assumed<T>, show: impl Fn(T) -> String) -> Vec<String> {
    let origin = match assumed.from {
        AssumedFrom::Given => "you",
        AssumedFrom::Pilot => "the pilot",
        AssumedFrom::Prices => "list prices",
        AssumedFrom::Default => "a default",
    };
    vec![option.into(), meaning.into(), origin.into(), show(assumed.value)]
}

fn points(share: f64) -> String {
    ((share * 1e5).round() / 1e3).to_string()
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{seconds:.0} s"),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
