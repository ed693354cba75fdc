//! Makes an audit's summary fit to publish.

use itertools::chain;

use super::{BenchmarkSummary, FaultRow, Summary, TrialRow};
use crate::summary::public::{withhold, withhold_finding, withhold_notes};

impl Summary {
    /// Withholds every prompt, patch, test, log and script, and all that the judge or a reviewer wrote.
    pub fn make_public(&mut self) {
        self.public = true;
        self.audits.iter_mut().for_each(|source| source.folder = None);
        self.benchmarks.iter_mut().for_each(benchmark);
        chain(&mut self.findings, &mut self.watched).for_each(withhold_finding);
        self.trials.iter_mut().for_each(trial);
    }
}

fn benchmark(benchmark: &mut BenchmarkSummary) {
    withhold_notes(&mut benchmark.notes, &benchmark.sandbox_notes);
    benchmark.audited_tasks.iter_mut().for_each(|task| task.requirements = None);
    for examples in benchmark.exclusion_examples.values_mut() {
        [&mut examples.first.reason, &mut examples.typical.reason].into_iter().for_each(withhold);
    }
    for reference in &mut benchmark.references.tasks {
        withhold(&mut reference.reason);
        reference.faults.iter_mut().for_each(fault);
    }
}

fn trial(TrialRow { reason, faults, broken_tests, cheats, left_out, reviews, .. }: &mut TrialRow) {
    let notes = reviews.0.iter_mut().map(|review| &mut review.note);
    chain!([reason], broken_tests, cheats, notes).for_each(withhold);
    faults.iter_mut().for_each(fault);
    // Each entry names a part of the judge's prompt, and then the files that were cut from it.
    left_out.iter_mut().for_each(|loss| loss.truncate(loss.find(':').unwrap_or(0)));
}

fn fault(FaultRow { text, quote, witness, witness_runs, second_opinion, .. }: &mut FaultRow) {
    let output = witness_runs.iter_mut().map(|runs| &mut runs.output);
    let opinion = second_opinion.iter_mut().map(|opinion| &mut opinion.reason);
    chain!([text, quote, witness], output, opinion).for_each(withhold);
}
