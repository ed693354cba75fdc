//! Tables as people save them: delimited text, JSON and JSON Lines. What could be read in two ways
//! is an error.

mod cells;
mod delimited;
mod json;
pub mod options;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::util::{files, text};
pub use cells::{TaskIds, Word};

pub const MAX_ROWS: usize = 2_000_000;

/// A column that the caller wants.
#[derive(Clone)]
pub struct Column {
    pub name: &'static str,
    /// What the file calls it, spelled by [`heading`].
    heading: String,
    is_required: bool,
}

impl Column {
    pub fn required(name: &'static str) -> Self {
        Self::renamed(name, name)
    }

    pub fn optional(name: &'static str) -> Self {
        Self { is_required: false, ..Self::required(name) }
    }

    /// In JSON, dots in `in_file` lead into nested objects.
    pub fn renamed(name: &'static str, in_file: &str) -> Self {
        Self { name, heading: heading(in_file), is_required: true }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name == self.heading { f.write_str(self.name) } else { write!(f, "{}={}", self.name, self.heading) }
    }
}

pub struct Row<'a> {
    pub place: Place,
    columns: &'a [Column],
    /// One for each column; `None` where the file lacks it.
    cells: Vec<Option<Cow<'a, str>>>,
}

impl Row<'_> {
    /// Without the space around it, and empty when the table has no such column.
    pub fn get(&self, name: &str) -> &str {
        let cell = self.columns.iter().zip(&self.cells).find(|(column, _)| column.name == name);
        cell.and_then(|(_, cell)| cell.as_deref()).map_or("", trim)
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Line(usize),
    /// Of a JSON list, which may be all on one line.
    Row(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Row(number) => write!(f, "row {number}"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{file} has no column {missing}, only {present}")]
pub struct MissingColumns {
    file: String,
    missing: String,
    present: String,
}

/// Hands each row to `visit`, whose errors get the file and the place. Returns what was found, in words.
pub fn read(path: &Path, columns: &[Column], mut visit: impl FnMut(&Row) -> Result<()>) -> Result<String> {
    let bytes = files::read(path)?;
    let (text, encoding, is_damaged) = text::decode_fully(&bytes);
    let file = path.display();
    ensure!(
        !text.contains('\0'),
        "{file} holds NUL bytes, as a workbook or another binary file does; save it as CSV in UTF-8"
    );
    let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text };
    ensure!(!trim(&text).is_empty(), "{file} is empty; name a table with a header and rows");

    let mut reader = Reader { path, columns, visit: &mut visit, rows: 0, is_used: vec![false; columns.len()] };
    if is_damaged {
        let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        bail!("{}: some bytes are not {}; save the whole file as UTF-8", reader.at(Place::Line(line)), encoding.name());
    }
    let format =
        if json::is_json(path, &text) { json::read(&text, &mut reader)? } else { delimited::read(&text, &mut reader)? };
    ensure!(reader.rows > 0, "{file} has a header and no rows; fill it in");
    let used = columns.iter().zip(&reader.is_used).filter(|(_, is_used)| **is_used);
    let used: Vec<_> = used.map(|(column, _)| column.to_string()).collect();
    Ok(format!("{format}; {}; {}; columns {}", encoding.name(), text::count(reader.rows, "row"), used.join(", ")))
}

/// What the formats share.
struct Reader<'a> {
    path: &'a Path,
    columns: &'a [Column],
    visit: &'a mut dyn FnMut(&Row) -> Result<()>,
    rows: usize,
    is_used: Vec<bool>,
}

impl Reader<'_> {
    fn take(&mut self, place: Place, cells: Result<Vec<Option<Cow<str>>>>) -> Result<()> {
        let row = Row { place, columns: self.columns, cells: cells.with_context(|| self.at(place))? };
        self.rows += 1;
        ensure!(self.rows <= MAX_ROWS, "{} is over the limit of {MAX_ROWS} rows; use a sample", self.path.display());
        self.is_used.iter_mut().zip(&row.cells).for_each(|(is_used, cell)| *is_used |= cell.is_some());
        (self.visit)(&row).with_context(|| self.at(place))
    }

    fn at(&self, place: Place) -> String {
        format!("{}, {place}", self.path.display())
    }

    fn required(&self) -> Vec<&Column> {
        self.columns.iter().filter(|column| column.is_required).collect()
    }

    fn lacks(&self, missing: &[&Column], present: &[impl AsRef<str>]) -> anyhow::Error {
        let missing: Vec<_> = missing.iter().map(|column| format!("`{}`", column.heading)).collect();
        let present: Vec<_> = present.iter().map(|name| format!("`{}`", trim(name.as_ref()))).collect();
        anyhow!(MissingColumns {
            file: self.path.display().to_string(),
            missing: missing.join(" or "),
            present: text::brief(&present.join(", ")),
        })
    }
}

/// One spelling for `Task ID`, `task-id` and `task_id`.
fn heading(name: &str) -> String {
    let words = trim(name).split(|c: char| c.is_whitespace() || c == '-').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// Pasting and joining files leave invisible marks too.
fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'))
}
