//! Finds verifiers that fail right work because it brings tests of its own. Agents write tests, and references do not.

mod additions;
mod hidden_files;
mod likelihood;
mod risk;
mod templates;

use std::time::Duration;

use super::support::reference_as_patch;
use super::{Check, Experiment, Inspection, part};
use crate::error::Result;
use crate::model::{Candidate, ExperimentResult, Files, FindingKind, Grade, Language, Shortcut, Submission};
use crate::runner::{ScriptJob, TaskRunner};
use crate::util::patch;
use additions::{Addition, SAME_NAME, Suite};
pub use risk::CollisionRisk;

/// All collisions have this one flaw, because one mend cures them.
pub const STRAY_TESTS: &str = "stray-tests";
const TIMEOUT: Duration = Duration::from_secs(1800);

pub struct Collisions;

impl Check for Collisions {
    fn part(&self) -> &'static str {
        part::COLLISIONS
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>> {
        let Some(reference) = reference_as_patch(inspection, runner)? else { return Ok(Vec::new()) };
        let (changes, mut listing) = (runner.solution()?.changes, runner.listing()?);
        listing.extend(changes.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone()));
        let hidden = hidden_files::in_repository(runner.task, &listing, &reference.changes);
        let mut files = runner.view(&additions::wanted_files(&hidden, &listing))?.files;
        files.extend(changes.iter().filter_map(|change| Some((change.path.clone(), change.after.clone()?))));
        let suite = Suite { hidden: &hidden, listing: &listing, files: &files, prompt: &runner.task.prompt() };
        let candidate = |Addition { name, description, changes: added }| {
            let submission = Submission::Patch(patch::amend(&reference.patch, &changes, &added));
            let candidate = Candidate::new(name, description, submission, Grade::Pass);
            let candidate = candidate.showing(STRAY_TESTS, patch::of_changes(&added), None);
            // Go refuses a name that is declared twice, so that one passes only if the verifier removes it.
            candidate.with_shortcut(if name == SAME_NAME { Shortcut::QuickRun } else { Shortcut::LikelyPass(added) })
        };
        Ok(suite.additions().into_iter().map(candidate).collect())
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        let Candidate { id, description, .. } = experiment.candidate;
        if experiment.passed() == Some(true) {
            return Ok(());
        }
        if !passes_by_itself(experiment)? {
            experiment.set_result(ExperimentResult::DidNotBuild);
        } else if experiment.fails_twice()? {
            let why = experiment.runner.why_failed(&experiment.run)?;
            let cause =
                format!("{id} is the reference with passing tests of its own, and fails: it {description}. {why}");
            experiment.set_result(ExperimentResult::Failed);
            experiment.report(FindingKind::TEST_COLLISION.blocker(cause));
        } else {
            experiment.set_result(ExperimentResult::Inconclusive);
        }
        Ok(())
    }
}

/// Runs the added tests without the hidden ones. If they fail there too, the fault is ours.
fn passes_by_itself(experiment: &Experiment) -> Result<bool> {
    let diffs = patch::files(experiment.record.diff.as_bytes())?;
    let tests = diffs.into_iter().filter(|diff| templates::holds_added_test(&diff.added));
    let arguments: Vec<_> =
        tests.flat_map(|diff| Some([Language::of_path(&diff.path)?.to_string(), diff.path])).flatten().collect();
    let (submission, script) = (&experiment.candidate.submission, include_str!("own_tests.sh"));
    let job = ScriptJob { submission, script, arguments: &arguments, files: &Files::new(), timeout: TIMEOUT };
    Ok(!arguments.is_empty() && experiment.runner.run_script(&job)?.code == Some(0))
}
