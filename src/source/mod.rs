//! Other tools' files, read into the model. A bad task or trial is described, never fatal.

pub mod labels;
mod table;
pub mod tasks;
pub mod trajectory;
pub mod trials;
