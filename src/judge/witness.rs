//! Tests a judge's claim with its witness, a script that must pass on the reference and fail on the submission.

use anyhow::Result;
use tracing::info;

use super::tools::RepositoryTools;
use crate::model::{Submission, Witness, WitnessResult};
use crate::runner::TaskRunner;
use crate::util::text;

/// Exit codes alone decide. A script that runs out of time shows nothing. This gives `None` if the witness is not
/// run, because it would test a solution that is not in place.
pub fn run(
    witness: &Witness,
    written_for: &str,
    submission: &Submission,
    runner: &TaskRunner,
) -> Result<Option<WitnessResult>> {
    for (name, submission) in [("the reference", &Submission::Reference), ("the trial's script", submission)] {
        if let Some(why) = runner.offline_failure(submission)? {
            info!("{}: a witness was not run, because {name} fails with no network: {why}", runner.task.id);
            return Ok(None);
        }
    }
    let arguments = ["run".to_owned(), witness.script.clone()];
    let mut ran = RepositoryTools { runner, submission: &Submission::Reference }.run(&arguments)?;
    let passes_reference = ran.code == Some(0);
    if passes_reference {
        ran = RepositoryTools { runner, submission }.run(&arguments)?;
    }
    Ok(Some(WitnessResult {
        witness: witness.clone(),
        written_for: written_for.to_owned(),
        passes_reference,
        fails_patch: passes_reference && ran.code.is_some_and(|code| code != 0),
        output: text::clip(&ran.output, 4000).into_owned(),
    }))
}
