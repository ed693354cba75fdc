//! Splits delimited text into cells. The `csv` crate never reports a stray quote: it reads the rows
//! that follow as one cell, and they would go uncounted.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};

use super::MAX_COLUMNS;
use crate::text;

#[derive(Clone, Copy)]
pub struct Records<'a> {
    /// Its lines end in `\n`.
    pub rest: &'a str,
    pub delimiter: char,
    /// Where `rest` starts.
    pub line: usize,
}

impl<'a> Records<'a> {
    pub fn record(&mut self) -> Result<Vec<Cow<'a, str>>> {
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
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        self.line += 1;
    }

    fn cell(&mut self) -> Result<Cow<'a, str>> {
        let is_padding = |c| c != self.delimiter && matches!(c, ' ' | '\t' | '\u{feff}');
        let Some(quoted) = self.rest.trim_start_matches(is_padding).strip_prefix('"') else {
            return Ok(self.unquoted().into());
        };
        let unclosed = || {
            format!(
                "the quote before `{}` is not closed at the end of its cell; close it, and double any quote inside",
                text::brief(quoted.lines().next().unwrap_or_default())
            )
        };
        let (cell, rest) = split_at_closing_quote(quoted).with_context(unclosed)?;
        self.rest = rest;
        self.line += cell.matches('\n').count();
        ensure!(self.unquoted().trim().is_empty(), unclosed());
        Ok(if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() })
    }

    fn unquoted(&mut self) -> &'a str {
        let (cell, rest) = self.rest.split_at(self.rest.find([self.delimiter, '\n']).unwrap_or(self.rest.len()));
        self.rest = rest;
        cell
    }
}

fn split_at_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut rest = text;
    loop {
        rest = rest.split_once('"')?.1;
        match rest.strip_prefix('"') {
            Some(after_pair) => rest = after_pair,
            None => return Some((text.strip_suffix(rest)?.strip_suffix('"')?, rest)),
        }
    }
}
