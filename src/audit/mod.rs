//! A whole audit: plan it, run controls, verifiers and the judge, and record what they said.

mod case;
mod controls;
mod dispatch;
mod plan;
mod preflight;
mod witnesses;

use anyhow::Result;

use crate::config::{Escalate, Settings};
use crate::judge::{self, Judge, Panel};
use crate::model::{Accuracy, Audit, Method, Results};
use crate::runner::RunContext;
pub use plan::Plan;
pub use preflight::{Preflight, Probe};

pub struct Auditor<'a> {
    pub settings: &'a Settings,
    pub judge: &'a Judge,
    pub context: &'a RunContext<'a>,
}

impl Auditor<'_> {
    /// After a cancel, what the store holds is still gathered, and the rest is pending.
    pub fn run(&self, plan: &Plan, calibration: Option<Accuracy>) -> Result<Audit> {
        let benchmarks = dispatch::run(self, plan)?;
        let (settings, prompts) = (self.settings, self.judge.panel().map(Panel::prompts));
        let method = Method {
            version: env!("CARGO_PKG_VERSION").into(),
            date: crate::util::text::today(),
            judge: settings.judge.name(),
            judge_note: settings.judge.note.clone(),
            informed_on_disagreement_only: prompts.is_some() && settings.judge.escalate == Escalate::Disagreements,
            prompts,
            judge_steps: self.judge.panel().filter(|_| !settings.recorded).map_or(0, |panel| panel.steps),
            spending: judge::spending(self.context.store)?,
            calibration,
            results: if settings.recorded { Results::Recorded } else { Results::Rerun },
            repeats: settings.repeats,
            interval: settings.interval,
            judge_error: settings.judge.assumed_error,
        };
        Ok(Audit { method, benchmarks })
    }
}
