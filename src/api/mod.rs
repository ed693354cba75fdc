//! Holds the library's entry points, which the command line uses too.

mod audit;
pub(crate) mod calibration;
mod check;
mod folder;
pub(crate) mod inputs;
mod join;
pub(crate) mod mend;
mod report;
mod tasks;

pub use audit::Audit;
pub(crate) use check::EndedCheck;
pub use check::ReleaseCheck;
pub(crate) use folder::{Ended, Supervisor};
pub(crate) use join::Join;
pub use report::{ErrorRate, Report};
pub(crate) use tasks::Attempt;
pub use tasks::{Verification, load_tasks, verify};
