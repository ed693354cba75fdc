//! Holds a million outcomes in little memory, by keeping only once what many of them have in common.

use std::sync::Arc;

use crate::model::{AuditRecord, TrialRecord};

pub struct Outcomes {
    /// In place of its trials, each benchmark has one record for each kind of trial: a configuration with one set of
    /// decisions. Those records name no task and no trial.
    pub kinds: AuditRecord,
    /// The trials of each benchmark, in the order in which they were read.
    pub trials: Vec<Vec<CompactTrial>>,
}

/// What sets a trial apart from the others of its kind.
pub struct CompactTrial {
    pub task: Arc<str>,
    pub id: Box<str>,
    /// The reason for its exclusion, or else for its verdict, if that is not the reason of its kind.
    pub reason: Option<Box<str>>,
    /// The position of its kind among its benchmark's records.
    pub kind: usize,
}

impl CompactTrial {
    pub fn record(&self, kinds: &[TrialRecord]) -> TrialRecord {
        let mut record =
            TrialRecord { task: self.task.to_string(), id: self.id.to_string(), ..kinds[self.kind].clone() };
        let detail = record.excluded.as_mut().map(|excluded| &mut excluded.detail);
        let reason = detail.or(record.judgement.as_mut().map(|judgement| &mut judgement.reason));
        if let Some((reason, own)) = reason.zip(self.reason.as_deref()) {
            *reason = own.into();
        }
        record
    }
}
