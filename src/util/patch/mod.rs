//! Reads and writes patches in memory; only a sandbox applies one to real files.

mod apply;
mod forms;
mod lines;
mod paths;
mod prefixes;
mod read;
mod reverse;
mod select;
mod write;

pub use apply::apply;
pub use forms::clean;
pub use paths::{is_generated, is_plain_path, is_test_file, split};
pub use read::{FileDiff, changed_files, changes, distinctive_lines, files, is_empty, readable_sections};
pub use reverse::reverse;
pub use select::without;
pub use write::{amend, of_changes};

#[cfg(test)]
mod tests;
