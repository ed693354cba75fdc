//! Says in one sentence why a run failed.

use std::collections::HashSet;

use crate::model::{TestResult, TestStatus};
use crate::util::text;

/// Tests that did not pass in `baseline` either are not the cause.
pub fn why_failed(tests: &[TestResult], baseline: &[TestResult], log: &str) -> String {
    let unpassed = baseline.iter().filter(|test| test.status != TestStatus::Passed);
    let failed_anyway: HashSet<_> = unpassed.map(|test| &test.name).collect();
    let failed = tests.iter().filter(|test| test.status == TestStatus::Failed && !failed_anyway.contains(&test.name));
    let names: Vec<_> = failed.map(|test| &test.name).collect();
    if !names.is_empty() {
        return format!("Failing: {}.", text::some_of(&names));
    }
    // Without a report, the usual runners name a failed test on such a line, and compilers their error.
    let lines_with = |marks: &[&str]| {
        let lines: Vec<_> = log.lines().filter(|line| marks.iter().any(|mark| line.contains(mark))).take(3).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    };
    let said = lines_with(&["FAILED ", "... FAILED", "FAIL:", "ERROR:", "not ok "])
        .or_else(|| lines_with(&["Error", "error", "undefined"]));
    format!("The log says `{}`.", text::last_words(said.as_deref().unwrap_or(log)))
}
