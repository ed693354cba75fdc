//! Other tools' files, read into the model. A bad task or trial is described, never fatal.

pub mod attempts;
pub mod hidden;
mod json;
pub mod labels;
pub mod outcomes;
mod records;
pub mod results;
pub mod reviews;
mod splitter;
mod table;
pub mod tasks;
pub mod trajectory;
pub mod trials;
