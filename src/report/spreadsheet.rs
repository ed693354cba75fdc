use anyhow::Result;

use super::terminal::inert_line;
use crate::tally::Summary;

/// One row for each sampled trial.
pub fn trials_csv(summary: &Summary) -> Result<String> {
    fn word(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([
        "benchmark",
        "task",
        "trial",
        "model",
        "verifier",
        "judge",
        "outcome",
        "excluded",
        "reason",
    ])?;
    for row in &summary.trials {
        let cells = [
            row.benchmark.clone(),
            row.task.clone(),
            row.trial.clone(),
            word(row.config.model.as_ref()),
            word(row.verifier),
            word(row.judge),
            row.outcome.to_string(),
            word(row.excluded),
            row.reason.clone(),
        ];
        writer.write_record(cells.map(|cell| inert_cell(&cell)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert_cell(text: &str) -> String {
    let text = inert_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
