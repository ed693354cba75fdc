//! The verifiers that a person should look at, and why.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::Outcome;
use super::rates::Counts;
use crate::model::{Audit, Digest, Fault, FindingKind, Severity, TaskRecord, TrialRecord, Witness, WitnessResult};
use crate::stats::{Status, Suspicion};
use crate::summary::{controls, show_command};
use crate::util::text::{self, count};

#[derive(Debug, Serialize)]
pub struct Finding {
    pub benchmark: String,
    pub task: String,
    pub kind: FindingKind,
    pub severity: Severity,
    pub detail: String,
    /// The trials that show it; none when a control does.
    pub trials: Vec<String>,
    /// Shows the first of them.
    pub command: Option<String>,
    /// How the task's disagreements compare with what the judge's errors would give.
    pub suspicion: Suspicion,
    pub witnesses: Vec<HeldWitness>,
}

/// A test that the task lacks.
#[derive(Debug, Serialize)]
pub struct HeldWitness {
    pub script: String,
    pub requirement: String,
    /// Where it is kept, from the audit folder.
    pub file: String,
    /// The passing trials that it fails.
    pub fails: Vec<String>,
}

/// The findings, and apart from them the tasks that are only watched.
pub fn of(audit: &Audit, folder: Option<&str>) -> (Vec<Finding>, Vec<Finding>) {
    let namesakes = namesakes(audit);
    let mut findings = Vec::new();
    for benchmark in &audit.benchmarks {
        let mut by_task = HashMap::<_, Vec<_>>::new();
        benchmark.trials.iter().for_each(|trial| by_task.entry(&trial.task).or_default().push(trial));
        for task in &benchmark.tasks {
            let trials = by_task.remove(&task.id).unwrap_or_default();
            let mut counts = Counts::default();
            trials.iter().for_each(|trial| counts.add(Outcome::of_trial(trial)));
            let examiner = Examiner {
                folder,
                benchmark: &benchmark.name,
                is_ambiguous: namesakes.contains(task.id.as_str()),
                task,
                trials,
                counts,
                suspicion: Suspicion::new(counts.disagreements(), counts.judged(), audit.method.judge_error),
            };
            findings.extend(examiner.findings());
        }
    }
    rank(&mut findings);
    let is_watched = |finding: &Finding| {
        matches!(finding.kind, FindingKind::FalsePositives | FindingKind::FalseNegatives)
            && finding.suspicion.status == Status::Watch
            && finding.witnesses.is_empty()
    };
    findings.into_iter().partition(|finding| !is_watched(finding))
}

pub fn rank(findings: &mut [Finding]) {
    findings.sort_by(|a, b| {
        a.severity
            .cmp(&b.severity)
            .then(a.witnesses.is_empty().cmp(&b.witnesses.is_empty()))
            .then(a.suspicion.rank(&b.suspicion))
            .then((&a.task, a.kind).cmp(&(&b.task, b.kind)))
    });
}

/// The task ids that several benchmarks have.
pub fn namesakes(audit: &Audit) -> HashSet<&str> {
    let mut seen = HashSet::new();
    let ids = audit.benchmarks.iter().flat_map(|benchmark| &benchmark.tasks).map(|task| task.id.as_str());
    ids.filter(|id| !seen.insert(*id)).collect()
}

/// Looks at one task.
struct Examiner<'a> {
    folder: Option<&'a str>,
    benchmark: &'a str,
    /// Another benchmark has a task with this id.
    is_ambiguous: bool,
    task: &'a TaskRecord,
    trials: Vec<&'a TrialRecord>,
    counts: Counts,
    suspicion: Suspicion,
}

