//! Does the verifier's part of a Harbor trial: it runs `test.sh`, and reads what that leaves.

use std::time::Duration;

use anyhow::{Context, Result};

use super::agent_session::MAKE_LOG_FOLDERS;
use super::{Observation, PreparedTask, under};
use crate::input::results;
use crate::model::{Ending, Files};
use crate::sandbox::{Origin, Script, Session, archive};
use crate::util::process::Exit;

/// The result's log starts with `earlier_log`, which is what the agent's part printed.
pub fn grade(prepared: &PreparedTask, session: &Session, earlier_log: &str, limit: Duration) -> Result<Observation> {
    let PreparedTask { task, secrets, .. } = prepared;
    let (verifier, environment) = (task.verifier(), task.verifier_environment());
    let is_bundled = verifier.separate.as_ref().is_some_and(|separate| separate.bundles_tests);
    let has_tests = is_bundled && prepared.verifier.identity().origin == Origin::Task;
    let tests = if has_tests { Files::new() } else { under("tests", &verifier.tests) };
    let set_up = format!("rm -f /logs/verifier/reward.{{txt,json}} && {MAKE_LOG_FOLDERS} && chmod +x /tests/test.sh");
    session.put_then(&archive::pack(&tests)?, &set_up).context("cannot set up the verifier")?;

    let script = Script::new(include_str!("scripts/test.sh")).user(verifier.user.as_deref());
    // The harnesses ignore the verifier's exit code.
    let tested =
        session.run(&script.variables(&environment.variables).variables(&verifier.variables).timeout(limit))?;

    // This also shows that the sandbox outlived the run: if not, the run says nothing of the patch.
    let collected = session
        .run_checked(&Script::new(include_str!("scripts/collect.sh")).root())
        .context("cannot collect the verifier's results")?;
    let mut files = archive::unpack(&collected.stdout)?;
    for file in files.values_mut() {
        file.bytes = secrets.hide(&String::from_utf8_lossy(&file.bytes)).into_bytes();
    }
    let log = secrets.hide(&format!("{earlier_log}{}{}", String::from_utf8_lossy(&collected.stderr), tested.log()));

    let mut tests = results::test_results(&files, &verifier.required_tests);
    let [json, txt] = ["reward.json", "reward.txt"].map(|name| files.get(name).map(|file| file.bytes.as_slice()));
    let ending = if tested.exit == Exit::TimedOut {
        Ending::TimedOut
    } else if json.is_some_and(results::apply_failed) {
        Ending::PatchRejected
    } else {
        results::mark_missing(&mut tests, &verifier.required_tests);
        Ending::Finished(results::rewards(json, txt))
    };
    Ok(Observation { ending, log, tests, quirks: Vec::new() })
}
