//! Delimited text. The delimiter and the header are the ones that give the required columns.

use std::borrow::Cow;
use std::cmp::Reverse;

use anyhow::{Context, Result, ensure};

use super::{Column, Place, Reader, heading, trim};
use crate::input::splitter::{DELIMITERS, Splitter};
use crate::util::text::{self, count};

/// How far down, in lines and in bytes, the header is looked for.
const HEADER_LINES: usize = 50;
const HEADER_BYTES: usize = 1 << 20;

/// Returns the format, in words.
pub fn read(text: &str, reader: &mut Reader) -> Result<String> {
    let header = Header::find(text, reader)?;
    let positions = reader.columns.iter().map(|column| header.position(column));
    let positions = positions.collect::<Result<Vec<_>>>().with_context(|| reader.at(Place::Line(header.line)))?;

    let mut rows = Splitter::new(text, header.delimiter);
    while rows.line < header.line {
        let is_row = { rows }.row().is_ok_and(|cells| header.could_head(&cells, reader));
        ensure!(
            !is_row,
            "{}: this looks like a row, yet the header is on line {}; move the header up, or delete this line",
            reader.at(Place::Line(rows.line)),
            header.line
        );
        rows.skip_line();
    }
    rows.row().with_context(|| reader.at(Place::Line(header.line)))?;

    while !rows.rest.is_empty() {
        let (place, start) = (Place::Line(rows.line), rows.rest);
        let cells = rows.row().with_context(|| reader.at(place))?;
        if width(&cells) == 0 || header.is_repeated_by(&cells) {
            continue;
        }
        // Even a blank cell too many can come from an unquoted `1,0` further left.
        ensure!(
            (width(&header.headings)..=header.headings.len()).contains(&cells.len()),
            "{}: `{}` has {} and the header has {}; give it one for each column, and quote any that holds a `{}`",
            reader.at(place),
            text::brief(start.lines().next().unwrap_or_default()),
            count(cells.len(), "cell"),
            header.headings.len(),
            header.delimiter.escape_default()
        );
        let cell = |position: &Option<usize>| Some(without_guard(cells.get((*position)?)?).into());
        reader.take(place, Ok(positions.iter().map(cell).collect()))?;
    }
    Ok(header.describe())
}

struct Header {
    delimiter: char,
    line: usize,
    headings: Vec<String>,
}

impl Header {
    fn find(text: &str, reader: &Reader) -> Result<Self> {
        let top = &text[..text.floor_char_boundary(HEADER_BYTES)];
        let delimiters = declared_delimiter(top).map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
        let required = reader.required();
        let missing = |header: &Self| -> Vec<_> {
            required.iter().copied().filter(|column| !header.headings.contains(&column.heading)).collect()
        };
        // Where none has every column, the widest is the likeliest, and the one to show.
        let rank = |header: &Self| match missing(header).len() {
            0 => (0, Reverse(0), header.line),
            lacking => (lacking, Reverse(header.headings.len()), header.line),
        };
        let best = delimiters.into_iter().flat_map(|delimiter| Self::candidates(top, delimiter)).min_by_key(rank);
        let best = best.with_context(|| {
            format!("{} has no header in its first {HEADER_LINES} lines; add one", reader.path.display())
        })?;
        match missing(&best).as_slice() {
            [] => Ok(best),
            missing => Err(reader.lacks(missing, &best.headings)),
        }
    }

    /// Each line is tried afresh, since a title need not follow the rules of quoting.
    fn candidates(text: &str, delimiter: char) -> impl Iterator<Item = Self> {
        let mut rows = Splitter::new(text, delimiter);
        (1..=HEADER_LINES).filter_map(move |line| {
            let cells = { rows }.row();
            rows.skip_line();
            let cells = cells.ok().filter(|cells| width(cells) > 0)?;
            Some(Self { delimiter, line, headings: cells.iter().map(|cell| heading(cell)).collect() })
        })
    }

    fn position(&self, column: &Column) -> Result<Option<usize>> {
        let mut positions = self.headings.iter().enumerate().filter(|(_, heading)| **heading == column.heading);
        let first = positions.next().map(|(position, _)| position);
        ensure!(positions.next().is_none(), "two columns are called `{}`; rename or delete one", column.heading);
        Ok(first)
    }

    /// Sorting a sheet can move its header down among the rows, which must not pass for titles.
    fn could_head(&self, cells: &[Cow<str>], reader: &Reader) -> bool {
        let is_filled = |column: &&Column| {
            self.headings.iter().zip(cells).any(|(heading, cell)| *heading == column.heading && !trim(cell).is_empty())
        };
        cells.len() >= width(&self.headings) && reader.required().iter().all(is_filled)
    }

    /// As in files that were joined.
    fn is_repeated_by(&self, cells: &[Cow<str>]) -> bool {
        cells.len() == self.headings.len()
            && cells.iter().zip(&self.headings).all(|(cell, name)| heading(cell) == *name)
    }

    fn describe(&self) -> String {
        let delimiter = match self.delimiter {
            ',' => "commas".into(),
            ';' => "semicolons".into(),
            '\t' => "tabs".into(),
            other => format!("`{other}`"),
        };
        let header = if self.line > 1 { format!(", header on line {}", self.line) } else { String::new() };
        format!("text delimited by {delimiter}{header}")
    }
}

/// Excel's first line `sep=;`.
fn declared_delimiter(text: &str) -> Option<char> {
    let (key, value) = text.lines().next()?.trim_start_matches('"').split_once('=')?;
    value.chars().next().filter(|delimiter| key.eq_ignore_ascii_case("sep") && *delimiter != '"')
}

/// Without the blank cells at the end.
fn width(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !trim(cell.as_ref()).is_empty()).map_or(0, |last| last + 1)
}

/// Our own CSV, like many, has an apostrophe before what a spreadsheet would run as a formula.
fn without_guard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}
