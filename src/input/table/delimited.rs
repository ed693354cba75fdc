//! Reads delimited text. The reader chooses the delimiter and the header line that give the required columns.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::iter::successors;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::splitter::Splitter;
use super::{Columns, MAX_ROWS, Mode, Place, TableFile, TakeCells, TooManyRows, normalize, trim};
use crate::util::text::{self, count};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
/// The header must be within this many lines that are not empty, and within this many bytes.
const HEADER_LINES: usize = 50;
const HEADER_BYTES: usize = 1 << 20;

/// Counts the rows of a long table before any is kept, which makes its refusal quick and small.
pub fn limit_rows(table: &TableFile, columns: &Columns) -> Result<()> {
    if table.text.bytes().filter(|byte| *byte == b'\n').count() <= MAX_ROWS {
        return Ok(());
    }
    let mut rows = 0;
    let counted = read_columns(table, columns, &mut |_, _| {
        rows += 1;
        ensure!(rows <= MAX_ROWS, TooManyRows::of("the table"));
        Ok(())
    });
    // Any other fault is left for the real reading, which may find an earlier one.
    counted.err().filter(anyhow::Error::is::<TooManyRows>).map_or(Ok(()), Err)
}

/// Hands the wanted cells of each row to `take`. Returns the format in words, and each column's heading.
pub fn read_columns<'c>(table: &TableFile, columns: &'c Columns, take: TakeCells) -> Result<(String, Vec<&'c str>)> {
    let header = Header::find(table, columns)?;
    let headings: Vec<_> = columns.list.iter().map(|column| column.heading(|name| header.has(name))).collect();
    let positions = headings.iter().map(|heading| header.position(heading));
    let positions = positions.collect::<Result<Vec<_>>>().with_context(|| table.at(Place::Line(header.line)))?;

    // Sorting a sheet can move its header down, and the rows above it must not pass for titles.
    let required = || columns.list.iter().zip(&positions).filter(|(column, _)| column.is_required);
    for mut above in lines(&table.text, header.delimiter).take_while(|above| above.line < header.line) {
        let (place, cells) = (table.at(Place::Line(above.line)), above.row().unwrap_or_default());
        let is_filled = |at: Option<usize>| at.and_then(|at| cells.get(at)).is_some_and(|cell| !trim(cell).is_empty());
        let is_row = cells.len() >= width(&header.headings) && required().all(|(_, position)| is_filled(*position));
        let advice = "move the header up, or delete this line";
        ensure!(!is_row, "{place}: this looks like a row, yet the header is on line {}; {advice}", header.line);
    }
    header.read_rows(table, |place, cells| {
        let cell = |position: &Option<usize>| Some(without_formula_guard(cells.get((*position)?)?).into());
        take(place, positions.iter().map(cell).collect())
    })?;
    Ok((header.describe(), headings))
}

pub struct Header {
    delimiter: char,
    line: u32,
    pub headings: Vec<String>,
}

impl Header {
    pub fn find(table: &TableFile, columns: &Columns) -> Result<Self> {
        let top = &table.text[..table.text.floor_char_boundary(HEADER_BYTES)];
        let delimiters = declared_delimiter(top).map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
        // If no line has every column, the widest one is the likeliest header, and the error shows it.
        let rank = |header: &Self| match columns.missing(|name| header.has(name)).count() {
            0 => (0, Reverse(0), header.line),
            missing => (missing, Reverse(header.headings.len()), header.line),
        };
        let best = delimiters.into_iter().flat_map(|delimiter| Self::candidates(top, delimiter)).min_by_key(rank);
        let best =
            best.with_context(|| format!("{} has no header in its first {HEADER_LINES} lines; add one", table.name))?;
        columns.require(&table.name, |name| best.has(name), &best.headings)?;
        Ok(best)
    }

    fn candidates(text: &str, delimiter: char) -> impl Iterator<Item = Self> {
        lines(text, delimiter).take(HEADER_LINES).filter_map(move |mut start| {
            let line = start.line;
            let cells = start.row().ok().filter(|cells| width(cells) > 0)?;
            Some(Self { delimiter, line, headings: cells.iter().map(|cell| normalize(cell).into()).collect() })
        })
    }

    /// Hands each row below the header to `take`, and adds the file and the line to its errors.
    pub fn read_rows(&self, table: &TableFile, mut take: impl FnMut(Place, Vec<Cow<str>>) -> Result<()>) -> Result<()> {
        let mut rows = Splitter::new(&table.text, self.delimiter);
        (1..self.line).for_each(|_| rows.skip_line());
        while !rows.rest.is_empty() {
            let (place, start) = (Place::Line(rows.line), rows.rest);
            let cells = rows.row().with_context(|| table.at(place))?;
            if width(&cells) == 0 || self.is_same_as(&cells) {
                continue;
            }
            // Among typed cells, even a blank one too many can come from an unquoted `1,0` further left.
            let counted = if table.mode == Mode::Columns { cells.len() } else { width(&cells) };
            ensure!(
                cells.len() >= width(&self.headings) && counted <= self.headings.len(),
                "{}: `{}` has {} and the header has {}; give it one for each column, \
                 quote any that holds a `{}`, and check that the file is not cut off",
                table.at(place),
                text::brief(start.lines().next().unwrap_or_default()),
                count(cells.len(), "cell"),
                self.headings.len(),
                self.delimiter.escape_default()
            );
            take(place, cells).with_context(|| table.at(place))?;
        }
        Ok(())
    }

    fn has(&self, heading: &str) -> bool {
        self.headings.iter().any(|own| own == heading)
    }

    fn position(&self, heading: &str) -> Result<Option<usize>> {
        let position = self.headings.iter().positions(|own| own == heading).at_most_one().ok();
        position.with_context(|| format!("two columns are called `{heading}`; rename or delete one"))
    }

    /// Files that were joined repeat their header.
    fn is_same_as(&self, cells: &[Cow<str>]) -> bool {
        cells.len() == self.headings.len()
            && cells.iter().zip(&self.headings).all(|(cell, name)| normalize(cell) == *name)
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

/// Starts a splitter at each line that is not empty, because a title need not follow the rules of quoting.
fn lines(text: &str, delimiter: char) -> impl Iterator<Item = Splitter<'_>> {
    let starts = successors(Some(Splitter::new(text, delimiter)), |&(mut next)| {
        next.skip_line();
        (!next.rest.is_empty()).then_some(next)
    });
    starts.filter(|start| !start.rest.starts_with(['\n', '\r']))
}

/// Excel can name the delimiter in a first line such as `sep=;`.
fn declared_delimiter(text: &str) -> Option<char> {
    let (key, value) = text.lines().next()?.trim_start_matches('"').split_once('=')?;
    value.chars().next().filter(|delimiter| key.eq_ignore_ascii_case("sep") && *delimiter != '"')
}

/// Counts the cells, without the blank ones at the end.
fn width(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !trim(cell.as_ref()).is_empty()).map_or(0, |last| last + 1)
}

/// Many writers, vaudit included, put an apostrophe before what a spreadsheet would run as a formula.
fn without_formula_guard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}
