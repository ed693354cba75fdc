use anyhow::Result;

use super::terminal::inert_line;
use crate::tally::{CheckSummary, Summary};

/// One row for each sampled trial.
pub fn trials_csv(summary: &Summary) -> Result<String> {
    fn word(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let rows = summary.trials.iter().map(|row| {
        [
            row.benchmark.clone(),
            row.task.clone(),
            row.trial.clone(),
            word(row.config.model.as_ref()),
            word(row.verifier),
            word(row.judge),
            row.outcome.to_string(),
            word(row.excluded),
            row.reason.clone(),
        ]
    });
    write(["benchmark", "task", "trial", "model", "verifier", "judge", "outcome", "excluded", "reason"], rows)
}

pub fn findings_csv(summary: &CheckSummary) -> Result<String> {
    let rows = summary.findings.iter().map(|row| {
        [
            &row.batch,
            &row.task,
            &row.kind.to_string(),
            &row.severity.to_string(),
            &row.detail,
            &row.remedy,
            &row.command,
        ]
        .map(String::clone)
    });
    write(["batch", "task", "kind", "severity", "detail", "remedy", "command"], rows)
}

fn write<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header)?;
    for row in rows {
        writer.write_record(row.map(|cell| inert_cell(&cell)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert_cell(text: &str) -> String {
    let text = inert_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
