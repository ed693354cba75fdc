//! Reports the work that a wanted precision takes, and what that assumes.

use super::page::{Page, cells};
use super::words::{estimate, percent};
use crate::summary::{Assumed, AssumedFrom, Assumptions, AuditPlan, AuditWorkload, GapPlan};
use crate::util::text::count;

pub fn audit_plan(AuditPlan { assumptions, plan, same_width, same_trials, .. }: &AuditPlan) -> Page {
    let mut page = Page::titled("The plan");
    let (tasks, trials) = (count(plan.tasks, "task"), count(plan.trials_per_task, "trial"));
    let (width, time) = (points(assumptions.width.value), duration(plan.verifier_seconds));
    let cost = plan.judge_dollars.map(|cost| format!("about ${cost:.2}"));
    let cost = cost.unwrap_or("unknown: pass --prices or --cost-per-trial".into());
    page.paragraph(format!(
        "Audit {tasks} with {trials} each for a 95% interval at most {width} points wide. Verifiers take about {time}, \
         and the judge's cost is {cost}."
    ));
    workloads(&mut page, "Ways to that width", same_width);
    workloads(&mut page, &format!("Ways to spend about {}", count(plan.trials, "trial")), same_trials);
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
    let mut page = Page::titled("The plan");
    let (tasks, gap, power) = (count(plan.tasks, "task"), points(plan.gap), percent(assumptions.power.value));
    page.paragraph(format!(
        "Run both models on the same {tasks}. If their scores are truly {gap} points apart, the 95% interval of the \
         paired difference then excludes 0 about {power} of the time."
    ));
    page.table(&["gap in points", "tasks"], 0, other_gaps.iter().map(|other| cells![points(other.gap), other.tasks]));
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

fn workloads(page: &mut Page, heading: &str, workloads: &[AuditWorkload]) {
    let row = |work: &AuditWorkload| {
        let (width, time) = (format!("{:.1}", work.width * 100.0), duration(work.verifier_seconds));
        let cost = work.judge_dollars.map_or("unknown".into(), |cost| format!("${cost:.2}"));
        cells![work.trials_per_task, work.tasks, work.trials, estimate(work.interval), width, time, cost]
    };
    let header = ["trials a task", "tasks", "trials", "expected interval", "width", "verifier time", "judge cost"];
    page.heading(heading);
    page.table(&header, 0, workloads.iter().map(row));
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
    page.table(&["option", "meaning", "from", "value"], 3, rows);
}

fn row<T>(option: &str, meaning: &str, assumed: Assumed<T>, show: impl Fn(T) -> String) -> Vec<String> {
    let origin = match assumed.from {
        AssumedFrom::Given => "you",
        AssumedFrom::Pilot => "the pilot",
        AssumedFrom::Prices => "list prices",
        AssumedFrom::Default => "a default",
    };
    cells![option, meaning, origin, show(assumed.value)]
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
