//! Holds what the checks are given to work with.

mod builds;
mod experiment;
mod inspection;

pub use experiment::{Experiment, reference_as_patch};
pub use inspection::{Inspection, distinctive_additions, repository_name};
