//! This is the one reader of tables: delimited text, JSON, JSON Lines and Parquet. It accepts them as people
//! save them, and refuses whatever could be read in two ways.
//!
//! [`read`] streams a few chosen columns as text, which suits millions of rows. [`records`] keeps
//! whole rows exactly as they were written, which suits SWE-bench's files.

mod cells;
mod columns;
mod delimited;
pub mod dialect;
mod json;
mod parquet;
mod python_list;
#[cfg(test)]
mod record_tests;
pub mod records;
mod repeats;
mod splitter;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;

use crate::util::{files, text};
pub use cells::{TaskIds, Word};
pub use columns::{Column, Columns, Row};
pub use repeats::RepeatFinder;

pub const MAX_ROWS: usize = 2_000_000;
/// A spreadsheet has this many columns.
const MAX_COLUMNS: usize = 16_384;

/// The first bytes of files that are often mistaken for tables, and what to tell the user.
const NOT_TABLES: [(&[u8], &str); 3] = [
    (b"\x1f\x8b", "a gzip file; unpack it"),
    (b"PK\x03\x04", "a zip or Excel file; unpack it, or save it as CSV"),
    (b"version https://git-lfs", "only a Git LFS pointer; run `git lfs pull` in its repository"),
];

/// The refusal of a table for its length, after which nobody should try to read the file in another way.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TooManyRows(String);

impl TooManyRows {
    fn of(table: &str) -> Self {
        Self(format!("{table} is over the limit of {MAX_ROWS} rows; use a sample"))
    }
}

/// Where a row is in its file. A place is kept for each row, and no file is long enough to need more bits.
#[derive(Clone, Copy)]
pub enum Place {
    Line(u32),
    /// The position in a Parquet file, or in a JSON list, which may be all on one line.
    Row(u32),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Row(number) => write!(f, "row {number}"),
        }
    }
}

/// Each format hands the wanted cells of each row to such a function.
type TakeCells<'a> = &'a mut dyn FnMut(Place, Vec<Option<Cow<str>>>) -> Result<()>;

/// Hands each row to `visit`, and adds the file and the place to its errors.
/// Returns a description of the table for the user.
pub fn read(path: &Path, columns: &Columns, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<String> {
    let table = TableFile::open(path, files::read(path)?, Mode::Columns)?;
    if table.format == Format::Delimited {
        delimited::limit_rows(&table, columns)?;
    }
    let (mut rows, mut is_used) = (0, vec![false; columns.list.len()]);
    let take: TakeCells = &mut |place, cells: Vec<Option<Cow<str>>>| {
        rows += 1;
        is_used.iter_mut().zip(&cells).for_each(|(is_used, cell)| *is_used |= cell.is_some());
        visit(&Row { place, columns, cells })
    };
    let (format, headings) = match table.format {
        Format::Delimited => delimited::read_columns(&table, columns, take)?,
        Format::Json | Format::Parquet => json::read_columns(&table, columns, take)?,
    };
    ensure!(rows > 0, "{} has a header and no rows; fill it in", table.name);

    let used = columns.list.iter().zip(headings).zip(is_used).filter(|(_, is_used)| *is_used);
    let used = used.map(|((column, heading), _)| column.describe(heading)).join(", ");
    let format = if table.format == Format::Parquet { "Parquet" } else { &format };
    Ok(format!("{format}; {}; {}; columns {used}", table.encoding.name(), text::count(rows, "row")))
}

/// A file whose format is known and whose bytes are decoded.
struct TableFile {
    name: String,
    format: Format,
    mode: Mode,
    /// The rows of a Parquet file are here as a JSON list.
    text: String,
    encoding: &'static Encoding,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Delimited,
    Json,
    Parquet,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// The cells are short and often typed by hand, so line ends are unified and the checks are strict.
    Columns,
    /// A cell may hold a patch, so it may contain any character and is never changed.
    Records,
}

impl Mode {
    fn line_ends(self, mut text: String) -> String {
        for line_end in ["\r\n", "\r"] {
            if self == Self::Columns && text.contains(line_end) {
                text = text.replace(line_end, "\n");
            }
        }
        text
    }
}

impl TableFile {
    fn open(path: &Path, mut bytes: Vec<u8>, mode: Mode) -> Result<Self> {
        let name = path.display().to_string();
        if bytes.starts_with(parquet::MAGIC) {
            let advice = || format!("cannot read {name} as Parquet (fetch it again, or save it as JSONL)");
            let text = parquet::to_json(bytes).with_context(advice)?;
            return Ok(Self { name, format: Format::Parquet, mode, text, encoding: UTF_8 });
        }
        for (start, problem) in NOT_TABLES {
            ensure!(!bytes.starts_with(start), "{name} is {problem}");
        }
        let (text, encoding, is_damaged) = text::decode_with_encoding(&bytes);
        let is_binary = match mode {
            Mode::Columns => text.contains('\0'),
            Mode::Records => text.chars().take(2).any(|c| c == '\0'),
        };
        ensure!(!is_binary, "{name} holds NUL bytes, as a binary file does; save the file as UTF-8, in CSV or JSON");
        ensure!(!trim(&text).is_empty(), "{name} is empty; name a table with a header and rows");
        let format = if json::is_json(path, &text) { Format::Json } else { Format::Delimited };
        let mut table = Self { name, format, mode, text: String::new(), encoding };
        // The issues that a CSV of records quotes may be about garbled text, so such a file is read as well as it can be.
        let is_checked = (mode, format) != (Mode::Records, Format::Delimited);
        if is_checked && is_damaged {
            return Err(table.invalid_bytes(&mode.line_ends(text.into()), encoding));
        }
        // A file that was joined from UTF-8 and another encoding would spell one name in two ways.
        let holds_utf8 = || bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
        if is_checked && encoding.output_encoding() != UTF_8 && holds_utf8() {
            return Err(table.invalid_bytes(&String::from_utf8_lossy(&bytes), UTF_8));
        }
        // Text that needed no conversion takes over the file's bytes, so that a large file is held only once.
        let text = match text {
            Cow::Owned(text) => text,
            Cow::Borrowed(text) => {
                let byte_order_mark = bytes.len() - text.len();
                bytes.drain(..byte_order_mark);
                String::from_utf8(std::mem::take(&mut bytes))?
            }
        };
        drop(bytes);
        table.text = mode.line_ends(text);
        Ok(table)
    }

    /// Makes the error for `text` in which U+FFFD stands for bytes that are invalid in `encoding`.
    fn invalid_bytes(&self, text: &str, encoding: &'static Encoding) -> anyhow::Error {
        let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() as u32 + 1;
        anyhow!("{}: some bytes are not {}; save the whole file as UTF-8", self.at(Place::Line(line)), encoding.name())
    }

    fn at(&self, place: Place) -> String {
        format!("{}, {place}", self.name)
    }
}

/// Gives `Task ID`, `task-id` and `task_id` one spelling.
fn normalize(heading: &str) -> Cow<'_, str> {
    if heading.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
        return heading.into();
    }
    let mut words = trim(heading).split(|c: char| c.is_whitespace() || c == '-').filter(|word| !word.is_empty());
    words.join("_").to_lowercase().into()
}

/// Removes spaces, and the invisible marks that pasting and joining files leave behind.
fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'))
}
