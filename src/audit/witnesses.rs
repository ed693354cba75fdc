//! Once a task's submissions are judged, each witness is run on the base, the reference and all that passed.

use itertools::{Itertools, chain};

use super::trial::TrialCase;
use crate::judge::witness::{self, WitnessRun};
use crate::model::{Candidate, Standard, Submission, TrialRecord, Witness, WitnessResult, WitnessRuns};
use crate::runner::{Case, Queue, TaskRunner};

/// A witness may pin a choice of the reference if it fails this share of the independent solutions, and so many.
const NEARLY_ALL: f64 = 0.8;
const FEWEST_SOLUTIONS: usize = 3;

/// One submission with the run of each script on it.
type Row = Case<Vec<WitnessRun>>;

/// The result of every script on every submission.
struct Table {
    scripts: Vec<String>,
    base: Row,
    reference: Row,
    /// There is one row for each case that passed, in their order.
    rows: Vec<Row>,
}

/// `cases` must all have passed the verifier.
pub fn run_all(runner: &TaskRunner, cases: &mut [TrialCase], queue: &mut Queue) {
    let scripts = cases.iter_mut().flat_map(witnesses_of).map(|witness| witness.script.clone()).unique().collect_vec();
    if scripts.is_empty() {
        return;
    }
    let controls = [("the base", Submission::NOTHING), (TrialRecord::REFERENCE, Submission::Reference)];
    let candidates =
        chain(cases.iter().map(|case| case.candidate.clone()), controls.map(|(id, it)| Candidate::control(id, it)));
    let mut rows = candidates.map(|candidate| Row::new(candidate, Vec::new())).collect_vec();
    queue.run(&mut rows, |row, _| {
        row.record =
            scripts.iter().map(|script| witness::run(script, &row.candidate.submission, runner)).try_collect()?;
        Ok(None)
    });
    let Some((reference, base)) = rows.pop().zip(rows.pop()) else { return };
    let table = Table { scripts, base, reference, rows };

    let trials = cases.iter().positions(|case| case.record.source.is_some()).collect_vec();
    // A copy of the reference, or of another trial, is no evidence of what others would do.
    let independent = trials.iter().copied().filter(|&at| cases[at].record.trial.cheats.is_empty());
    let independent = independent.unique_by(|&at| cases[at].candidate.submission.identity()).collect_vec();
    for (at, case) in cases.iter_mut().enumerate() {
        case.excluded = [&table.rows[at], &table.reference, &table.base].iter().find_map(|row| row.excluded.clone());
        witnesses_of(case).for_each(|witness| witness.runs = Some(table.runs(witness, at, &trials, &independent)));
    }
    for &at in &trials {
        cases[at].record.trial.witness_result = table.result_to_show(cases, at).map(Box::new);
    }
}

fn witnesses_of<'a>(case: &'a mut TrialCase) -> impl Iterator<Item = &'a mut Witness> {
    case.record.trial.judgement.iter_mut().flat_map(witness::to_run)
}

impl Table {
    fn run(&self, witness: &Witness, row: &Row) -> WitnessRun {
        let at = self.scripts.iter().position(|script| *script == witness.script);
        at.and_then(|at| row.record.get(at)).cloned().unwrap_or_default()
    }

    /// `own`, `trials` and `independent` are positions among the rows.
    fn runs(&self, witness: &Witness, own: usize, trials: &[usize], independent: &[usize]) -> WitnessRuns {
        let ids = |rows: &[usize], passes| {
            let rows =
                rows.iter().map(|&at| &self.rows[at]).filter(|row| self.run(witness, row).passes == Some(passes));
            rows.map(|row| row.candidate.id.clone()).collect_vec()
        };
        let runs =
            witness::runs([&self.base, &self.reference, &self.rows[own]].map(|row| self.run(witness, row)).each_ref());
        let [passing, failing] = [true, false].map(|passes| ids(independent, passes).len());
        let fails_nearly_all = failing >= FEWEST_SOLUTIONS && failing as f64 >= NEARLY_ALL * (failing + passing) as f64;
        let may_pin_reference = runs.holds() && fails_nearly_all;
        WitnessRuns { passes: ids(trials, true), fails: ids(trials, false), may_pin_reference, ..runs }
    }

    /// Chooses a witness that holds on the trial, preferring its own. Failing that, its own is shown anyway.
    fn result_to_show(&self, cases: &[TrialCase], at: usize) -> Option<WitnessResult> {
        let results_of = |case: &TrialCase| {
            let author = &case.record.trial;
            let witnesses = author.judgement.iter().flat_map(|judgement| judgement.witnesses(Standard::Strict));
            let result = |witness: &Witness| {
                let [on_reference, on_trial] = [&self.reference, &self.rows[at]].map(|row| self.run(witness, row));
                let passes_reference = on_reference.passes?;
                Some(WitnessResult {
                    witness: witness.clone(),
                    written_for: author.id.clone(),
                    passes_reference,
                    fails_patch: passes_reference && on_trial.passes == Some(false),
                    output: if passes_reference { on_trial.output } else { on_reference.output },
                })
            };
            witnesses.filter(|witness| witness.runs.is_some()).filter_map(result).collect_vec()
        };
        let held = chain([&cases[at]], cases).flat_map(results_of).find(WitnessResult::holds);
        held.or_else(|| results_of(&cases[at]).into_iter().next())
    }
}
