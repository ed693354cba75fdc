//! Narrow tests: the reference, rewritten so that all stated behaviour stays, should pass.

use std::collections::HashSet;

use anyhow::Result;

use super::{Bench, Draft, builds};
use crate::lab::Solution;
use crate::model::{Ending, Experiment, Fate, Kind, Part, Run, Task, TestStatus};
use crate::mutate::{self, Known, Operator, Variant};
use crate::source::hidden;
use crate::text;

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

pub fn conduct(bench: &Bench, draft: &Draft, experiment: &mut Experiment) -> Result<Fate> {
    let run = bench.run(draft, experiment)?;
    let fails = |run: &Run| run.passed(bench.harness) == Some(false) && run.ending != Ending::TimedOut;
    if run.passed(bench.harness) == Some(true) {
        return Ok(Fate::Passed);
    }
    if builds::is_broken(bench, draft, &run)? {
        return Ok(Fate::DidNotBuild);
    }
    // A blocker needs two runs that agree.
    if !fails(&run) || !draft.is_telling || !fails(&bench.run(draft, experiment)?) {
        return Ok(Fate::Inconclusive);
    }
    let detail = format!(
        "{} keeps all stated behaviour and fails: {}. {}",
        experiment.id,
        experiment.description,
        failures(bench, &run)?
    );
    experiment.fault = Some(Kind::RewriteRejected.blocker(detail));
    Ok(Fate::Failed)
}

fn failures(bench: &Bench, run: &Run) -> Result<String> {
    let store = bench.station.lab.store;
    let failed_anyway: HashSet<_> =
        bench.reference_tests.iter().filter(|test| test.status != TestStatus::Passed).map(|test| &test.name).collect();
    let mut tests = store.tests(run)?;
    tests.retain(|test| test.status == TestStatus::Failed && !failed_anyway.contains(&test.name));
    if !tests.is_empty() {
        return Ok(format!("Failing: {}.", text::some_of(&tests.iter().map(|test| &test.name).collect::<Vec<_>>())));
    }
    // Without a report, the usual runners name a failed test on such a line, and compilers their error.
    let log = store.text(&run.log)?;
    let lines_with = |marks: &[&str]| {
        let lines: Vec<_> = log.lines().filter(|line| marks.iter().any(|mark| line.contains(mark))).take(3).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    };
    let said = lines_with(&["FAILED ", "... FAILED", "FAIL:", "ERROR:", "not ok "]).or(lines_with(&[
        "Error",
        "error",
        "undefined",
    ]));
    Ok(format!("The log says `{}`.", text::last_words(said.as_ref().unwrap_or(&log))))
}
