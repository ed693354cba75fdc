//! Lists an audit's trials or a check's experiments for a browser.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::chain;
use rayon::prelude::*;

use super::{checked_task_page, experiment_page, trial_page};
use crate::checks::{controls, part};
use crate::model::{AuditRecord, CheckRecord, CheckedTask, ExperimentRecord, Finding};
use crate::report::page::{CompressedJson, EvidenceList, EvidenceRow, cells};
use crate::report::words::or_blank;
use crate::store::Store;
use crate::summary::{self, Summary, show_command, show_experiment_command};

/// Which rows carry their evidence with them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EvidenceScope {
    All,
    /// Only the disagreements and contested faults do, and the rows that a finding points to.
    Notable,
    /// None does, but each names its subject, by which a server gives it.
    Served,
}

/// `summary` must cover these audits in this order. Each comes with its store and its folder.
pub fn trial_cases(
    summary: &Summary,
    audits: &[(&Store, &AuditRecord, &str)],
    evidence: EvidenceScope,
) -> Result<EvidenceList> {
    let mut trials = Vec::new();
    for &(store, audit, folder) in audits {
        let ambiguous_task_ids = summary::ambiguous_task_ids(audit);
        for benchmark in &audit.benchmarks {
            trials.extend(benchmark.trials.iter().zip(benchmark.subjects()).map(|(trial, subject)| {
                let name = ambiguous_task_ids.contains(trial.task.as_str()).then_some(benchmark.name.as_str());
                (store, benchmark, trial, subject, show_command(folder, name, &trial.task, Some(&trial.id)))
            }));
        }
    }
    let mut trials: Vec<_> = summary.trials.iter().zip(trials).collect();
    let findings = || summary.findings.iter().chain(&summary.watched);
    let mut ranks = HashMap::new();
    for (rank, finding) in findings().enumerate() {
        ranks.entry((&finding.benchmark, &finding.task)).or_insert(rank);
    }
    // A reviewer starts with the contested faults, where a person's decision adds the most.
    trials.sort_by_key(|(row, (_, _, trial, ..))| {
        let comes_later = evidence != EvidenceScope::Served || !trial.is_contested();
        (comes_later, ranks.get(&(&row.benchmark, &row.task)).copied().unwrap_or(usize::MAX))
    });
    let has_grades = summary.trials.iter().any(|row| row.grade().is_some());
    let worst_fault = has_grades.then_some("worst fault");
    let cited: HashSet<_> = findings().filter_map(|finding| finding.evidence.command.as_ref()).collect();

    let rows = trials.into_par_iter().map(|(row, (store, benchmark, trial, subject, command))| {
        let is_notable = row.outcome.is_disagreement() || trial.is_contested();
        let has_evidence = evidence == EvidenceScope::All
            || evidence == EvidenceScope::Notable && (is_notable || cited.contains(&command));
        let compress = || CompressedJson::of(&trial_page(store, benchmark, trial, false)?);
        let names = [row.benchmark.clone(), row.task.clone(), row.trial.clone(), or_blank(row.config.model.as_ref())];
        let outcome = row.excluded.map_or(row.outcome.to_string(), |cause| cause.to_string());
        let results = [or_blank(row.verifier), or_blank(row.judge), or_blank(row.human), outcome, or_blank(row.tag)];
        Ok(EvidenceRow {
            cells: chain!(names, results, has_grades.then(|| or_blank(row.grade()))).collect(),
            is_notable,
            gist: row.reason.clone(),
            command,
            subject: (evidence == EvidenceScope::Served).then_some(subject),
            evidence: has_evidence.then(compress).transpose()?,
        })
    });
    Ok(EvidenceList {
        title: "Trials",
        header: chain(
            ["benchmark", "task", "trial", "model", "verifier", "judge", "human", "outcome", "diagnosis"],
            worst_fault,
        )
        .collect(),
        filters: chain(["benchmark", "model", "outcome", "diagnosis", "human"], worst_fault).collect(),
        notable: if has_grades { "disagreements and contested faults" } else { "disagreements" },
        rows: rows.collect::<Result<_>>()?,
    })
}

pub fn experiment_cases(
    store: &Store,
    check: &CheckRecord,
    folder: &str,
    evidence: EvidenceScope,
) -> Result<EvidenceList> {
    let case = |task: &CheckedTask, experiment: Option<&ExperimentRecord>, finding: Option<&Finding>| {
        let compress = || match experiment {
            Some(experiment) => CompressedJson::of(&experiment_page(store, task, experiment, false)?),
            None => CompressedJson::of(&checked_task_page(store, task, false)?),
        };
        let part = experiment.map_or(part::CONTROLS, |experiment| &experiment.part);
        let (id, result) = experiment.map(|experiment| (&experiment.id, experiment.result)).unzip();
        let (id, result) = (or_blank(id), or_blank(result));
        let (kind, severity) = finding.map(|finding| (&finding.kind, finding.severity)).unzip();
        anyhow::Ok(EvidenceRow {
            cells: cells![task.batch, task.record.id, part, id, result, or_blank(kind), or_blank(severity)],
            is_notable: finding.is_some(),
            gist: or_blank(finding.map(|it| &it.cause).or(experiment.map(|it| &it.description))),
            command: show_experiment_command(check, folder, task, experiment),
            subject: None,
            evidence: (evidence == EvidenceScope::All || finding.is_some()).then(compress).transpose()?,
        })
    };
    let mut rows = Vec::new();
    for task in &check.tasks {
        if check.method.includes(part::CONTROLS) {
            let worst = controls::findings(&task.record).into_iter().min_by_key(|finding| finding.severity);
            rows.push(case(task, None, worst.as_ref())?);
        }
        for experiment in &task.experiments {
            let finding = summary::finding_of_experiment(&check.method, task, experiment);
            rows.push(case(task, Some(experiment), finding.as_ref())?);
        }
    }
    Ok(EvidenceList {
        title: "Experiments",
        header: vec!["batch", "task", "part", "experiment", "result", "finding", "severity"],
        filters: vec!["batch", "part", "result", "finding", "severity"],
        notable: "those with a finding",
        rows,
    })
}
