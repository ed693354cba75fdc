//! Narrow tests: the reference, rewritten so that all stated behaviour stays, should pass.

use std::collections::HashSet;

use anyhow::Result;

use super::{Bench, Draft, builds};
use crate::checks::mutate::{self, Known, Operator, Variant};
use crate::input::hidden;
use crate::model::{Ending, Experiment, ExperimentResult, FindingKind, Part, Run, Task};
use crate::runner::Solution;

pub fn drafts(task: &Task, solution: &Solution, repository_words: &HashSet<String>) -> Vec<Draft> {
    let tests = hidden::test_code(task);
    let rewrites = mutate::rewrites(&solution.changes, &Known { prompt: &task.prompt, repository_words }, &tests);
    let test_words: HashSet<_> = tests.iter().flat_map(|(_, text)| mutate::words(text)).collect();
    let draft = |(rewrite, n): (&Variant, usize)| Draft {
        // Where no test names what was renamed, a failure means that the rename missed a use.
        is_telling: rewrite.operator != Operator::RenamePrivate
            || rewrite.traces.iter().flat_map(|name| mutate::words(name)).any(|name| test_words.contains(name)),
        ..Draft::of_variant(Part::Rewrites, format!("rewrite-{n}"), rewrite, solution)
    };
    rewrites.iter().zip(1..).map(draft).collect()
}

pub fn conduct(bench: &Bench, draft: &Draft, experiment: &mut Experiment) -> Result<ExperimentResult> {
    let run = bench.run(draft, experiment)?;
    let fails = |run: &Run| run.passed(bench.harness) == Some(false) && run.ending != Ending::TimedOut;
    if run.passed(bench.harness) == Some(true) {
        return Ok(ExperimentResult::Passed);
    }
    if builds::is_broken(bench, draft, &run)? {
        return Ok(ExperimentResult::DidNotBuild);
    }
    // A blocker needs two runs that agree.
    if !fails(&run) || !draft.is_telling || !fails(&bench.run(draft, experiment)?) {
        return Ok(ExperimentResult::Inconclusive);
    }
    let detail = format!(
        "{} keeps all stated behaviour and fails: {}. {}",
        experiment.id,
        experiment.description,
        bench.runner.why_failed(&run, &bench.reference_tests)?
    );
    experiment.fault = Some(FindingKind::RewriteRejected.blocker(detail));
    Ok(ExperimentResult::Failed)
}
