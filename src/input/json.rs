//! Reads JSON in which any field may be absent or of an unexpected type.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::model::Expense;
use crate::util::files;

pub fn read(path: &Path) -> Result<Value> {
    serde_json::from_str(&files::read_text(path)?).with_context(|| format!("{} is not valid JSON", path.display()))
}

/// Reads a file that must lie inside `job`. Errors become reasons in a report, so their paths start at the job.
pub fn read_in_job(job: &Path, path: &Path) -> Result<Value> {
    let name = path.strip_prefix(job).unwrap_or(path).display();
    let text = files::inside(job, path).and_then(|path| files::read_text(&path)).ok();
    let text = text.with_context(|| format!("{name} is missing, unreadable or outside the job"))?;
    serde_json::from_str(&text).with_context(|| format!("{name} is not valid JSON"))
}

/// Returns a string unless it is empty.
pub fn string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Reads a time as seconds since 1970. A time without a zone is taken as UTC, which is enough for differences.
pub fn timestamp(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str() else { return Expense::amount(value) };
    let time: jiff::Timestamp = text.parse().or_else(|_| format!("{text}Z").parse()).ok()?;
    Some(time.as_millisecond() as f64 / 1000.0)
}
