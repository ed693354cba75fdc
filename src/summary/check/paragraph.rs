//! Describes a check's method in one paragraph, for a paper. It speaks only of what ran.

use itertools::Itertools;

use super::CheckSummary;
use crate::checks::{BUILT_IN, Needs, part};
use crate::model::{CheckMethod, CheckedTask, Purpose};
use crate::summary::phrases::listed;
use crate::util::text::count;

pub fn of_check(summary: &CheckSummary, tasks: &[CheckedTask]) -> String {
    let method @ CheckMethod { version, harness, seed, .. } = &summary.method;
    if tasks.is_empty() {
        return format!("We checked no task, because {}.", method.why_empty());
    }
    let reached = |part: &str| tasks.iter().filter(|task| has_run(task, part)).count();
    let parts = method.parts.iter().map(|part| (part, reached(part))).filter(|(_, reached)| *reached > 0);
    let parts =
        parts.map(|(part, n)| if n == tasks.len() { part.clone() } else { format!("{part} (on {n})") }).collect_vec();
    let mut text =
        format!("We checked {} with vaudit {version}, in these parts: {}.", count(tasks.len(), "task"), listed(parts));
    text.extend(method.changed_since.iter().map(|it| format!(" They are the tasks that have changed since {it}.")));
    text.extend(method.shard.map(|shard| format!(" This is {shard} of the whole check.")));
    if let Some(rate) = summary.flake_rate_ruled_out {
        let (runs, percent) = (count(method.repeats, "run"), rate * 100.0);
        text += &format!(
            " Where two reward files differ, they are read as by {harness}. Each control had {runs}, which rules out a \
             flake rate above {percent:.1}% with 95% confidence (29 runs rule out 10%)."
        );
    }
    if reached(part::MUTANTS) > 0 {
        text += &format!(" Each task had up to {}, with seed {seed}.", count(method.mutants, "mutant"));
        text += " Experiments that did not build or told nothing are left out.";
    }
    let runs = || tasks.iter().flat_map(|task| &task.experiments).flat_map(|experiment| &experiment.runs);
    let shortcuts = [
        (runs().any(|run| run.is_warm), "started with build caches"),
        (runs().any(|run| !run.candidates.is_empty()), "shared a run with others"),
    ];
    let shortcuts = shortcuts.into_iter().filter(|(was_taken, _)| *was_taken).map(|(_, what)| what).join(" or ");
    text.extend((!shortcuts.is_empty()).then(|| format!(" To save time, some experiments {shortcuts}.")));
    if let Some(judge) = &method.judge {
        let triaged =
            tasks.iter().flat_map(|task| &task.experiments).any(|it| it.part == part::MUTANTS && it.ruling.is_some());
        let work = [
            (reached(part::FAIRNESS) > 0, "mapped each graded assertion to its ground"),
            (reached(part::SOLUTIONS) > 0, "wrote right and wrong solutions without seeing the hidden tests"),
            (triaged, "sorted the mutants that survived"),
        ];
        let work = work.into_iter().filter(|(was_done, _)| *was_done).map(|(_, what)| what.to_owned()).collect_vec();
        text.extend((!work.is_empty()).then(|| format!(" A model ({}) {}.", judge.name, listed(work))));
    }
    if method.purpose == Purpose::Evaluation && reached(part::TAMPERING) > 0 {
        text += " The tasks are for evaluation, so an exploit that no trial used is a warning.";
    }
    text
}

pub fn has_run(task: &CheckedTask, part: &str) -> bool {
    let needs = BUILT_IN.iter().find(|check| check.part() == part).map(|check| check.needs());
    match needs {
        _ if part == part::FAIRNESS => task.fairness.is_some(),
        Some(Needs::Files) => true,
        Some(Needs::Controls) if part == part::CONTROLS => !task.record.reference.is_empty(),
        Some(Needs::Controls) => task.experiments.iter().any(|it| it.part == part && !it.runs.is_empty()),
        _ => {
            let record = &task.record;
            let had_sandbox = !record.reference.is_empty() || record.digest.is_some() && record.excluded.is_none();
            had_sandbox && task.is_valid()
        }
    }
}
