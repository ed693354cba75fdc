//! Lists the differences in how two audits were made that could explain a difference in their rates.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Pairing, Side};
use crate::model::{AgentConfig, Exclusion, Interval, Results};
use crate::util::text::count;

#[derive(Debug, Serialize)]
pub struct Caveat {
    pub kind: &'static str,
    pub detail: String,
}

pub(super) fn of(sides: [Side; 2], pairing: Pairing) -> Vec<Caveat> {
    let contrast = |kind, what: &str, describe: fn(Side) -> String| {
        let [first, second] = sides.map(describe);
        (first != second).then(|| Caveat { kind, detail: format!("{what} differ: {first}, against {second}.") })
    };
    let warning = |kind, applies: bool, detail: &str| applies.then(|| Caveat { kind, detail: detail.into() });
    let [first, second] = sides;
    let is_independent = pairing == Pairing::TwoBenchmarks;
    let shared_tasks = first.tasks().intersection(&second.tasks()).count();
    let overlap = format!(
        "Both sides have {}, mostly with other trials or patches. The intervals take the sides as independent.",
        count(shared_tasks, "task")
    );
    let is_pending = |side: &Side| side.rows().iter().any(|row| row.excluded == Some(Exclusion::Pending));
    let caveats = [
        warning("unfinished", sides.iter().any(is_pending), "Some trials are pending, so these figures are partial."),
        contrast("judge", "The judges", |side| side.method.judge.clone()),
        contrast("judge_prompts", "The judges' prompts", |side| {
            side.method.prompts.as_ref().map_or("none".into(), |digest| format!("{digest:.12}"))
        }),
        contrast("judge_settings", "The judges' settings", judge_settings)
            .filter(|_| sides.iter().all(|side| side.method.prompts.is_some())),
        contrast("results", "The verifiers' results", |side| {
            if side.method.results == Results::Rerun { "re-run" } else { "as recorded" }.into()
        }),
        contrast("sample", "The samples", sample),
        warning(
            "agents",
            is_independent && agents(first) != agents(second),
            "The trials come from different agent configurations, and a verifier's errors depend on the agent.",
        ),
        warning("shared_tasks", is_independent && shared_tasks > 0, &overlap),
        warning(
            "interval",
            sides.iter().any(|side| side.method.interval != Interval::Padded),
            "The intervals here are padded ones, whichever --interval the audits used.",
        ),
    ];
    caveats.into_iter().flatten().collect()
}

fn judge_settings(side: Side) -> String {
    let escalate = if side.method.informed_on_disagreement_only { "disagreements" } else { "all" };
    format!("--escalate {escalate} --judge-steps {}", side.method.judge_steps)
}

fn sample(side: Side) -> String {
    let sampling = &side.benchmark.sampling;
    let size = |size: Option<usize>, noun| size.map_or(format!("all {noun}s"), |size| count(size, noun));
    let mut words = format!("{} with {}", size(sampling.sample_tasks, "task"), size(sampling.sample_trials, "trial"));
    if sampling.sample_tasks.or(sampling.sample_trials).is_some() {
        words += &format!(" by seed {}", sampling.seed);
    }
    let filters = [&sampling.task_filter, &sampling.model_filter, &sampling.language_filter];
    let filters: BTreeSet<_> = filters.into_iter().flatten().map(String::as_str).collect();
    if !filters.is_empty() {
        words += &format!(" (only {})", Vec::from_iter(filters).join(", "));
    }
    words
}

fn agents(side: Side<'_>) -> BTreeSet<&AgentConfig> {
    side.benchmark.trials.iter().map(|trial| &trial.config).collect()
}
