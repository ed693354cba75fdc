//! A check's method in one paragraph, for a paper.

use super::CheckSummary;
use crate::checks::part;
use crate::summary::phrases::listed;
use crate::util::text::count;

pub fn of_check(summary: &CheckSummary) -> String {
    let method = &summary.method;
    let mut text = format!(
        "We checked {} with vaudit {}, in these parts: {}.",
        count(summary.tasks.len(), "task"),
        method.version,
        listed(method.parts.clone())
    );
    text.extend(summary.flake_rate_ruled_out.map(|rate| {
        format!(
            " Where two reward files differ, they are read as by {}. Each control had {}, which rules out a flake rate above {:.1}% with 95% confidence (29 runs rule out 10%).",
            method.harness,
            count(method.repeats, "run"),
            rate * 100.0
        )
    }));
    text.extend(method.includes(part::MUTANTS).then(|| {
        format!(
            " Each task had up to {}, with seed {}. Experiments that did not build or told nothing are left out.",
            count(method.mutants, "mutant"),
            method.seed
        )
    }));
    text
}
