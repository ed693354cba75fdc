//! Brings a new session to the state in which the harness would have handed it to an agent.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::model::{Folder, Healthcheck};
use crate::sandbox::{Script, Session, archive};
use crate::util::cancel::Cancel;

/// Puts the files into the session's working directory.
pub fn upload(session: &Session, files: &Folder) -> Result<()> {
    if files.0.is_empty() {
        return Ok(());
    }
    let archive = archive::pack(files)?;
    let script = Script::new(include_str!("scripts/write.sh")).root().input(&archive);
    session.run_checked(&script).map(drop).context("cannot copy the task's files into the working directory")
}

/// Tries the check until it passes. If it never does, this gives a sentence that says so.
pub fn await_health(
    session: &Session,
    check: &Healthcheck,
    user: Option<&str>,
    variables: &BTreeMap<String, String>,
    cancel: &Cancel,
) -> Result<Option<String>> {
    let (start, mut failures) = (cancel.now(), 0);
    loop {
        let is_starting = cancel.now() - start < check.start_period;
        let output =
            session.run(&Script::new(&check.command).user(user).variables(variables).timeout(check.timeout))?;
        if output.succeeded() {
            return Ok(None);
        }
        failures += u32::from(!is_starting);
        if !is_starting && failures >= check.retries {
            return Ok(Some(format!("the task's healthcheck kept failing: {}", output.complaint())));
        }
        cancel.sleep(if is_starting { check.start_interval } else { check.interval })?;
    }
}
