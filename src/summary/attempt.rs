//! Summarises one run of a verifier on one submission.

use serde::Serialize;

use crate::model::{Grade, TestResult};

#[derive(Debug, Serialize)]
pub struct AttemptSummary {
    pub schema: u32,
    pub task: String,
    pub sandbox: String,
    /// This is `None` if the patch did not apply.
    pub verifier: Option<Grade>,
    pub reward: Option<f64>,
    /// How the run ended, in words.
    pub ending: String,
    pub seconds: f64,
    pub notes: Vec<String>,
    pub tests: Vec<TestResult>,
    pub log: String,
}
