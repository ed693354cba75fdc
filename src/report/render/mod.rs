//! Renders a page for each medium, escaping untrusted text as that medium requires.

mod html;
mod latex;
mod markdown;
mod spreadsheet;
mod terminal;

pub use spreadsheet::{CsvColumn, columns_csv, csv, on_one_line};
