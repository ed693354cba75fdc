//! What to audit and how: [`Options`] as a user writes them, resolved once into [`Settings`].

mod file;
mod options;
mod settings;

pub use file::AuditFile;
pub use options::{Escalate, JudgeSpec, Options, SandboxChoice};
pub use settings::{BenchmarkSettings, Gates, JudgeSettings, SandboxSettings, Settings};
