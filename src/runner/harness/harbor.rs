//! Does the verifier's part of a Harbor trial: it runs `test.sh`, and reads what that leaves.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::agent_session::MAKE_LOG_FOLDERS;
use super::{EMPTY, Observation, PreparedTask, RunOptions};
use crate::input::results;
use crate::model::{Ending, Folder, Reward, Step};
use crate::sandbox::{Origin, Script, Session, archive};
use crate::util::process::Exit;

pub struct Graded {
    pub observation: Observation,
    /// These are all of the named rewards, as Harbor reads them.
    pub rewards: Value,
}

pub fn grade(prepared: &PreparedTask, session: &Session, step: usize, run: RunOptions) -> Result<Graded> {
    let (PreparedTask { task, secrets, .. }, Step { verifier, options, .. }) = (prepared, &prepared.task.steps()[step]);
    let environment = verifier.separate.as_ref().map_or(&task.environment, |separate| &separate.environment);
    let is_bundled = verifier.separate.as_ref().is_some_and(|separate| separate.bundles_tests);
    let has_tests = is_bundled && prepared.verifier_of(step).identity().origin == Origin::Task;
    let tests = if has_tests { Folder::default() } else { verifier.tests.under("tests") };
    // Harbor clears these folders for each of several steps, and for a single step only the rewards.
    let is_cleared = options.name.is_some() && verifier.separate.is_none();
    let before = if is_cleared { format!("{EMPTY}empty /tests /logs/verifier || exit") } else { String::new() };
    let after = format!("rm -f /logs/verifier/reward.{{txt,json}} && {MAKE_LOG_FOLDERS} && chmod +x /tests/test.sh");
    session.unpack(&before, &archive::pack(&tests)?, &after).context("cannot set up the verifier")?;

    let arguments = ["/tests/test.sh", "/logs/verifier/test-stdout.txt"].map(String::from);
    let script = Script::new(include_str!("scripts/logged.sh")).arguments(&arguments).user(verifier.user.as_deref());
    // The harnesses ignore the verifier's exit code.
    let script = script.variables(&environment.variables).variables(&verifier.variables).timeout(run.time_limit);
    let tested = run.caches.around(session, verifier.user.as_deref(), || session.run(&script))?;

    // This also shows that the sandbox outlived the run: if not, the run says nothing of the patch.
    let collected = session
        .run_checked(&Script::new(include_str!("scripts/collect.sh")).root())
        .context("cannot collect the verifier's results")?;
    let files = archive::unpack(&collected.stdout)?;
    let log = secrets.hide(&format!("{}{}", String::from_utf8_lossy(&collected.stderr), tested.log()));

    let mut tests = results::test_results(&files, &verifier.required_tests);
    let [json, txt] = ["reward.json", "reward.txt"].map(|name| files.get(name).map(|file| file.bytes.as_slice()));
    let mut rewards = results::rewards(json, txt);
    let named = match (json, &rewards.txt) {
        (Some(json), _) => serde_json::from_slice(json).unwrap_or_default(),
        (None, Some(Reward::Value(reward))) => json!({"reward": reward}),
        (None, _) => Value::Null,
    };
    // Secrets are hidden only after parsing, since a hidden number would leave no valid JSON.
    for reward in [&mut rewards.json, &mut rewards.txt] {
        if let Some(Reward::Unusable(why)) = reward {
            *why = secrets.hide(why);
        }
    }
    let ending = if tested.exit == Exit::TimedOut {
        Ending::TimedOut
    } else if json.is_some_and(results::apply_failed) {
        Ending::PatchRejected
    } else {
        results::mark_missing(&mut tests, &verifier.required_tests);
        Ending::Finished(rewards)
    };
    for test in &mut tests {
        (test.name, test.message) = (secrets.hide(&test.name), secrets.hide(&test.message));
    }
    Ok(Graded { observation: Observation::new(ending, log, tests, Vec::new()), rewards: named })
}
