//! Records under a header row that has an `instance_id`.

use anyhow::{Context, Result, ensure};
use csv::StringRecord;

use super::{Content, Document, ID, Record, is_named};
use crate::text;

/// How many titles and blank rows may stand above the header.
const MAX_TITLE_ROWS: usize = 20;
/// Each record holds a copy of the header.
const MAX_HEADER_BYTES: usize = 4096;

pub fn parse(file: &str, text: &str) -> Result<Document> {
    let is_header = |row: &StringRecord| {
        row.len() + row.as_slice().len() <= MAX_HEADER_BYTES && row.iter().any(|cell| is_named(cell, ID))
    };
    let table = b",;\t|".iter().find_map(|&delimiter| {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        // Valid text in memory, read with rows of any length, leaves the reader no way to fail.
        let mut rows = builder.from_reader(text.as_bytes()).into_records().flatten();
        let header = rows.by_ref().take(MAX_TITLE_ROWS).find(is_header)?;
        Some((header, rows))
    });
    let (header, rows) = table.with_context(|| {
        let start = text::brief(text.trim_start().lines().next().unwrap_or_default());
        format!("{file} starts with `{start}`, so it is neither JSON nor a table with an {ID} column; mend it")
    })?;

    let width = |row: &StringRecord| row.iter().rev().skip_while(|cell| cell.trim().is_empty()).count();
    let record = |row: StringRecord| {
        let place = format!("{file}, line {}", row.position().map_or(0, csv::Position::line));
        ensure!(
            row.len() >= width(&header) && width(&row) <= header.len(),
            "{place}: the row has {} and the header {}; look for a stray quote or a cut-off file",
            text::count(row.len(), "cell"),
            header.len()
        );
        Ok(Record { place, fields: header.iter().map(str::to_owned).zip(row.iter().map(Into::into)).collect() })
    };
    let records = rows.filter(|row| width(row) > 0 && !is_header(row)).map(record).collect::<Result<_>>()?;
    Ok(Document { form: "CSV", content: Content::Records(records) })
}
