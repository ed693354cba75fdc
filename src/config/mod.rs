//! What to audit and how: [`Options`] as a user writes them, resolved once into [`Settings`].

mod check;
mod file;
mod options;
mod settings;
mod waivers;

pub use check::{CheckOptions, CheckSettings, EligibilitySettings};
pub use waivers::read_waivers;
pub use file::AuditFile;
pub use options::{Escalate, JudgeSpec, Options, SandboxChoice};
pub use settings::{BenchmarkSettings, Gates, JudgeSettings, SandboxSettings, Settings};
