//! Shows one run of a verifier. The result comes last, where a terminal leaves it in sight.

use super::Page;
use crate::model::{Grade, TestStatus};
use crate::summary::AttemptSummary;
use crate::util::text;

pub fn attempt(summary: &AttemptSummary) -> Page {
    let AttemptSummary { task, sandbox, verifier, reward, ending, seconds, notes, tests, log, .. } = summary;
    let mut page = Page::titled(format!("{task} in the {sandbox} sandbox"));
    if !log.trim().is_empty() {
        page.heading("Log");
        page.verbatim(log.trim_end());
    }
    let failing = tests.iter().filter(|test| test.status > TestStatus::Skipped);
    let message =
        |message: &str| if message.is_empty() { String::new() } else { format!(": {}", text::brief(message)) };
    page.section(
        "Failing tests",
        failing.map(|test| format!("{} ({}){}", test.name, test.status, message(&test.message))),
    );
    page.section("Notes", notes.iter().cloned());
    let result = match verifier {
        Some(Grade::Pass) => "PASSED",
        Some(Grade::Fail) => "FAILED",
        _ => "NO RESULT",
    };
    let detail = reward.map_or(ending.clone(), |reward| format!("reward {reward}"));
    page.paragraph(format!("{result} after {seconds:.1} s: {detail}"));
    page
}
