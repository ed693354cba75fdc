//! Applies a patch in the agent's environment.

use anyhow::{Context, Result, bail};

use super::agent_session::in_repository;
use super::{AgentSession, Procedure};
use crate::model::Ending;
use crate::sandbox::{Script, archive};
use crate::util::patch;
use crate::util::process::Exit;

const PATCH_FILE: &str = "/tmp/vaudit-trial.patch";
/// No engine or shell exits with this, so it cannot be mistaken for a fault of the sandbox.
const DOES_NOT_APPLY: i32 = 65;
const NO_GIT: i32 = 127;

impl AgentSession<'_> {
    /// Gives an ending if the patch does not apply.
    pub(super) fn apply(&mut self, patch: &[u8]) -> Result<Option<Ending>> {
        if patch::is_empty(patch) {
            return Ok(None);
        }
        let mut arguments = vec![PATCH_FILE.to_owned(), DOES_NOT_APPLY.to_string()];
        let script = if let Procedure::SweBench(bridge) = &self.prepared.procedure {
            arguments.push(bridge.recipe.starts_afresh.to_string());
            arguments.extend_from_slice(&bridge.recipe.apply_commands);
            in_repository!("receive.sh", "apply_in_turn.sh")
        } else {
            in_repository!("receive.sh", "apply.sh")
        };
        let output = self.session.run(&self.as_agent(script).arguments(&arguments).input(patch))?;
        if output.exit == Exit::Code(NO_GIT) && matches!(self.prepared.procedure, Procedure::Harbor) {
            return self.apply_without_git(patch);
        }
        self.quirks.extend(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned));
        if output.exit == Exit::Code(0) && String::from_utf8_lossy(&output.stderr).contains("Assuming -R") {
            self.quirks.push("The harness took a part of the patch for reversed, and undid that part.".into());
        }
        self.note_failure("git apply", &output);
        match output.exit {
            Exit::Code(0) => Ok(None),
            Exit::Code(DOES_NOT_APPLY) => Ok(Some(Ending::PatchRejected)),
            _ => bail!("cannot apply patches in this sandbox: {}", self.prepared.secrets.hide(&output.complaint())),
        }
    }

    /// Reads the files that the patch changes, changes them in memory, and writes them back.
    fn apply_without_git(&mut self, patch: &[u8]) -> Result<Option<Ending>> {
        let sources: Vec<_> =
            patch::files(patch).unwrap_or_default().into_iter().filter_map(|diff| diff.source).collect();
        let before =
            archive::unpack(&self.session.run_checked(&in_repository!("read.sh").arguments(&sources))?.stdout)?;
        match patch::apply(patch, &before) {
            Ok((written, removed)) => {
                let archive = archive::pack(&written)?;
                let script = self.as_agent(in_repository!("write.sh")).arguments(&removed).input(&archive);
                self.session.run_checked(&script).context("cannot apply patches in this sandbox").map(|_| None)
            }
            Err(error) => {
                self.log += &format!("[vaudit: the patch failed]\n{error:#}\n");
                Ok(Some(Ending::PatchRejected))
            }
        }
    }
}
