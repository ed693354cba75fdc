//! Holds what the checks are given to work with.

mod builds;
mod experiment;
mod inspection;
pub mod outputs;
mod reference;

pub use experiment::Experiment;
pub use inspection::{Inspection, distinctive_additions, repository_name};
pub use reference::{passes, reference_as_patch, running_code};
