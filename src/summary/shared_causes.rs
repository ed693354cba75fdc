//! Finds the flaws that several tasks have in common.

use std::collections::HashSet;

use itertools::Itertools;

use crate::model::{Digest, Finding};

/// Leaves a `shared_cause` on exactly those findings whose flaw is in more than one task. Where no check named the
/// flaw, findings share it if they say the same, unless they speak of trials.
pub fn mark(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|it| it.shared_cause.is_none() && it.evidence.trials.is_empty()) {
        finding.shared_cause = Some(format!("{}/{:.12}", finding.kind, Digest::of(&finding.cause)));
    }
    let places = findings.iter().filter_map(|it| Some((it.shared_cause.clone()?, &it.benchmark, &it.task))).unique();
    let shared: HashSet<_> = places.map(|(flaw, ..)| flaw).duplicates().collect();
    for finding in findings {
        finding.shared_cause.take_if(|flaw| !shared.contains(flaw));
    }
}
