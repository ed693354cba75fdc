//! Gives a library user the result of an audit or a check.

use std::path::Path;

use crate::error::Result;
use crate::model::Finding;
use crate::report;
use crate::store::Store;
use crate::summary::{CheckSummary, Rate, Rates, Summary};
use crate::util::text;

/// The result of an audit or of a check.
#[derive(Debug)]
pub struct Report(pub(super) Content);

#[derive(Debug)]
pub(super) enum Content {
    Audit(Box<Summary>),
    Check(Box<CheckSummary>),
}

/// How often a benchmark's verifiers erred, according to the judge.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ErrorRate {
    /// The verifiers erred on this many trials.
    pub errors: usize,
    /// This many trials were judged.
    pub trials: usize,
    /// This is the lower end of the rate's 95% interval, from 0 to 1.
    pub low: f64,
    /// This is the upper end of that interval.
    pub high: f64,
}

impl Report {
    /// Opens the audit that is stored in a folder.
    pub fn open_audit(folder: impl AsRef<Path>) -> Result<Self> {
        let (audit, name) = (Store::open(folder.as_ref())?.audit()?, folder.as_ref().to_string_lossy());
        Ok(Self(Content::Audit(Summary::of(&audit, Some(&name)).into())))
    }

    /// Opens the check that is stored in a folder.
    pub fn open_check(folder: impl AsRef<Path>) -> Result<Self> {
        let (check, name) = (Store::open(folder.as_ref())?.check()?, folder.as_ref().to_string_lossy());
        Ok(Self(Content::Check(CheckSummary::of(&check, Some(&name)).into())))
    }

    /// Tells whether all the work is done. If it is not, running it again in the same folder resumes it.
    pub fn is_finished(&self) -> bool {
        match &self.0 {
            Content::Audit(audit) => audit.finished,
            Content::Check(check) => check.finished,
        }
    }

    /// Gives the findings that are not waived, with the most urgent first.
    pub fn findings(&self) -> &[Finding] {
        match &self.0 {
            Content::Audit(audit) => &audit.findings,
            Content::Check(check) => &check.findings,
        }
    }

    /// Gives how often wrong submissions passed, if this is an audit of a benchmark with that name.
    pub fn false_positives(&self, benchmark: &str) -> Option<ErrorRate> {
        self.rate(benchmark, |rates| rates.false_positive)
    }

    /// Gives how often right submissions failed, if this is an audit of a benchmark with that name.
    pub fn false_negatives(&self, benchmark: &str) -> Option<ErrorRate> {
        self.rate(benchmark, |rates| rates.false_negative)
    }

    /// Gives the whole result as the JSON document that `--json` prints.
    pub fn to_json(&self) -> Result<String> {
        Ok(match &self.0 {
            Content::Audit(audit) => text::json(audit),
            Content::Check(check) => text::json(check),
        }?)
    }

    /// Gives the full report in Markdown.
    pub fn to_markdown(&self) -> String {
        match &self.0 {
            Content::Audit(audit) => report::full(audit).markdown(),
            Content::Check(check) => report::check_full(check).markdown(),
        }
    }

    fn rate(&self, benchmark: &str, choose: fn(&Rates) -> Rate) -> Option<ErrorRate> {
        let Content::Audit(audit) = &self.0 else { return None };
        let rates = &audit.benchmarks.iter().find(|known| known.name == benchmark)?.rates;
        let Rate { events, estimate, .. } = choose(rates);
        Some(ErrorRate { errors: events, trials: rates.judged, low: estimate.low, high: estimate.high })
    }
}
