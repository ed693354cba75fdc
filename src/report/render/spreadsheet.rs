//! Writes CSV that is safe to open in a spreadsheet.

use anyhow::Result;

use crate::util::text::{escape_controls, escape_line};

/// A column has a name, and a way to get its cell from a row.
pub type CsvColumn<T> = (&'static str, fn(&T) -> String);

/// Line breaks in cells are kept, unless the row went through [`on_one_line`].
pub fn csv(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header)?;
    for row in rows {
        writer.write_record(row.iter().map(|cell| inert_cell(cell)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

pub fn columns_csv<T, const N: usize>(rows: &[T], columns: [CsvColumn<T>; N]) -> Result<String> {
    csv(&columns.map(|(name, _)| name), rows.iter().map(|row| on_one_line(columns.map(|(_, cell)| cell(row)))))
}

pub fn on_one_line(row: impl IntoIterator<Item = String>) -> Vec<String> {
    row.into_iter().map(|cell| escape_line(&cell)).collect()
}

/// Quotes a cell that starts like a formula, which a spreadsheet would otherwise run.
fn inert_cell(text: &str) -> String {
    let text = escape_controls(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
