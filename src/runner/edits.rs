//! Turns the scripts with which a model edits a repository into a patch. The scripts run only in a sandbox.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::scripts::NEEDS_NETWORK;
use super::{ScriptOutput, TaskRunner};
use crate::model::{Digest, Files, Submission};
use crate::util::patch;

const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_PATCH_BYTES: usize = 2 << 20;
/// The repository keeps its history, as an agent's does, because the patch is worked out from it.
const RUN_EDIT: &str = r#"rm -rf /tests /solution 2>/dev/null; bash -c "$1""#;

#[derive(Serialize, Deserialize)]
pub struct Edited {
    /// All that differs from the base.
    pub patch: Vec<u8>,
    /// What the scripts changed.
    pub diff: Vec<u8>,
    /// How the last script ended.
    pub last: ScriptOutput,
}

impl TaskRunner<'_> {
    /// Applies `start` and runs each script in turn, with no network. The inner error says why they gave no patch.
    pub(crate) fn edit(&self, start: &Submission, scripts: &[String]) -> Result<Result<Edited, String>> {
        self.once("edit", start, Digest::of_parts(scripts).as_str(), |prepared| {
            let Some(mut session) = prepared.start_offline()? else { return Ok(Err(NEEDS_NETWORK.into())) };
            let base = session.snapshot()?;
            if session.submit(start)?.is_some() {
                return Ok(Err(session.log));
            }
            let run = |script: &str| session.run(RUN_EDIT, &[script.into()], &Files::new(), TIMEOUT);
            let (unedited, mut last) = (session.snapshot()?, ScriptOutput { code: Some(0), output: String::new() });
            for script in scripts {
                last = run(script)?.into();
            }
            let (Ok(patch), Ok(diff)) = (session.patch_since(&base), session.patch_since(&unedited)) else {
                // If the sandbox still works, the fault is the scripts'.
                return run("true").map(|_| Err("the edit damaged the repository".into()));
            };
            let [patch, diff] = [patch, diff].map(|it| patch::without(&it, |path| path.contains("__pycache__/")).0);
            if diff.len() > MAX_PATCH_BYTES {
                return Ok(Err(format!("the edit takes over {} MiB", MAX_PATCH_BYTES >> 20)));
            }
            Ok(Ok(Edited { patch, diff, last }))
        })
    }
}
