//! Reads other tools' files into the model. A bad task or trial is reported and stops nothing else.

pub mod attempts;
pub mod changes;
pub mod examples;
pub mod folder;
pub mod hidden;
mod json;
pub mod labels;
pub mod outcomes;
pub mod requirements;
pub mod results;
pub mod reviews;
pub mod table;
pub mod tasks;
pub mod trajectory;
pub mod trial_names;
pub mod trials;
