//! Describes a check's method in one paragraph, for a paper.

use super::CheckSummary;
use crate::checks::part;
use crate::model::CheckMethod;
use crate::summary::phrases::listed;
use crate::util::text::count;

pub fn of_check(summary: &CheckSummary) -> String {
    let method @ CheckMethod { version, harness, seed, .. } = &summary.method;
    let (tasks, parts) = (count(summary.tasks.len(), "task"), listed(method.parts.clone()));
    let mut text = format!("We checked {tasks} with vaudit {version}, in these parts: {parts}.");
    if let Some(rate) = summary.flake_rate_ruled_out {
        let (runs, percent) = (count(method.repeats, "run"), rate * 100.0);
        text += &format!(
            " Where two reward files differ, they are read as by {harness}. Each control had {runs}, which rules out a \
             flake rate above {percent:.1}% with 95% confidence (29 runs rule out 10%)."
        );
    }
    if method.includes(part::MUTANTS) {
        text += &format!(" Each task had up to {}, with seed {seed}.", count(method.mutants, "mutant"));
        text += " Experiments that did not build or told nothing are left out.";
    }
    text
}
