//! Putting a judge's suspicion to the test: its script must pass on the reference and fail on the patch.

use anyhow::Result;

use super::tools;
use crate::model::{Witness, WitnessResult};
use crate::runner::TaskRunner;
use crate::runner::harness::Subject;
use crate::util::text;

/// Exit codes alone decide. A script that runs out of time shows nothing.
pub fn hear(witness: &Witness, written_for: &str, patch: &[u8], runner: &TaskRunner) -> Result<WitnessResult> {
    let arguments = ["run".to_owned(), witness.script.clone()];
    let mut said = tools::run(runner, Subject::Reference, &arguments)?;
    let passes_reference = said.code == Some(0);
    if passes_reference {
        said = tools::run(runner, Subject::Patch(patch), &arguments)?;
    }
    Ok(WitnessResult {
        witness: witness.clone(),
        written_for: written_for.to_owned(),
        passes_reference,
        fails_patch: passes_reference && said.code.is_some_and(|code| code != 0),
        output: text::clip(&said.output, 4000).into_owned(),
    })
}
