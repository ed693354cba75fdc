//! Says in one line whether a check passed, and what it did not check.

use itertools::Itertools;

use crate::checks::{self, part};
use crate::model::Severity;
use crate::summary::{CheckSummary, TaskStatus};
use crate::util::text::count;

pub fn of(summary: &CheckSummary) -> String {
    if summary.tasks.is_empty() {
        return format!("NOTHING WAS CHECKED: {}.", summary.method.why_empty());
    }
    let [blocked, warned, ok] =
        [TaskStatus::Blocked, TaskStatus::Warning, TaskStatus::Ok].map(|status| summary.count(status));
    let result = match (summary.finished, summary.failing().count()) {
        (false, _) => "UNFINISHED (the same command resumes)",
        (true, 0) => "PASSED",
        (true, _) if blocked == 0 => "FAILED on warnings",
        (true, _) => "BLOCKED",
    };
    let tasks = count(summary.tasks.len(), "task");
    let mut text = format!("{result}: of {tasks}, {blocked} blocked, {warned} with warnings and {ok} ok.");
    let waived = summary.waived.iter().filter(|finding| finding.severity == Severity::Blocker).collect_vec();
    if !waived.is_empty() {
        let tasks = waived.iter().map(|finding| (&finding.benchmark, &finding.task)).unique().count();
        text += &format!(" Waived: {} in {}.", count(waived.len(), "blocker"), count(tasks, "task"));
    }
    if let Some(reference) = &summary.method.changed_since {
        text += &format!(" Only tasks that changed since {reference} were checked.");
    }
    if let Some(shard) = summary.method.shard {
        text += &format!(" This is only {shard}; `vaudit join` gives the verdict on all.");
    }
    text + &parts_left_out(summary)
}

/// Names the parts that did not run, so that nobody takes a static check's "ok" for a sound verifier.
fn parts_left_out(summary: &CheckSummary) -> String {
    let mut absent = checks::parts_of(checks::BUILT_IN);
    absent.retain(|name| ![part::NAMES, part::EXAMPLES].contains(name) && !summary.method.includes(name));
    absent.retain(|name| summary.method.judge.is_some() || !part::NEED_A_JUDGE.contains(name));
    if absent.is_empty() { String::new() } else { format!(" Not checked: {}.", absent.join(", ")) }
}
