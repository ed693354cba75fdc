//! Writes a check as SARIF 2.1.0 for code scanning, with a rule for each kind of finding and a result for each finding.

use std::collections::HashMap;

use anyhow::Result;
use itertools::{Itertools, chain};
use serde_json::{Value, json};

use crate::model::{CheckRecord, Digest, Finding, FindingKind, Severity};
use crate::summary::CheckSummary;
use crate::util::text;

/// Keys are written in order of name, so every log starts with its schema.
pub const SARIF_OPENING: &str = "{\n  \"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\",\n";

pub fn sarif(summary: &CheckSummary, check: &CheckRecord) -> Result<String> {
    let files: HashMap<_, _> = check.tasks.iter().map(|task| ((&task.batch, &task.record.id), &task.files)).collect();
    let findings = chain(&summary.findings, &summary.waived).collect_vec();
    let kinds = findings.iter().map(|finding| &finding.kind).sorted().dedup().collect_vec();
    let mut seen = HashMap::new();
    let results = findings.iter().map(|finding| {
        let identity = identity(finding);
        let occurrence = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(1);
        let mut result = result(finding);
        result["ruleIndex"] = json!(kinds.iter().position(|kind| **kind == finding.kind));
        result["locations"] =
            locations(files.get(&(&finding.benchmark, &finding.task)).and_then(|it| it.locate(finding)));
        // GitHub reads no other key. Left to itself, it would take all findings of a kind on one line for one alert.
        result["partialFingerprints"] = json!({"primaryLocationLineHash": format!("{identity:.32}:{occurrence}")});
        result
    });
    let unfinished = summary.tasks.iter().filter_map(|task| {
        Some(json!({
            "level": "error",
            "message": message(&format!("{} is unfinished: {}", task.task, task.pending.as_ref()?)),
            "locations": locations(files.get(&(&task.batch, &task.task)).and_then(|it| it.main())),
        }))
    });
    let rules = kinds.iter().copied().map(rule).collect_vec();
    text::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "vaudit", "version": summary.method.version, "rules": rules}},
            "invocations": [{
                "executionSuccessful": summary.finished,
                "toolExecutionNotifications": unfinished.collect_vec(),
            }],
            "results": results.collect_vec(),
        }],
    }))
}

fn rule(kind: &FindingKind) -> Value {
    let (title, remedy) = (kind.title(), kind.usual_remedy().unwrap_or("Each result says how to mend it."));
    json!({
        "id": kind,
        "shortDescription": {"text": title},
        "fullDescription": {"text": format!("{title}. {remedy}")},
        "help": {"text": remedy},
    })
}

fn result(Finding { benchmark, task, kind, severity, cause, remedy, waiver, evidence, .. }: &Finding) -> Value {
    let level = match (waiver, severity) {
        // GitHub ignores suppressions, and a note at least fails no pull request.
        (Some(_), _) => "note",
        (None, Severity::Blocker) => "error",
        (None, Severity::Warning) => "warning",
    };
    let mut lines = chain!(
        waiver.iter().map(|reason| format!("Waived: {reason}")),
        [format!("{task}: {cause}"), format!("To mend: {remedy}")],
        evidence.command.iter().map(|command| format!("To find it again: {command}")),
    );
    let suppressions =
        waiver.iter().map(|reason| json!({"kind": "external", "status": "accepted", "justification": reason}));
    json!({
        "ruleId": kind,
        "level": level,
        "message": message(&lines.join("\n")),
        "suppressions": suppressions.collect_vec(),
        "properties": {"batch": benchmark, "task": task, "severity": severity, "command": evidence.command},
    })
}

/// GitHub needs a line, so a finding about a whole file is put on its first.
fn locations(place: Option<(&str, Option<usize>)>) -> Value {
    let location = |(uri, line): (&str, Option<usize>)| {
        let region = json!({"startLine": line.unwrap_or(1).max(1)});
        json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}})
    };
    place.map(location).into_iter().collect()
}

/// In a message, square brackets would make a link, and braces a placeholder.
fn message(plain: &str) -> Value {
    let escaped = text::escape_controls(plain).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": escaped.replace('{', "{{").replace('}', "}}")})
}

/// Names a finding by what stays the same from one check to the next. Line numbers do not, and neither do most causes,
/// which quote logs and counts.
fn identity(Finding { benchmark, task, kind, cause, location, subjects, evidence, .. }: &Finding) -> Digest {
    let changed_lines = evidence.diff.iter().flat_map(|diff| diff.lines()).filter(|line| line.starts_with(['+', '-']));
    let own = if *kind == FindingKind::TAMPERABLE {
        // The cause starts with the probe's name, and the probe's code may hold a log.
        cause.split(' ').take(1).collect()
    } else if [FindingKind::METADATA, FindingKind::UNFAIR_TEST].contains(kind) {
        vec![cause.as_str()]
    } else {
        changed_lines.collect()
    };
    let names = chain!([benchmark, task], location.iter().map(|it| &it.file), subjects.first());
    Digest::of_parts(chain!([kind.as_str()], names.map(String::as_str), own))
}
