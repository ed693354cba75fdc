//! Splits delimited text into cells. The `csv` crate never reports a stray quote: it reads the rows
//! that follow as one cell, and they would go uncounted.

use std::borrow::Cow;
use std::iter::successors;

use anyhow::{Context, Result, ensure};

use super::MAX_COLUMNS;
use crate::util::text;

#[derive(Clone, Copy)]
pub struct Splitter<'a> {
    pub rest: &'a str,
    delimiter: char,
    /// The line on which `rest` starts.
    pub line: u32,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a str, delimiter: char) -> Self {
        Self { rest: text, delimiter, line: 1 }
    }

    /// Reads the next row. Line ends inside quotes are kept as they are.
    pub fn row(&mut self) -> Result<Vec<Cow<'a, str>>> {
        let mut cells = vec![self.cell()?];
        while let Some(rest) = self.rest.strip_prefix(self.delimiter) {
            ensure!(cells.len() < MAX_COLUMNS, "the row is over the limit of {MAX_COLUMNS} cells; drop some columns");
            self.rest = rest;
            cells.push(self.cell()?);
        }
        self.skip_line();
        Ok(cells)
    }

    pub fn skip_line(&mut self) {
        self.rest = after_line_end(self.rest).unwrap_or_default();
        self.line += 1;
    }

    fn cell(&mut self) -> Result<Cow<'a, str>> {
        let is_padding = |c| c != self.delimiter && matches!(c, ' ' | '\t' | '\u{feff}');
        let Some(quoted) = self.rest.trim_start_matches(is_padding).strip_prefix('"') else {
            return Ok(self.unquoted().into());
        };
        let start = || text::brief(quoted.lines().next().unwrap_or_default());
        let advice = "close it, and double any quote inside";
        let unclosed = || format!("the quote before `{}` is not closed at the end of its cell; {advice}", start());
        let (cell, rest) = split_at_closing_quote(quoted).with_context(unclosed)?;
        self.rest = rest;
        self.line += successors(after_line_end(cell), |rest| after_line_end(rest)).count() as u32;
        ensure!(self.unquoted().trim().is_empty(), unclosed());
        Ok(if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() })
    }

    fn unquoted(&mut self) -> &'a str {
        let (cell, rest) = self.rest.split_at(self.rest.find([self.delimiter, '\n', '\r']).unwrap_or(self.rest.len()));
        self.rest = rest;
        cell
    }
}

fn after_line_end(text: &str) -> Option<&str> {
    let end = &text[text.find(['\n', '\r'])?..];
    end.strip_prefix("\r\n").or(end.get(1..))
}

fn split_at_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut rest = text.split_once('"')?.1;
    while let Some(after_pair) = rest.strip_prefix('"') {
        rest = after_pair.split_once('"')?.1;
    }
    Some((text.strip_suffix(rest)?.strip_suffix('"')?, rest))
}
