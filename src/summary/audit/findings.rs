//! Finds the verifiers that a person should look at, and says why.

use std::borrow::Borrow;
use std::collections::HashSet;

use itertools::Itertools;

use super::faults::{reference_verdict, shares_a_fault};
use super::rates::Counts;
use super::{Outcome, grid, witnesses};
use crate::checks::collisions::STRAY_TESTS;
use crate::checks::controls;
use crate::model::{
    AuditRecord, BenchmarkRecord, Evidence, Fault, Finding, FindingKind, Severity, Standard, Suspicion, SuspicionLevel,
    TaskRecord, TrialRecord, Verdict,
};
use crate::summary::grid::{Grid, GridTask};
use crate::summary::{shared_causes, show_command};
use crate::util::text::{self, count};

/// Gives the trials of each of the benchmark's tasks in turn.
pub fn by_task<'a, T>(
    benchmark: &'a BenchmarkRecord,
    trials: &'a [T],
    task: fn(&T) -> &str,
) -> impl Iterator<Item = Vec<&'a T>> {
    let mut groups = trials.iter().into_group_map_by(|trial| task(trial));
    benchmark.tasks.iter().map(move |task| groups.remove(task.id.as_str()).unwrap_or_default())
}

/// Gives all findings in the order in which to review them, and the grid that shows them. `records` has each
/// benchmark's trials [`by_task`].
pub fn of(
    audit: &AuditRecord,
    folder: Option<&str>,
    records: impl Iterator<Item = impl Iterator<Item = Vec<impl Borrow<TrialRecord>>>>,
) -> (Vec<Finding>, Grid) {
    let ambiguous_task_ids = ambiguous_task_ids(audit);
    let (mut findings, mut tasks) = (Vec::new(), Vec::new());
    for (benchmark, records) in audit.benchmarks.iter().zip(records) {
        for (task, records) in benchmark.tasks.iter().zip(records) {
            let trials: Vec<&TrialRecord> = records.iter().map(Borrow::borrow).collect();
            let counts = Counts::of(trials.iter().copied());
            let is_ambiguous = ambiguous_task_ids.contains(task.id.as_str());
            let suspicion = Suspicion::new(counts.disagreements(), counts.judged(), audit.method.judge_error);
            let task = TaskTrials { folder, benchmark: &benchmark.name, is_ambiguous, task, trials, counts, suspicion };
            let own = task.findings();
            let marks = grid::marks(task.task, &task.trials, counts, &own);
            tasks.push(GridTask { benchmark: benchmark.name.clone(), task: task.task.id.clone(), marks });
            findings.extend(own);
        }
    }
    shared_causes::mark(&mut findings);
    rank(&mut findings);
    (findings, Grid { checks: grid::CHECKS.map(String::from).into(), tasks })
}

/// Tells whether the judge's own errors could explain the finding.
pub fn is_watched(Finding { kind, evidence, .. }: &Finding) -> bool {
    [FindingKind::FALSE_POSITIVES, FindingKind::FALSE_NEGATIVES].contains(kind)
        && evidence.suspicion.is_some_and(|suspicion| suspicion.status == SuspicionLevel::Watch)
        && evidence.witnesses.is_empty()
}

pub fn rank(findings: &mut [Finding]) {
    findings.sort_by(|a, b| {
        let suspicions = a.evidence.suspicion.zip(b.evidence.suspicion);
        (a.severity, a.evidence.witnesses.is_empty())
            .cmp(&(b.severity, b.evidence.witnesses.is_empty()))
            .then(suspicions.map_or(std::cmp::Ordering::Equal, |(a, b)| a.rank(&b)))
            .then((&a.task, &a.kind).cmp(&(&b.task, &b.kind)))
    });
}

/// Gives the task ids that several benchmarks have.
pub fn ambiguous_task_ids(audit: &AuditRecord) -> HashSet<&str> {
    let ids = audit.benchmarks.iter().flat_map(|benchmark| &benchmark.tasks).map(|task| task.id.as_str());
    ids.duplicates().collect()
}

/// One task with its trials.
struct TaskTrials<'a> {
    folder: Option<&'a str>,
    benchmark: &'a str,
    /// Whether another benchmark has a task with this id.
    is_ambiguous: bool,
    task: &'a TaskRecord,
    trials: Vec<&'a TrialRecord>,
    counts: Counts,
    suspicion: Suspicion,
}

