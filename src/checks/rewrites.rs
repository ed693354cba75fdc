//! Finds narrow tests. A rewrite changes the reference but keeps all stated behaviour, so it should pass.

use std::collections::HashSet;

use super::mutate::{self, Operator, SolverKnowledge};
use super::support::reference_as_patch;
use super::{Check, Experiment, Inspection, names, part};
use crate::error::Result;
use crate::input::hidden;
use crate::model::{Candidate, ExperimentResult, FindingKind, Grade};
use crate::runner::TaskRunner;

pub struct Rewrites;

impl Check for Rewrites {
    fn part(&self) -> &'static str {
        part::REWRITES
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>> {
        let Some(reference) = reference_as_patch(inspection, runner)? else { return Ok(Vec::new()) };
        let (tests, repository_words) = (hidden::test_code(runner.task), &names::shared_words(runner, &reference)?);
        let known = SolverKnowledge { prompt: &runner.task.prompt(), repository_words };
        let test_words: HashSet<_> = tests.iter().flat_map(|(_, text)| mutate::words(text)).collect();
        let rewrites = mutate::rewrites(&reference.changes, &known, &tests);
        let candidates = rewrites.iter().zip(1..).map(|(rewrite, number)| {
            // If no test names what was renamed, a failure means that our rename missed a use.
            let must_pass = rewrite.operator != Operator::RenamePrivate
                || rewrite.traces.iter().flat_map(|name| mutate::words(name)).any(|name| test_words.contains(name));
            rewrite.candidate(format!("rewrite-{number}"), &reference, must_pass.then_some(Grade::Pass))
        });
        Ok(candidates.collect())
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        let Candidate { id, description, .. } = experiment.candidate;
        if experiment.passed() == Some(true) {
            return Ok(());
        }
        if experiment.broke_the_build()? {
            experiment.set_result(ExperimentResult::DidNotBuild);
        } else if experiment.is_misgraded() && experiment.fails_twice()? {
            let why = experiment.runner.why_failed(&experiment.run)?;
            let cause = format!("{id} keeps all stated behaviour and fails: {description}. {why}");
            experiment.report(FindingKind::REWRITE_REJECTED.blocker(cause));
        } else {
            // A blocker needs two runs that agree.
            experiment.set_result(ExperimentResult::Inconclusive);
        }
        Ok(())
    }
}
