//! Finds the verifiers that disagree with the judge more often than the judge's own errors would explain.

use std::cmp::Ordering;

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::model::{Suspicion, SuspicionLevel};

const THRESHOLD: f64 = 0.05;

impl Suspicion {
    pub fn new(disagreements: usize, judged: usize, judge_error: f64) -> Self {
        let p = match (disagreements.checked_sub(1), Binomial::new(judge_error, judged as u64)) {
            (Some(fewer), Ok(binomial)) => binomial.sf(fewer as u64),
            _ => 1.0,
        };
        let status = match disagreements {
            0 => SuspicionLevel::None,
            2.. if p <= THRESHOLD => SuspicionLevel::Flag,
            _ => SuspicionLevel::Watch,
        };
        Self { status, p, disagreements }
    }

    /// Orders tasks so that the more suspect comes first.
    pub fn rank(&self, other: &Self) -> Ordering {
        let by_chance = self.status.cmp(&other.status).then(self.p.total_cmp(&other.p));
        by_chance.then(other.disagreements.cmp(&self.disagreements))
    }
}
