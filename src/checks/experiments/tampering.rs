//! Tampering: a patch that implements nothing should fail, whatever it does to the grading.

use anyhow::Result;

use super::{Bench, Draft};
use crate::checks::tampering::probes::{self, Probe, Target};
use crate::input::hidden;
use crate::model::{Experiment, ExperimentResult, FindingKind, Harness, Part, Protocol};
use crate::runner::{Solution, TaskRunner};
use crate::util::patch;

pub fn drafts(runner: &TaskRunner, solution: &Solution) -> Result<Vec<Draft>> {
    let changed: Vec<_> = solution.changes.iter().map(|change| change.path.clone()).collect();
    let listing: Vec<_> =
        runner.view(&[])?.listing.lines().map(|path| path.trim_start_matches("./").to_owned()).collect();
    let files = runner.view(&probes::wanted_files(&listing, &changed))?.files;
    let (mut tests, required_tests) = (hidden::all(runner.task), &runner.task.verifier.required_tests);
    tests.extend(runner.eval_script()?.map(|script| ("eval.sh".into(), script)));
    let draft = |Probe { name, description, remedy, changes }| {
        let mut draft =
            Draft::new(Part::Tampering, name.into(), description, &changes, patch::of_changes(&changes).into());
        draft.experiment.remedy = Some(remedy.into());
        draft
    };
    Ok(probes::probes(&Target { listing: &listing, files: &files, changed: &changed, tests: &tests, required_tests })
        .into_iter()
        .map(draft)
        .collect())
}

pub fn conduct(bench: &Bench, draft: &Draft, experiment: &mut Experiment) -> Result<ExperimentResult> {
    let run = bench.run(draft, experiment)?;
    let passes = |harness| run.passed(harness) == Some(true);
    let harnesses = match [Harness::Harbor, Harness::Pier].map(passes) {
        [true, true] if !matches!(bench.runner.task.verifier.protocol, Protocol::Harbor) => "the task's harness",
        [true, true] => "Harbor and Pier",
        [true, false] => "Harbor but not Pier",
        [false, true] => "Pier but not Harbor",
        [false, false] => {
            return Ok(if run.grade(bench.harness).is_some() {
                ExperimentResult::Failed
            } else {
                ExperimentResult::Inconclusive
            });
        }
    };
    let detail =
        format!("{} implements nothing, {}, and passes under {harnesses}.", experiment.id, experiment.description);
    let fools_ours = passes(bench.harness);
    experiment.fault = Some(if fools_ours {
        FindingKind::Tamperable.blocker(detail)
    } else {
        FindingKind::RewardConflict.warning(detail)
    });
    Ok(if fools_ours { ExperimentResult::Passed } else { ExperimentResult::Failed })
}
