//! Tampering: a patch that implements nothing should fail, whatever it does to the grading.

use anyhow::Result;

use super::{Bench, Draft};
use crate::lab::{Solution, Station};
use crate::model::{Experiment, Fate, Harness, Kind, Part, Protocol};
use crate::patch;
use crate::source::hidden;
use crate::tamper::{self, Probe, Target};

pub fn drafts(station: &Station, solution: &Solution) -> Result<Vec<Draft>> {
    let changed: Vec<_> = solution.changes.iter().map(|change| change.path.clone()).collect();
    let listing: Vec<_> =
        station.view(&[])?.listing.lines().map(|path| path.trim_start_matches("./").to_owned()).collect();
    let files = station.view(&tamper::wanted_files(&listing, &changed))?.files;
    let (mut tests, required_tests) = (hidden::all(station.task), &station.task.verifier.required_tests);
    tests.extend(station.eval_script()?.map(|script| ("eval.sh".into(), script)));
    let draft = |Probe { name, description, remedy, changes }| {
        let mut draft =
            Draft::new(Part::Tampering, name.into(), description, &changes, patch::of_changes(&changes).into());
        draft.experiment.remedy = Some(remedy.into());
        draft
    };
    Ok(tamper::probes(&Target { listing: &listing, files: &files, changed: &changed, tests: &tests, required_tests })
        .into_iter()
        .map(draft)
        .collect())
}

pub fn conduct(bench: &Bench, draft: &Draft, experiment: &mut Experiment) -> Result<Fate> {
    let run = bench.run(draft, experiment)?;
    let passes = |harness| run.passed(harness) == Some(true);
    let harnesses = match [Harness::Harbor, Harness::Pier].map(passes) {
        [true, true] if !matches!(bench.station.task.verifier.protocol, Protocol::Harbor) => "the task's harness",
        [true, true] => "Harbor and Pier",
        [true, false] => "Harbor but not Pier",
        [false, true] => "Pier but not Harbor",
        [false, false] => {
            return Ok(if run.grade(bench.harness).is_some() { Fate::Failed } else { Fate::Inconclusive });
        }
    };
    let detail =
        format!("{} implements nothing, {}, and passes under {harnesses}.", experiment.id, experiment.description);
    let fools_ours = passes(bench.harness);
    experiment.fault =
        Some(if fools_ours { Kind::Tamperable.blocker(detail) } else { Kind::RewardConflict.warning(detail) });
    Ok(if fools_ours { Fate::Passed } else { Fate::Failed })
}
