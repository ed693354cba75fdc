//! Renders a page for each medium, escaping untrusted text as that medium requires.

mod html;
mod latex;
mod markdown;
mod spreadsheet;
mod terminal;

pub use spreadsheet::{csv, on_one_line};
