//! Patches of our own making, each with a known right answer for the verifier.

mod builds;
mod narrow;
mod tampering;
mod weak;

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;

use crate::checks::mutate::Variant;
use crate::config::CheckSettings;
use crate::model::{
    Change, CheckedTask, Digest, Excluded, Experiment, ExperimentResult, FindingKind, Harness, Part, Run, TestResult,
};
use crate::runner::harness::Subject;
use crate::runner::{Solution, TaskRunner};
use crate::summary;
use crate::util::patch;

/// A task whose controls hold, and the experiments to run on it.
pub struct Bench<'a> {
    runner: TaskRunner<'a>,
    harness: Harness,
    /// The reference as a patch, which is known to pass.
    reference: Vec<u8>,
    reference_tests: Vec<TestResult>,
    pub drafts: Vec<Draft>,
}

pub struct Draft {
    /// Still pending.
    experiment: Experiment,
    patch: Vec<u8>,
    /// Those that it changes.
    paths: Vec<String>,
    /// For a rewrite: whether its failure can be told from a slip of ours.
    is_telling: bool,
}

impl Draft {
    fn new(part: Part, id: String, description: String, changes: &[Change], patch: Vec<u8>) -> Self {
        let experiment = Experiment {
            id,
            part,
            description,
            patch: Digest::of(&patch),
            diff: patch::of_changes(changes),
            runs: Vec::new(),
            result: ExperimentResult::Pending,
            fault: None,
            remedy: None,
        };
        Self { experiment, patch, paths: changes.iter().map(|change| change.path.clone()).collect(), is_telling: true }
    }

    fn of_variant(part: Part, id: String, variant: &Variant, solution: &Solution) -> Self {
        let description = format!("{} ({}:{})", variant.description, variant.path, variant.line);
        Self::new(
            part,
            id,
            description,
            &variant.changes,
            patch::amend(&solution.patch, &solution.changes, &variant.changes),
        )
    }
}

impl<'a> Bench<'a> {
    /// `words` are those that the reference shares with the repository.
    pub fn set_up(
        mut runner: TaskRunner<'a>,
        solution: &Solution,
        words: &HashSet<String>,
        settings: &CheckSettings,
        checked: &mut CheckedTask,
    ) -> Result<Option<Self>> {
        let wants = |part| settings.parts.contains(&part);
        if ![Part::Tampering, Part::Rewrites, Part::Mutants].into_iter().any(wants) {
            return Ok(None);
        }
        let is_unsound = summary::control_faults(&checked.record)
            .iter()
            .any(|fault| [FindingKind::EmptyPasses, FindingKind::Flaky].contains(&fault.kind));
        let Some(reference) = checked.record.passing_reference().filter(|_| !is_unsound).cloned() else {
            checked.skipped.push("No experiment was run: the controls must hold first".into());
            return Ok(None);
        };

        let mut drafts = Vec::new();
        if wants(Part::Tampering) {
            drafts.extend(tampering::drafts(&runner, solution)?);
            checked
                .skipped
                .extend(drafts.is_empty().then(|| "No tampering probe fits the reference's languages".into()));
        }
        if wants(Part::Rewrites) || wants(Part::Mutants) {
            // Variants are patches. Should the reference fail in that form, their failures would be our doing.
            let mut runs = Vec::new();
            let passes = |runs: &[Run]| runs.iter().any(|run| run.passed(settings.harness) == Some(true));
            runner.run_while(Subject::Patch(&solution.patch), &mut runs, |runs| runs.len() < 2 && !passes(runs))?;
            if passes(&runs) {
                drafts.extend(
                    wants(Part::Rewrites).then(|| narrow::drafts(runner.task, solution, words)).into_iter().flatten(),
                );
                drafts.extend(
                    wants(Part::Mutants).then(|| weak::drafts(solution, settings, checked)).into_iter().flatten(),
                );
            } else {
                checked.skipped.push(
                    "No mutant or rewrite was run: the reference does more than change the repository's files".into(),
                );
            }
        }
        // A mutant that loops should not cost the task's whole time limit.
        runner.hurry(Duration::try_from_secs_f64(reference.seconds * 5.0 + 20.0).unwrap_or(Duration::MAX));
        let reference_tests = runner.context.store.tests(&reference)?;
        Ok(Some(Self { runner, harness: settings.harness, reference: solution.patch.clone(), reference_tests, drafts }))
    }

    /// The excluded says why an experiment is still pending.
    pub fn conduct(&self, draft: &Draft) -> (Experiment, Option<Excluded>) {
        let (context, mut experiment) = (self.runner.context, draft.experiment.clone());
        let result = context.store.put_blob(&draft.patch).and_then(|_| match experiment.part {
            Part::Tampering => tampering::conduct(self, draft, &mut experiment),
            Part::Rewrites => narrow::conduct(self, draft, &mut experiment),
            _ => weak::conduct(self, draft, &mut experiment),
        });
        let excluded = result
            .map(|result| experiment.result = result)
            .err()
            .map(|error| context.exclude(&self.runner.task.id, &error));
        context.advance(1);
        (experiment, excluded)
    }

    /// Runs the draft once more.
    fn run(&self, draft: &Draft, experiment: &mut Experiment) -> Result<Run> {
        let run = self.runner.run(Subject::Patch(&draft.patch), experiment.runs.len())?;
        experiment.runs.push(run.clone());
        Ok(run)
    }
}
