//! Holds the pipeline that every command shares: one scheduler, and one runner that caches verifier runs.

mod context;
mod controls;
mod edits;
pub mod harness;
mod sandboxes;
mod scheduler;
mod scripts;
mod series;
mod setup;
mod slots;
mod task_runner;
mod version;
mod warm;

pub use context::{Progress, Recurring, RunContext};
pub use edits::Edited;
pub use sandboxes::{Choice, SandboxSet};
pub use scheduler::{Case, Queue, Scheduler, Stage, Steps, TaskWork};
pub use scripts::{ScriptJob, ScriptOutput, Solution};
pub use slots::Slots;
pub use task_runner::TaskRunner;
