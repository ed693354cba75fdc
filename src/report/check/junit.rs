//! Writes a check as JUnit XML for CI services, with a suite for each batch and a case for each task.

use itertools::Itertools;

use crate::model::Finding;
use crate::report::escape::escape_markup;
use crate::summary::{CheckSummary, TaskRow};

pub const JUNIT_OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"vaudit check\">\n";

pub fn junit(summary: &CheckSummary) -> String {
    let by_task = summary.findings.iter().into_group_map_by(|finding| (&finding.benchmark, &finding.task));
    let findings_of = |task: &&TaskRow| by_task.get(&(&task.batch, &task.task)).cloned().unwrap_or_default();
    let suites = summary.batches.iter().map(|batch| {
        let tasks: Vec<_> = summary.tasks.iter().filter(|task| task.batch == batch.name).collect();
        let failures = tasks.iter().filter(|task| summary.fails(task)).count();
        let errors = tasks.iter().filter(|task| !summary.fails(task) && task.pending.is_some()).count();
        let cases: String = tasks.iter().map(|task| case(summary, task, &findings_of(task))).collect();
        let counts = format!(r#"tests="{}" failures="{failures}" errors="{errors}""#, tasks.len());
        format!("<testsuite name=\"{}\" {counts}>\n{cases}</testsuite>\n", escape_markup(&batch.name))
    });
    let suites: String = suites.collect();
    format!("{JUNIT_OPENING}{suites}</testsuites>\n")
}

fn case(summary: &CheckSummary, task: &TaskRow, findings: &[&Finding]) -> String {
    let [(kinds, blockers), (_, warnings)] = [true, false].map(|fails| {
        let findings = findings.iter().filter(|finding| (finding.severity <= summary.method.fail_on) == fails);
        let lines = findings.map(|Finding { kind, cause, remedy, evidence, .. }| {
            let command = evidence.command.as_deref().unwrap_or_default();
            (kind.as_str(), format!("{kind}: {cause} {remedy}\n$ {command}\n"))
        });
        let (kinds, text): (Vec<_>, String) = lines.unzip();
        (escape_markup(&kinds.iter().dedup().join(", ")), escape_markup(&text))
    });
    let result = match &task.pending {
        _ if summary.fails(task) => format!(r#"<failure message="{kinds}">{blockers}</failure>"#),
        Some(why) => format!(r#"<error message="{}"/>"#, escape_markup(why)),
        None => String::new(),
    };
    let [batch, name, notes] = [&task.batch, &task.task, &task.notes.join("\n")].map(|text| escape_markup(text));
    let output = format!("<system-out>{warnings}{notes}</system-out>");
    format!("<testcase classname=\"{batch}\" name=\"{name}\">{result}{output}</testcase>\n")
}
