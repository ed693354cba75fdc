//! One file for each medium. Each keeps untrusted text from acting there.

mod html;
mod latex;
mod markdown;
mod spreadsheet;
mod terminal;

pub use spreadsheet::{csv, on_one_line};
