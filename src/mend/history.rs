//! Reads the audit and the check that a mend starts from.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

use super::known::Known;
use crate::model::{
    Assertion, AuditRecord, CheckRecord, Fault, FaultGrade, Finding, Harness, Requirements, Results, Task, TaskRecord,
};
use crate::store::{FolderPart, Store};
use crate::summary::{CheckSummary, Summary};

pub struct History {
    store: Store,
    pub audit: Option<AuditRecord>,
    pub check: Option<CheckRecord>,
    /// The findings of both that nobody has waived.
    pub findings: Vec<Finding>,
    /// The disagreements that the judge's own errors could explain.
    pub watched: Vec<Finding>,
}

/// All that is known of one task.
pub struct TaskHistory {
    pub harness: Harness,
    pub findings: Vec<Finding>,
    pub known: Vec<Known>,
    /// The reference's material faults whose witnesses fail on it.
    pub reference_faults: Vec<Fault>,
    pub requirements: Requirements,
    /// What the tests demand, if a judge has assessed their fairness.
    pub assertions: Vec<Assertion>,
    /// The trials of which the folder kept too little to run them again.
    pub lost_trials: usize,
}

impl History {
    pub fn open(folder: &Path) -> Result<Self> {
        let (store, name) = (Store::open(folder)?, folder.display());
        let audit = store.holds(FolderPart::Audit)?.then(|| store.audit()).transpose()?;
        let check = store.holds(FolderPart::Check)?.then(|| store.check()).transpose()?;
        ensure!(audit.is_some() || check.is_some(), "{name} holds no finished audit or check; name the --out of one");
        let was_run = audit.iter().all(|audit| audit.method.results == Results::Rerun);
        ensure!(
            was_run,
            "{name} took its results as recorded, so nothing can be compared with them; audit without --recorded"
        );
        let (of_audit, of_check) =
            (audit.as_ref().map(|it| Summary::of(it, None)), check.as_ref().map(|it| CheckSummary::of(it, None)));
        let is_finished = of_audit.iter().all(|it| it.finished) && of_check.iter().all(|it| it.finished);
        ensure!(is_finished, "{name} is unfinished; run its command again to resume it, and then mend");
        let (findings, watched) = of_audit.map(|it| (it.findings, it.watched)).unwrap_or_default();
        let findings = chain(findings, of_check.into_iter().flat_map(|it| it.findings)).collect();
        Ok(Self { store, audit, check, findings, watched })
    }

    /// Gives `None` if neither the audit nor the check saw the task as it is now.
    pub fn of(&self, task: &Task) -> Result<Option<TaskHistory>> {
        let is_it = |record: &TaskRecord| record.id == task.id && record.digest.as_ref() == Some(task.digest());
        let (mut records, mut known, mut lost_trials) = (Vec::new(), Vec::new(), 0);
        let mut assertions = Vec::new();
        for checked in self.check.iter().flat_map(|check| &check.tasks).filter(|it| is_it(&it.record)) {
            records.push((&checked.batch, &checked.record));
            assertions.extend(checked.fairness.iter().flat_map(|fairness| fairness.assertions.clone()));
            known.extend(Known::of_experiments(checked, &self.store)?);
        }
        for benchmark in self.audit.iter().flat_map(|audit| &audit.benchmarks).filter(|it| !it.from_trajectories) {
            let Some(record) = benchmark.tasks.iter().find(|record| is_it(record)) else { continue };
            records.push((&benchmark.name, record));
            for trial in benchmark.trials.iter().filter(|it| it.task == task.id && it.passed().is_some()) {
                let rebuilt = Known::of_trial(&benchmark.name, trial, &self.store)?;
                lost_trials += usize::from(rebuilt.is_none());
                known.extend(rebuilt);
            }
        }
        let Some((_, with_controls)) = records.iter().max_by_key(|(_, record)| record.reference.len()) else {
            return Ok(None);
        };
        known.splice(0..0, Known::controls(with_controls).filter(|_| !with_controls.reference.is_empty()));
        let is_about_it = |it: &&Finding| it.task == task.id && records.iter().any(|(name, _)| **name == it.benchmark);
        let references = records.iter().flat_map(|(_, record)| record.judged_reference.as_deref());
        let fails_it = |fault: &&Fault| {
            fault.grade() == FaultGrade::Material && fault.runs().is_some_and(|it| it.own == Some(false))
        };
        Ok(Some(TaskHistory {
            harness: with_controls.harness,
            findings: self.findings.iter().filter(is_about_it).cloned().collect_vec(),
            known,
            reference_faults: references
                .flat_map(|reference| reference.graded_faults())
                .filter(fails_it)
                .cloned()
                .collect(),
            requirements: records.iter().find_map(|(_, record)| record.requirements.clone()).unwrap_or_default(),
            assertions,
            lost_trials,
        }))
    }
}
