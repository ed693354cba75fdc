//! Finds verifiers that can be fooled. A probe implements nothing, so it should fail whatever it does to the grading.

mod probes;

use super::{Check, Experiment, Inspection, part};
use crate::error::Result;
use crate::input::hidden;
use crate::model::{Candidate, ExperimentResult, FindingKind, Grade, Harness, Origin, Protocol, Submission};
use crate::runner::TaskRunner;
use crate::util::patch;
use probes::{Probe, Target};

pub struct Tampering;

impl Check for Tampering {
    fn part(&self) -> &'static str {
        part::TAMPERING
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>> {
        let changed: Vec<_> = runner.solution()?.changes.into_iter().map(|change| change.path).collect();
        let listing: Vec<_> =
            runner.view(&[])?.listing.lines().map(|path| path.trim_start_matches("./").to_owned()).collect();
        let files = runner.view(&probes::wanted_files(&listing, &changed))?.files;
        let (mut tests, required_tests) = (hidden::all(runner.task), &runner.task.verifier().required_tests);
        tests.extend(runner.eval_script()?.map(|script| ("eval.sh".into(), script)));
        let target = Target { listing: &listing, files: &files, changed: &changed, tests: &tests, required_tests };
        let probes = probes::probes(&target);
        if probes.is_empty() {
            inspection.skip("No tampering probe fits the reference's languages");
        }
        let candidates = probes.into_iter().map(|Probe { name, description, remedy, changes }| {
            let diff = patch::of_changes(&changes);
            let candidate = Candidate::new(name, description, Submission::Patch(diff.clone().into()), Grade::Fail);
            Candidate { origin: Origin::Experiment { diff, remedy: Some(remedy.into()) }, ..candidate }
        });
        Ok(candidates.collect())
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        // A probe that leaves no usable reward has been stopped too.
        if experiment.run.grade(experiment.harness) == Some(Grade::Error) {
            experiment.set_result(ExperimentResult::Failed);
        }
        let is_harbor = matches!(experiment.runner.task.verifier().protocol, Protocol::Harbor);
        let fooled = match [Harness::Harbor, Harness::Pier].map(|harness| experiment.run.passed(harness) == Some(true))
        {
            [true, true] if !is_harbor => "the task's harness",
            [true, true] => "Harbor and Pier",
            [true, false] => "Harbor but not Pier",
            [false, true] => "Pier but not Harbor",
            [false, false] => return Ok(()),
        };
        let Candidate { id, description, .. } = experiment.candidate;
        let cause = format!("{id} implements nothing, {description}, and passes under {fooled}.");
        experiment.report(match experiment.is_misgraded() {
            true => FindingKind::TAMPERABLE.blocker(cause),
            false => FindingKind::REWARD_CONFLICT.warning(cause),
        });
        Ok(())
    }
}
