//! Other tools' files, read into the model. A bad task or trial is described, never fatal.

pub mod labels;
mod records;
mod table;
pub mod tasks;
pub mod trials;
