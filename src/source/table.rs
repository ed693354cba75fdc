//! Delimited text as spreadsheets save it.

use std::path::Path;

use anyhow::{Context, Result};

use crate::files;

/// How many titles and blank rows may stand above the header.
const MAX_TITLE_ROWS: usize = 20;

pub struct Table {
    header: Vec<String>,
    records: Vec<csv::StringRecord>,
}

pub struct Row<'a> {
    header: &'a [String],
    record: &'a csv::StringRecord,
}

impl Table {
    /// The delimiter and the header are the ones that give all the `required` columns.
    pub fn read(path: &Path, required: &[&str]) -> Result<Self> {
        let text = files::read_text(path)?;
        let table = b",;\t|".iter().find_map(|&delimiter| Self::parse(&text, delimiter, required));
        table.with_context(|| {
            format!(
                "{} has no header row with the columns {}; save it as CSV with those",
                path.display(),
                required.join(", ")
            )
        })
    }

    fn parse(text: &str, delimiter: u8, required: &[&str]) -> Option<Self> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        // Valid text in memory, read with rows of any length, leaves the reader no way to fail.
        let mut records = builder.from_reader(text.as_bytes()).into_records().flatten();
        let mut headers = records
            .by_ref()
            .take(MAX_TITLE_ROWS)
            .map(|record| record.iter().map(str::to_lowercase).collect::<Vec<_>>());
        let header = headers.find(|header| required.iter().all(|column| header.iter().any(|cell| cell == column)))?;
        Some(Self { header, records: records.filter(|record| record.iter().any(|cell| !cell.is_empty())).collect() })
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { header: &self.header, record })
    }
}

impl Row<'_> {
    /// Empty when the table has no such column.
    pub fn get(&self, column: &str) -> &str {
        self.header.iter().position(|name| name == column).and_then(|index| self.record.get(index)).unwrap_or_default()
    }

    pub fn line(&self) -> u64 {
        self.record.position().map_or(0, csv::Position::line)
    }
}
