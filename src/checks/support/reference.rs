//! Gives the reference in the form from which checks derive their candidates.

use super::{Inspection, outputs};
use crate::error::Result;
use crate::model::{Candidate, Change, File, Language, Run, Submission};
use crate::runner::{Solution, TaskRunner};

/// Gives the reference as a patch. Its changes leave out the code that is never run again.
///
/// This gives `None` if no code is left. It does so too if the reference does not pass as a patch, since the failures
/// of its variants would then be our own doing.
pub fn reference_as_patch(inspection: &mut Inspection, runner: &TaskRunner) -> Result<Option<Solution>> {
    let code = running_code(inspection, runner)?;
    if code.is_empty() {
        return Ok(None);
    }
    let Solution { patch, mut changes } = runner.solution()?;
    changes.retain(|change| Language::of_path(&change.path).is_none() || code.contains(change));
    if passes(inspection, runner, "the reference as a patch", Submission::Patch(patch.clone()))? {
        return Ok(Some(Solution { patch, changes }));
    }
    inspection.skip("The reference's code was not varied: the reference does more than change the repository's files");
    Ok(None)
}

/// Gives the reference's changes to code, without the scripts that only made its output and are never run again.
pub fn running_code(inspection: &Inspection, runner: &TaskRunner) -> Result<Vec<Change>> {
    let mut code = runner.solution()?.changes;
    code.retain(|change| Language::of_path(&change.path).is_some());
    let is_new = |change: &Change| change.before.is_none();
    if !code.iter().any(is_new) || outputs::graded(runner)?.iter().all(|file| Language::of_path(&file.path).is_some()) {
        return Ok(code);
    }
    let is_script = |path: &str| code.iter().any(|it| is_new(it) && path.ends_with(&format!("/{}", it.path)));
    let emptied = runner.outputs()?.into_iter().filter(|it| is_script(&it.path)).map(|it| (it.path, File::plain("")));
    // Failing is the usual result here, so it needs no second run.
    let without_scripts =
        Candidate::trial("the reference without its scripts", Submission::ReferenceWith(emptied.collect()));
    let harness = inspection.settings.harness;
    if runner.run_confirmed(&without_scripts, harness)?.passed(harness) == Some(true) {
        code.retain(|change| !is_new(change));
    }
    Ok(code)
}

/// Tells whether another form of the reference passes, in two tries.
pub fn passes(inspection: &Inspection, runner: &TaskRunner, name: &str, submission: Submission) -> Result<bool> {
    let (harness, mut runs) = (inspection.settings.harness, Vec::new());
    let passed = |runs: &[Run]| runs.iter().any(|run| run.passed(harness) == Some(true));
    if passed(runner.warm_run(&submission)?.as_slice()) {
        return Ok(true);
    }
    runner
        .run_while(&Candidate::control(name, submission), harness, &mut runs, |runs| runs.len() < 2 && !passed(runs))?;
    Ok(passed(&runs))
}
