//! What to audit and how: [`Options`] as a user writes them, resolved once into [`Settings`].

mod check;
mod cluster;
mod file;
mod judge;
mod options;
mod rows;
mod settings;
mod waivers;

pub use check::{CheckOptions, CheckSettings, EligibilitySettings};
pub use cluster::ClusterSettings;
pub use file::AuditFile;
pub use judge::{Escalate, JudgeSettings, JudgeSpec};
pub use options::{Options, SandboxChoice, Share};
pub use rows::RowOptions;
pub use settings::{BenchmarkSettings, Gates, SandboxSettings, Settings};
pub use waivers::read_waivers;
