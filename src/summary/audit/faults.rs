//! Reduces the judge's faults to rows and counts.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{
    Basis, BenchmarkRecord, Effect, Exclusion, Fault, FaultGrade, SecondOpinion, Standard, TrialRecord, Trigger,
    Verdict, WitnessRuns,
};

#[derive(Debug, Serialize, JsonSchema)]
pub struct FaultRow {
    pub text: String,
    pub basis: Basis,
    pub quote: String,
    pub trigger: Trigger,
    pub effect: Effect,
    /// The script, which is empty if the judge wrote none.
    pub witness: String,
    /// This is `None` unless the submission passed and was judged.
    pub grade: Option<FaultGrade>,
    /// The rule that gave the grade.
    pub cause: Option<&'static str>,
    /// This says so when a second opinion was due, and did not decide.
    pub note: Option<&'static str>,
    pub shared_with_reference: bool,
    pub witness_runs: Option<WitnessRuns>,
    pub second_opinion: Option<SecondOpinion>,
}

impl FaultRow {
    /// Gives the faults in the judge's order.
    pub fn all_of(trial: &TrialRecord) -> Box<[Self]> {
        let is_graded = trial.graded_faults().next().is_some();
        trial.judgement.iter().flat_map(|judgement| &judgement.faults).map(|fault| Self::of(fault, is_graded)).collect()
    }

    pub fn of(fault: &Fault, is_graded: bool) -> Self {
        let Fault { text, basis, quote, trigger, effect, witness, second_opinion, shared_with_reference, .. } =
            fault.clone();
        let (grade, cause) = is_graded.then(|| fault.grade_and_cause()).unzip();
        let note =
            fault.lacks_second_opinion().then_some("the second opinion was unsure or failed, which leaves the grade");
        let (witness, witness_runs) = witness.map(|witness| (witness.script, witness.runs)).unwrap_or_default();
        Self {
            text,
            basis,
            quote,
            trigger,
            effect,
            witness,
            grade,
            cause,
            note,
            shared_with_reference,
            witness_runs,
            second_opinion,
        }
    }
}

/// Counts the passing trials that have faults, by the grade of their worst.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct GradeCounts {
    pub material: usize,
    pub contested: usize,
    pub minor: usize,
    /// Of the false positives, these have a fault that counts and that the reference has too.
    pub shared_with_reference: usize,
    /// These have a material fault on which the second opinion was unsure or failed.
    pub without_second_opinion: usize,
}

impl GradeCounts {
    pub fn of(benchmark: &BenchmarkRecord) -> Self {
        let mut counts = Self::default();
        for trial in &benchmark.trials {
            match trial.graded_faults().next().map(Fault::grade) {
                Some(FaultGrade::Material) => counts.material += 1,
                Some(FaultGrade::Contested) => counts.contested += 1,
                Some(FaultGrade::Minor) => counts.minor += 1,
                None => continue,
            }
            counts.shared_with_reference += usize::from(shares_a_fault(trial));
            counts.without_second_opinion += usize::from(trial.graded_faults().any(Fault::lacks_second_opinion));
        }
        counts
    }
}

pub fn shares_a_fault(trial: &TrialRecord) -> bool {
    trial.graded_faults().any(|fault| fault.shared_with_reference && fault.counts_under(trial.standard))
}

/// How the tasks' own references fared with the judge.
#[derive(Debug, Serialize, JsonSchema)]
pub struct References {
    pub judged: usize,
    /// These have a material fault.
    pub faulty: usize,
    pub with_any_fault: usize,
    /// On these the judge was unsure, gave no answer, or has yet to be asked.
    pub unjudged: usize,
    pub tasks: Vec<ReferenceRow>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ReferenceRow {
    pub task: String,
    /// The verdict by the material standard.
    pub judge: Option<Verdict>,
    pub excluded: Option<Exclusion>,
    pub reason: String,
    pub faults: Box<[FaultRow]>,
}

impl References {
    pub fn of(benchmark: &BenchmarkRecord) -> Self {
        let all: Vec<_> = benchmark.tasks.iter().flat_map(|task| task.judged_reference.as_deref()).collect();
        let count =
            |standard, verdict| all.iter().filter(|it| reference_verdict(it, standard) == Some(verdict)).count();
        let with_any_fault = count(Standard::Strict, Verdict::Incorrect);
        let judged = with_any_fault + count(Standard::Strict, Verdict::Correct);
        let row = |reference: &&TrialRecord| ReferenceRow {
            task: reference.task.clone(),
            judge: reference_verdict(reference, Standard::Material),
            excluded: reference.excluded.as_ref().map(|why| why.cause),
            reason: super::TrialRow::of(&benchmark.name, reference).reason,
            faults: FaultRow::all_of(reference),
        };
        let faulty = count(Standard::Material, Verdict::Incorrect);
        Self { judged, faulty, with_any_fault, unjudged: all.len() - judged, tasks: all.iter().map(row).collect() }
    }
}

pub fn reference_verdict(reference: &TrialRecord, standard: Standard) -> Option<Verdict> {
    Some(reference.judgement.as_ref().filter(|_| reference.excluded.is_none())?.verdict_under(standard))
}
