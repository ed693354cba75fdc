//! Audits the verifiers of coding-agent benchmarks.
//!
//! A benchmark task is a prompt, a verifier and a reference solution. A verifier errs when it passes a wrong
//! submission (a false positive) or fails a right one (a false negative).
//!
//! - [`load_tasks`] reads tasks, and [`verify`] runs a task's verifier on one [`Submission`].
//! - [`Audit`] re-runs verifiers on agents' trials, and has a model or your own [`Judge`] say what each deserved.
//! - [`ReleaseCheck`] looks for faults in tasks that have no trials yet, also with your own [`Check`].
//! - [`Report`] is the result of either, and opens a stored one.
//! - [`main`] runs the command line, which has more options than these.
//!
//! The library prints nothing. It logs through the `tracing` crate.
//!
//! ```no_run
//! let report = vaudit::Audit::new("tasks", "jobs").model("openai/MODEL")?.out("audit").run()?;
//! for finding in report.findings() {
//!     println!("{}: {} {}", finding.task, finding.cause, finding.remedy);
//! }
//! # Ok::<(), vaudit::Error>(())
//! ```

// The example in the manual is compiled as a test.
#![cfg_attr(doctest, doc = include_str!("../docs/library.md"))]
#![warn(missing_docs)]

// Each group is a layer, and a module imports only from the groups above it.
mod model;

mod stats;
mod util;

mod behaviour;
mod config;

mod input;
mod llm;
mod sandbox;
mod store;

mod error;

mod runner;

mod agent;

mod judge;

mod preflight;

mod checks;

mod gate;
mod summary;

mod audit;
mod calibration;
mod mend;
mod report;

mod api;
mod review;

mod cli;

pub use api::{Audit, ErrorRate, ReleaseCheck, Report, Verification, load_tasks, verify};
pub use checks::{Check, Experiment, Inspection, Needs};
pub use cli::main;
pub use config::SandboxSettings;
pub use error::{Error, ErrorKind, Result};
pub use judge::Judge;
pub use model::{
    Candidate, Evidence, File, Finding, FindingKind, Grade, Judgement, Severity, Standard, Step, Submission, Task,
    TestResult, TestStatus, Verdict,
};
pub use runner::TaskRunner;
