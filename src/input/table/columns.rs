//! Describes the columns that a caller wants from a table, and the rows that it gets.

use std::borrow::Cow;

use anyhow::{Result, ensure};

use super::{Place, normalize, trim};
use crate::util::text;

pub struct Column {
    pub name: &'static str,
    /// What a file may call the column. The first heading that the file has is used.
    headings: Vec<String>,
    pub(super) is_required: bool,
}

impl Column {
    /// In JSON, the dots in a heading lead into nested objects.
    pub fn required(name: &'static str, headings: &[&str]) -> Self {
        Self { name, headings: headings.iter().map(|heading| normalize(heading).into()).collect(), is_required: true }
    }

    pub fn optional(name: &'static str) -> Self {
        Self { is_required: false, ..Self::required(name, &[name]) }
    }

    /// Chooses among the column's headings. `has` tells whether the file has a heading.
    pub(super) fn heading(&self, has: impl Fn(&str) -> bool) -> &str {
        let found = self.headings.iter().find(|heading| self.headings.len() == 1 || has(heading));
        found.or(self.headings.first()).map_or(self.name, String::as_str)
    }

    pub(super) fn describe(&self, heading: &str) -> String {
        if self.name == heading { heading.into() } else { format!("{}={heading}", self.name) }
    }
}

pub struct Columns {
    pub list: Vec<Column>,
    /// What the user can do when a required column is missing.
    pub advice: &'static str,
}

impl Columns {
    /// Makes columns that the user cannot rename.
    pub fn fixed(required: &[&'static str], optional: &[&'static str]) -> Self {
        let required = required.iter().map(|name| Column::required(name, &[name]));
        let list = required.chain(optional.iter().copied().map(Column::optional)).collect();
        Self { list, advice: "add what is missing, or rename a column" }
    }

    /// Lists the required columns that a file lacks. `has` tells whether the file has a heading.
    pub(super) fn missing(&self, has: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        let is_missing = move |column: &&Column| column.is_required && !column.headings.iter().any(|name| has(name));
        self.list.iter().filter(is_missing).map(|column| column.heading(|_| true))
    }

    /// Fails if a required column is missing, and then shows the headings that are `present`.
    pub(super) fn require(&self, file: &str, has: impl Fn(&str) -> bool, present: &[String]) -> Result<()> {
        let missing = self.missing(has).collect::<Vec<_>>().join("` or `");
        let present = text::brief(&format!("`{}`", present.join("`, `")));
        ensure!(missing.is_empty(), "{file} has no column `{missing}`, only {present}; {}", self.advice);
        Ok(())
    }
}

/// The wanted cells of one row.
pub struct Row<'a> {
    pub place: Place,
    pub(super) columns: &'a Columns,
    /// There is one cell for each column. It is `None` where the file lacks the column.
    pub(super) cells: Vec<Option<Cow<'a, str>>>,
}

impl Row<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.columns.list.iter().zip(&self.cells).any(|(column, cell)| column.name == name && cell.is_some())
    }

    /// Returns the cell without the space around it, or an empty text when the table has no such column.
    pub fn get(&self, name: &str) -> &str {
        let cell = self.columns.list.iter().zip(&self.cells).find(|(column, _)| column.name == name);
        cell.and_then(|(_, cell)| cell.as_deref()).map_or("", trim)
    }
}
