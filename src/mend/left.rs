//! Lists the findings for which no mend was tried, each with the cause.

use itertools::{Itertools, chain};

use super::history::{History, TaskHistory};
use super::task::Mended;
use crate::config::Filter;
use crate::model::{Finding, FindingKind};
use crate::summary::Left;

pub fn without_goal(history: &TaskHistory, mended: &Mended) -> Vec<Left> {
    let pursued = chain(mended.mends.iter().map(|it| &it.kind), mended.left.iter().map(|it| &it.kind)).collect_vec();
    let leave = |finding: &Finding| {
        // A task has a finding for each exploit, and a mend may stop only some of them.
        let probe =
            history.known.iter().find(|known| known.is_probe() && finding.evidence.diff.as_ref() == Some(&known.diff));
        let subject = probe.map(|probe| probe.candidate.id.clone());
        let is_dealt_with = match &subject {
            Some(id) => {
                // An old probe can fail only because it knows the old test ids, while one made anew passes.
                let remains = mended.proof.iter().flat_map(|proof| &proof.remaining).any(|it| it.id == *id);
                mended.grades_rightly(id) && !remains
                    || mended.left.iter().flat_map(|it| &it.subject).any(|it| it.contains(id))
            }
            None => {
                pursued.contains(&&finding.kind) || is_gone(finding, mended) || is_loosened(finding, history, mended)
            }
        };
        (!is_dealt_with).then(|| Left { subject, ..Left::of(finding, &cause(finding)) })
    };
    history.findings.iter().filter_map(leave).collect()
}

pub fn watched(history: &History, filter: &Filter, mended: &[&Mended]) -> Vec<Left> {
    let is_open =
        |finding: &&Finding| !mended.iter().any(|it| it.draft.entry.id == finding.task && is_gone(finding, it));
    let open = history.watched.iter().filter(|finding| filter.admits(Some(&finding.task))).filter(is_open);
    open.map(|it| Left::of(it, "It is only watched, since the judge's own errors could explain it")).collect()
}

/// A mend for another finding may have put right all the trials that disagreed with the judge.
fn is_gone(finding: &Finding, mended: &Mended) -> bool {
    [FindingKind::FALSE_POSITIVES, FindingKind::FALSE_NEGATIVES].contains(&finding.kind)
        && finding.evidence.trials.iter().all(|trial| mended.grades_rightly(trial))
}

/// An unfair demand is gone if the right solutions that failed on it now pass.
fn is_loosened(finding: &Finding, history: &TaskHistory, mended: &Mended) -> bool {
    let mut quoted = history.assertions.iter().filter(|it| finding.cause.contains(&format!("`{}`", it.code)));
    finding.kind == FindingKind::UNFAIR_TEST
        && quoted.any(|it| !it.fails.is_empty() && it.fails.iter().all(|id| mended.grades_rightly(id)))
}

fn cause(Finding { kind, remedy, .. }: &Finding) -> String {
    if *kind == FindingKind::MUTANT_SURVIVES {
        "Nothing shows that the mutant is wrong; check with --judge first".into()
    } else if *kind == FindingKind::UNFAIR_TEST {
        "Only a right solution that fails could prove a mend, so check the mended task again or mend it by hand".into()
    } else {
        format!("vaudit has no mend for this. {remedy}")
    }
}
