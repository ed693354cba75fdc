//! Records under a header row that has an `instance_id`.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};

use super::{Content, Document, ID, Record, is_named};
use crate::input::splitter::{DELIMITERS, Splitter};
use crate::util::text;

/// How many titles may stand above the header.
const MAX_TITLE_ROWS: usize = 20;
/// Each record holds a copy of the header.
const MAX_HEADER_BYTES: usize = 4096;

pub fn parse(file: &str, text: &str) -> Result<Document> {
    let table = DELIMITERS.into_iter().find_map(|delimiter| find_header(Splitter::new(text, delimiter)));
    let (header, mut rows) = table.with_context(|| {
        let start = text::brief(text.trim_start().lines().next().unwrap_or_default());
        format!("{file} starts with `{start}`, so it is neither JSON nor a table with an {ID} column; mend it")
    })?;

    let mut records = Vec::new();
    while !rows.rest.is_empty() {
        let place = format!("{file}, line {}", rows.line);
        let row = rows.row().with_context(|| place.clone())?;
        if width(&row) == 0 || is_header(&row) {
            continue;
        }
        ensure!(
            row.len() >= width(&header) && width(&row) <= header.len(),
            "{place}: the row has {} and the header {}; look for a stray quote or a cut-off file",
            text::count(row.len(), "cell"),
            header.len()
        );
        let fields = header.iter().zip(row).map(|(name, cell)| (name.to_string(), cell.into())).collect();
        records.push(Record { place, fields });
    }
    Ok(Document { form: "CSV", content: Content::Records(records) })
}

/// The header, and the rows below it.
fn find_header(mut rows: Splitter<'_>) -> Option<(Vec<Cow<'_, str>>, Splitter<'_>)> {
    for _ in 0..MAX_TITLE_ROWS {
        while rows.rest.starts_with(['\n', '\r']) {
            rows.skip_line();
        }
        let title = rows;
        match rows.row() {
            Ok(row) if is_header(&row) => return Some((row, rows)),
            Ok(_) => {}
            // A title need not follow the rules of quoting.
            Err(_) => {
                rows = title;
                rows.skip_line();
            }
        }
    }
    None
}

fn is_header(row: &[Cow<str>]) -> bool {
    row.iter().map(|cell| cell.len() + 1).sum::<usize>() <= MAX_HEADER_BYTES
        && row.iter().any(|cell| is_named(cell, ID))
}

/// Without the blank cells at the end.
fn width(row: &[Cow<str>]) -> usize {
    row.iter().rev().skip_while(|cell| cell.trim().is_empty()).count()
}
