//! Writes a check as JUnit XML for CI services, with a suite for each batch and a case for each task.

use crate::model::{Finding, Severity};
use crate::report::escape::escape_markup;
use crate::summary::{CheckSummary, TaskRow, TaskStatus};

pub fn junit(summary: &CheckSummary) -> String {
    let suites = summary.batches.iter().map(|batch| {
        let tasks: Vec<_> = summary.tasks.iter().filter(|task| task.batch == batch.name).collect();
        let failures = tasks.iter().filter(|task| task.status == TaskStatus::Blocked).count();
        let errors = tasks.iter().filter(|task| task.status != TaskStatus::Blocked && task.pending.is_some()).count();
        let cases: String = tasks.iter().map(|task| case(summary, task)).collect();
        let counts = format!(r#"tests="{}" failures="{failures}" errors="{errors}""#, tasks.len());
        format!("<testsuite name=\"{}\" {counts}>\n{cases}</testsuite>\n", escape_markup(&batch.name))
    });
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"vaudit check\">\n{}</testsuites>\n",
        suites.collect::<String>()
    )
}

fn case(summary: &CheckSummary, task: &TaskRow) -> String {
    let [(kinds, blockers), (_, warnings)] = [Severity::Blocker, Severity::Warning].map(|severity| {
        let is_own = |it: &&Finding| (&it.benchmark, &it.task, it.severity) == (&task.batch, &task.task, severity);
        let lines = summary.findings.iter().filter(is_own).map(|Finding { kind, cause, remedy, evidence, .. }| {
            (
                kind.as_str(),
                format!("{kind}: {cause} {remedy}\n$ {}\n", evidence.command.as_deref().unwrap_or_default()),
            )
        });
        let (mut kinds, text): (Vec<_>, String) = lines.unzip();
        kinds.dedup();
        (escape_markup(&kinds.join(", ")), escape_markup(&text))
    });
    let result = match &task.pending {
        _ if task.status == TaskStatus::Blocked => format!(r#"<failure message="{kinds}">{blockers}</failure>"#),
        Some(why) => format!(r#"<error message="{}"/>"#, escape_markup(why)),
        None => String::new(),
    };
    let (batch, name, notes) =
        (escape_markup(&task.batch), escape_markup(&task.task), escape_markup(&task.notes.join("\n")));
    format!(
        "<testcase classname=\"{batch}\" name=\"{name}\">{result}<system-out>{warnings}{notes}</system-out></testcase>\n"
    )
}
