//! Holds the settings that say what to audit or check, and how. The command line and the library both produce them.

mod audit;
mod check;
mod cluster;
pub mod command;
mod judge;
mod mend;
mod sandbox;
mod values;
mod waivers;

pub use audit::{AuditSettings, BenchmarkSettings, Gates, RowOptions};
pub use check::{CheckSettings, EligibilitySettings};
pub use cluster::ClusterSettings;
pub use judge::{Escalate, JudgeSettings, JudgeSpec, OpenAiProtocol};
pub use mend::MendSettings;
pub use sandbox::SandboxSettings;
pub use values::{Filter, Share};
pub use waivers::read_waivers;
