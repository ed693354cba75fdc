//! The verifier's part of a Harbor trial: run `test.sh`, and read what it leaves.

use std::time::Duration;

use anyhow::{Context, Result};

use super::work::MAKE_LOG_FOLDERS;
use super::{Observation, under};
use crate::input::results;
use crate::model::{Ending, Files, Task};
use crate::sandbox::{Script, Session, archive};
use crate::util::process::Exit;
use crate::util::text::Secrets;

pub fn grade(
    session: &Session,
    task: &Task,
    has_tests: bool,
    time_limit: Duration,
    secrets: &Secrets,
) -> Result<Observation> {
    let (verifier, environment) = (&task.verifier, task.verifier_environment());
    let tests = if has_tests { Files::new() } else { under("tests", &verifier.tests) };
    let set_up = format!("rm -f /logs/verifier/reward.{{txt,json}} && {MAKE_LOG_FOLDERS} && chmod +x /tests/test.sh");
    session.put_then(&archive::pack(&tests)?, &set_up).context("cannot set up the verifier")?;

    let script = Script::new(include_str!("scripts/test.sh")).user(verifier.user.as_deref());
    // The harnesses ignore the verifier's exit code.
    let tested =
        session.run(&script.variables(&environment.variables).variables(&verifier.variables).timeout(time_limit))?;

    // This also shows that the sandbox outlived the run: if not, the run says nothing of the patch.
    let collected = session
        .run_checked(&Script::new(include_str!("scripts/collect.sh")).root())
        .context("cannot collect the verifier's results")?;
    let mut files = archive::unpack(&collected.stdout)?;
    for file in files.values_mut() {
        file.bytes = secrets.hide(&String::from_utf8_lossy(&file.bytes)).into_bytes();
    }
    let log = secrets.hide(&format!("{}{}", String::from_utf8_lossy(&collected.stderr), tested.log()));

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
