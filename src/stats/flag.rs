//! Which verifiers disagree with the judge more often than the judge's own errors would explain.

use std::cmp::Ordering;

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

const THRESHOLD: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Flag,
    Watch,
    None,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Suspicion {
    pub status: Status,
    /// The chance of this many disagreements or more with a sound verifier.
    pub p: f64,
    pub disagreements: usize,
}

impl Suspicion {
    pub fn new(disagreements: usize, judged: usize, judge_error: f64) -> Self {
        let p = match (disagreements.checked_sub(1), Binomial::new(judge_error, judged as u64)) {
            (Some(fewer), Ok(binomial)) => binomial.sf(fewer as u64),
            _ => 1.0,
        };
        let status = match disagreements {
            0 => Status::None,
            2.. if p <= THRESHOLD => Status::Flag,
            _ => Status::Watch,
        };
        Self { status, p, disagreements }
    }

    /// The more suspect comes first.
    pub fn rank(&self, other: &Self) -> Ordering {
        self.status
            .cmp(&other.status)
            .then(self.p.total_cmp(&other.p))
            .then(other.disagreements.cmp(&self.disagreements))
    }
}
