//! Chooses the excluded trials that a report quotes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::CountedTrial;
use crate::model::Exclusion;

/// Two of the trials that were excluded for one cause.
#[derive(Debug)]
pub struct ExclusionExamples {
    pub first: ExcludedTrial,
    /// The first of those that have the commonest reason.
    pub typical: ExcludedTrial,
}

#[derive(Debug)]
pub struct ExcludedTrial {
    pub task: String,
    pub id: String,
    pub reason: String,
}

impl ExclusionExamples {
    pub fn by_cause(trials: &[CountedTrial]) -> BTreeMap<Exclusion, Self> {
        let by_cause = trials.iter().filter_map(|trial| Some((trial.row.excluded?, trial))).into_group_map();
        by_cause.into_iter().filter_map(|(cause, trials)| Some((cause, Self::among(&trials)?))).collect()
    }

    fn among(trials: &[&CountedTrial]) -> Option<Self> {
        let reasons = trials.iter().counts_by(|trial| trial.reason);
        let typical = trials.iter().min_by_key(|trial| Reverse(reasons.get(trial.reason)))?;
        let [first, typical] = [trials.first()?, typical].map(|trial| ExcludedTrial {
            task: trial.task.into(),
            id: trial.id.into(),
            reason: trial.reason.into(),
        });
        Some(Self { first, typical })
    }
}