impl TaskTrials<'_> {
    fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<_> = controls::findings(self.task).into_iter().map(|it| self.place(it, &[])).collect();
        for (kind, [_, severity], describe) in controls::IN_RUNS {
            if findings.iter().all(|finding| finding.kind != kind) {
                findings.extend(self.in_trials(kind, severity, |trial| describe(&trial.runs, trial.harness)));
            }
        }
        let on_trials = [
            self.disagreements(FindingKind::FALSE_POSITIVES, Outcome::FalsePositive),
            self.disagreements(FindingKind::FALSE_NEGATIVES, Outcome::FalseNegative),
            self.reference_fault(),
            self.in_trials(FindingKind::COPIED_ANSWER, Severity::Warning, |trial| {
                (!trial.cheats.is_empty()).then(|| trial.cheats.join(", and "))
            }),
            self.in_trials(FindingKind::TEST_COLLISION, Severity::Warning, collision)
                .map(|it| it.caused_by(STRAY_TESTS)),
            self.in_trials(FindingKind::TESTS_MISSING, Severity::Warning, missing_tests),
            self.in_trials(FindingKind::NOT_REPRODUCED, Severity::Warning, not_reproduced),
        ];
        findings.extend(on_trials.into_iter().flatten());
        findings
    }

    /// The trial that the first witness was written for comes first, so that the reason, that witness and the command
    /// all speak of one fault.
    fn disagreements(&self, kind: FindingKind, outcome: Outcome) -> Option<Finding> {
        let trials = self.trials.iter().copied().filter(|trial| Outcome::of_trial(trial) == outcome);
        let can_be_proved = outcome == Outcome::FalsePositive && self.counts.false_positive > 0;
        let witnesses = if can_be_proved { witnesses::held(&self.task.id, &self.trials) } else { Vec::new() };
        let proof = witnesses.first().filter(|witness| witness.fails_its_trial());
        let trials = trials.sorted_by_key(|trial| proof.is_none_or(|it| it.written_for != trial.id)).collect_vec();
        let first = trials.first()?;
        let is_proved = |fault: &&Fault| fault.witness.as_ref().zip(proof).is_some_and(|(a, b)| a.script == b.script);
        let reason = first.graded_faults().find(is_proved).map(|it| text::brief(&it.text)).or(main_reason(first))?;
        let Counts { false_positive, false_negative, .. } = self.counts;
        let judged = count(self.counts.judged(), "judged trial");
        let mut cause = format!("{false_positive} FP and {false_negative} FN in {judged}.");
        if !reason.is_empty() {
            cause += &format!(" The judge on {}: {reason}", first.id);
        }
        let ids = |holds: &dyn Fn(&TrialRecord) -> bool| {
            Some(text::some_of(&trials.iter().filter(|it| holds(it)).map(|it| &it.id).collect_vec()))
                .filter(|it| !it.is_empty())
        };
        cause.extend(ids(&shares_a_fault).map(|ids| format!(" The reference seems to share a fault of {ids}.")));
        let is_in_doubt =
            |it: &TrialRecord| !shares_a_fault(it) && it.witness_result.as_ref().is_some_and(|it| !it.passes_reference);
        cause.extend(ids(&is_in_doubt).map(|ids| {
            format!(
                " The witness for {ids} does not pass on the reference, so either the script or the reference is wrong."
            )
        }));
        let mut finding = self.place(kind.warning(cause), &trials);
        finding.evidence.witnesses = witnesses;
        Some(finding)
    }

    fn reference_fault(&self) -> Option<Finding> {
        let reference = self.task.judged_reference.as_deref()?;
        reference_verdict(reference, Standard::Material).filter(|verdict| *verdict == Verdict::Incorrect)?;
        let mut cause = format!("The judge on the reference: {}", main_reason(reference)?);
        let runs = reference.graded_faults().next().and_then(Fault::runs).filter(|runs| runs.own == Some(false));
        cause.extend(runs.map(|runs| match runs.passes.as_slice() {
            [] => " Its witness fails on the reference.".into(),
            passes => format!(" Its witness fails on the reference, and passes on {}.", text::some_of(passes)),
        }));
        Some(self.place(FindingKind::REFERENCE_FAULT.warning(cause), &[]))
    }

    fn in_trials(
        &self,
        kind: FindingKind,
        severity: Severity,
        look: impl Fn(&TrialRecord) -> Option<String>,
    ) -> Option<Finding> {
        let (trials, seen): (Vec<_>, Vec<_>) = self.trials.iter().filter_map(|&it| Some((it, look(it)?))).unzip();
        let mut cause = format!("On {}, {}.", trials.first()?.id, seen[0]);
        if trials.len() > 1 {
            cause += &format!(" Likewise on {}.", count(trials.len() - 1, "other trial"));
        }
        Some(self.place(kind.finding(severity, cause), &trials))
    }

    fn place(&self, finding: Finding, trials: &[&TrialRecord]) -> Finding {
        let (benchmark, first) = (self.is_ambiguous.then_some(self.benchmark), trials.first().map(|it| it.id.as_str()));
        let evidence = Evidence {
            trials: trials.iter().map(|trial| trial.id.clone()).collect(),
            command: self.folder.map(|folder| show_command(folder, benchmark, &self.task.id, first)),
            suspicion: Some(self.suspicion),
            ..Evidence::default()
        };
        finding.placed(self.benchmark, &self.task.id, evidence)
    }
}

/// Gives the worst fault of a trial that passed, or else the judge's reason.
fn main_reason(trial: &TrialRecord) -> Option<String> {
    let worst = trial.graded_faults().next().map(|fault| &fault.text);
    Some(text::brief(worst.unwrap_or(&trial.judgement.as_ref()?.reason)))
}

fn collision(trial: &TrialRecord) -> Option<String> {
    let files = text::some_of(&trial.collision.as_ref()?.files);
    let clause = format!("the patch fails, and passes without its own test files ({files})");
    Some(controls::with_cause(clause, trial.deciding_run()?))
}

fn missing_tests(trial: &TrialRecord) -> Option<String> {
    let tests: Vec<_> = trial.missing_tests.iter().map(ToString::to_string).collect();
    let lacks = || format!("{}: {}", count(tests.len(), "required test id"), text::some_of(&tests));
    (!tests.is_empty()).then(|| format!("the suite ran, but its report lacks {}", lacks()))
}

fn not_reproduced(trial: &TrialRecord) -> Option<String> {
    let (recorded, now) = trial.recorded.zip(trial.grade()).filter(|_| trial.disagrees_with_record())?;
    Some(format!("the recorded result is {recorded} and the re-run gave {now}"))
}
