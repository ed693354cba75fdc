//! Holds what the checks are given to work with.

mod builds;
mod experiment;
mod inspection;
mod locations;
pub mod outputs;
mod reference;

pub use experiment::Experiment;
pub use inspection::{Inspection, distinctive_additions, repository_name};
pub use locations::path_in_step;
pub use reference::{passes, reference_as_patch, running_code};
