//! A check as JUnit XML, which CI services show: a suite for each batch and a case for each task.

use super::terminal::inert_text;
use crate::model::Severity;
use crate::tally::{CheckSummary, Status, TaskRow};

pub fn junit(summary: &CheckSummary) -> String {
    let suites = summary.batches.iter().map(|batch| {
        let tasks: Vec<_> = summary.tasks.iter().filter(|task| task.batch == batch.name).collect();
        let failures = tasks.iter().filter(|task| task.status == Status::Blocked).count();
        let errors = tasks.iter().filter(|task| task.status != Status::Blocked && task.pending.is_some()).count();
        let cases: String = tasks.iter().map(|task| case(summary, task)).collect();
        let counts = format!(r#"tests="{}" failures="{failures}" errors="{errors}""#, tasks.len());
        format!("<testsuite name=\"{}\" {counts}>\n{cases}</testsuite>\n", escape(&batch.name))
    });
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"vaudit check\">\n{}</testsuites>\n",
        suites.collect::<String>()
    )
}

fn case(summary: &CheckSummary, task: &TaskRow) -> String {
    let [(kinds, blockers), (_, warnings)] = [Severity::Blocker, Severity::Warning].map(|severity| {
        let own = summary
            .findings
            .iter()
            .filter(|finding| (&finding.batch, &finding.task, finding.severity) == (&task.batch, &task.task, severity));
        let lines = own.map(|finding| {
            (
                finding.kind.to_string(),
                format!("{}: {} {}\n$ {}\n", finding.kind, finding.detail, finding.remedy, finding.command),
            )
        });
        let (mut kinds, text): (Vec<_>, String) = lines.unzip();
        kinds.dedup();
        (kinds.join(", "), escape(&text))
    });
    let result = match &task.pending {
        _ if task.status == Status::Blocked => format!(r#"<failure message="{kinds}">{blockers}</failure>"#),
        Some(why) => format!(r#"<error message="{}"/>"#, escape(why)),
        None => String::new(),
    };
    let (batch, name, notes) = (escape(&task.batch), escape(&task.task), escape(&task.notes.join("\n")));
    format!(
        "<testcase classname=\"{batch}\" name=\"{name}\">{result}<system-out>{warnings}{notes}</system-out></testcase>\n"
    )
}

fn escape(text: &str) -> String {
    let text = inert_text(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