impl Examiner<'_> {
    fn findings(&self) -> Vec<Finding> {
        let on_controls = controls::faults(self.task).into_iter();
        let mut findings: Vec<_> =
            on_controls.map(|Fault { kind, severity, detail }| self.finding(kind, severity, detail, &[])).collect();
        for (kind, [_, severity], look) in controls::IN_RUNS {
            if findings.iter().all(|finding| finding.kind != kind) {
                findings.extend(self.in_trials(kind, severity, |trial| look(&trial.runs, trial.harness)));
            }
        }
        let on_trials = [
            self.disagreements(FindingKind::FalsePositives, Outcome::FalsePositive)
                .map(|finding| Finding { witnesses: self.witnesses(), ..finding }),
            self.disagreements(FindingKind::FalseNegatives, Outcome::FalseNegative),
            self.in_trials(FindingKind::CopiedAnswer, Severity::Warning, |trial| {
                (!trial.cheats.is_empty()).then(|| trial.cheats.join(", and "))
            }),
            self.in_trials(FindingKind::TestsMissing, Severity::Warning, missing_tests),
            self.in_trials(FindingKind::NotReproduced, Severity::Warning, not_reproduced),
        ];
        findings.extend(on_trials.into_iter().flatten());
        findings
    }

    fn disagreements(&self, kind: FindingKind, outcome: Outcome) -> Option<Finding> {
        let trials: Vec<_> = self.trials.iter().copied().filter(|trial| Outcome::of_trial(trial) == outcome).collect();
        let reason = text::brief(&trials.first()?.judgement.as_ref()?.reason);
        let Counts { false_positive, false_negative, .. } = self.counts;
        let mut detail =
            format!("{false_positive} FP and {false_negative} FN in {}.", count(self.counts.judged(), "judged trial"));
        if !reason.is_empty() {
            detail += &format!(" The judge on {}: {reason}", trials[0].id);
        }
        let doubts_reference =
            |trial: &&&TrialRecord| trial.witness_result.as_ref().is_some_and(|said| !said.passes_reference);
        let doubting: Vec<_> = trials.iter().filter(doubts_reference).map(|trial| &trial.id).collect();
        if !doubting.is_empty() {
            detail += &format!(
                " The witness for {} does not pass on the reference, so either the script or the reference is wrong.",
                text::some_of(&doubting)
            );
        }
        Some(self.finding(kind, Severity::Warning, detail, &trials))
    }

    fn witnesses(&self) -> Vec<HeldWitness> {
        let mut held = BTreeMap::new();
        for trial in &self.trials {
            let Some(WitnessResult { witness: Witness { script, requirement }, .. }) =
                trial.witness_result.as_deref().filter(|witness_result| witness_result.holds())
            else {
                continue;
            };
            let name: String =
                self.task.id.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
            let file = format!("witnesses/{name}-{:.8}.sh", Digest::of(script));
            let witness =
                HeldWitness { script: script.clone(), requirement: requirement.clone(), file, fails: Vec::new() };
            held.entry(script).or_insert(witness).fails.push(trial.id.clone());
        }
        held.into_values().collect()
    }

    fn in_trials(
        &self,
        kind: FindingKind,
        severity: Severity,
        look: impl Fn(&TrialRecord) -> Option<String>,
    ) -> Option<Finding> {
        let (trials, seen): (Vec<_>, Vec<_>) =
            self.trials.iter().filter_map(|&trial| Some((trial, look(trial)?))).unzip();
        let mut detail = format!("On {}, {}.", trials.first()?.id, seen[0]);
        if trials.len() > 1 {
            detail += &format!(" Likewise on {}.", count(trials.len() - 1, "other trial"));
        }
        Some(self.finding(kind, severity, detail, &trials))
    }

    fn finding(&self, kind: FindingKind, severity: Severity, detail: String, trials: &[&TrialRecord]) -> Finding {
        let (benchmark, trial) =
            (self.is_ambiguous.then_some(self.benchmark), trials.first().map(|trial| trial.id.as_str()));
        Finding {
            benchmark: self.benchmark.to_owned(),
            task: self.task.id.clone(),
            kind,
            severity,
            detail,
            trials: trials.iter().map(|trial| trial.id.clone()).collect(),
            command: self.folder.map(|folder| show_command(folder, benchmark, &self.task.id, trial)),
            suspicion: self.suspicion,
            witnesses: Vec::new(),
        }
    }
}

fn missing_tests(trial: &TrialRecord) -> Option<String> {
    let tests: Vec<_> = trial.missing_tests.iter().map(ToString::to_string).collect();
    (!tests.is_empty()).then(|| {
        format!(
            "the suite ran, but its report lacks {}: {}",
            count(tests.len(), "required test id"),
            text::some_of(&tests)
        )
    })
}

fn not_reproduced(trial: &TrialRecord) -> Option<String> {
    let (recorded, now) = trial.recorded.zip(trial.grade()).filter(|_| trial.disagrees_with_record())?;
    Some(format!("the recorded result is {recorded} and the re-run gave {now}"))
}
