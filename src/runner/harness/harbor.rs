//! Does the verifier's part of a Harbor trial: it runs `test.sh`, and reads what that leaves.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::agent_session::MAKE_LOG_FOLDERS;
use super::{EMPTY, Observation, PreparedTask, RunOptions};
use crate::input::results;
use crate::model::{Ending, Folder, Reward, Step};
use crate::sandbox::{MAX_ARCHIVE_BYTES, Origin, Script, Session, archive, is_root, unpacking};
use crate::util::process::{Exit, Output};

const COLLECT: &str = include_str!("scripts/collect.sh");
const CANNOT_SET_UP: &str = "cannot set up the verifier, which needs bash and tar";
/// Larger tests are copied first, so that this takes none of the verifier's time.
const MAX_BYTES_IN_ONE_ENTRY: usize = 8 << 20;

pub struct Graded {
    pub observation: Observation,
    /// These are all of the named rewards, as Harbor reads them.
    pub rewards: Value,
}

pub fn grade(prepared: &PreparedTask, session: &Session, step: usize, run: RunOptions) -> Result<Graded> {
    let (PreparedTask { task, secrets, .. }, Step { verifier, options, .. }) = (prepared, &prepared.task.steps()[step]);
    let environment = task.environment_of(verifier);
    let is_bundled = verifier.separate.as_ref().is_some_and(|separate| separate.bundles_tests);
    let has_tests = is_bundled && prepared.verifier_of(step).identity().origin == Origin::Task;
    let tests = if has_tests { Folder::default() } else { verifier.tests.under("tests") };
    // Harbor clears these folders for each of several steps, and for a single step only the rewards.
    let is_cleared = options.name.is_some() && verifier.separate.is_none();
    let before = if is_cleared { format!("{EMPTY}empty /tests /logs/verifier || exit") } else { String::new() };
    let after = format!("rm -f /logs/verifier/reward.{{txt,json}} && {MAKE_LOG_FOLDERS} && chmod +x /tests/test.sh");
    let (set_up, archive) = (unpacking(&before, &after), archive::pack(&tests)?);

    let arguments = ["/tests/test.sh", "/logs/verifier/test-stdout.txt"].map(String::from);
    let test = Script::new(include_str!("scripts/logged.sh")).arguments(&arguments).user(verifier.user.as_deref());
    let test = test.variables(&environment.variables).variables(&verifier.variables).timeout(run.time_limit);
    let scripts = VerifierScripts { set_up: &set_up, archive: &archive, test };
    let is_root = verifier.user.as_deref().map_or(prepared.verifier_of(step).runs_as_root(), is_root);
    // The harnesses ignore the verifier's exit code.
    let (tested, collected) = run.caches.around(session, verifier.user.as_deref(), || match is_root {
        true if archive.len() <= MAX_BYTES_IN_ONE_ENTRY => scripts.run_in_one_entry(session),
        _ => scripts.run_apart(session),
    })?;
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

/// Entering a sandbox takes longer than these scripts do, so they share an entry if they have the same user.
struct VerifierScripts<'a> {
    set_up: &'a str,
    /// The hidden tests, which are the set-up's input.
    archive: &'a [u8],
    test: Script<'a>,
}

/// Both methods give the output of the tests, and then that of collecting their results.
impl VerifierScripts<'_> {
    fn run_apart(&self, session: &Session) -> Result<(Output, Output)> {
        session.run_checked(&Script::new(self.set_up).root().input(self.archive)).context(CANNOT_SET_UP)?;
        Ok((session.run(&self.test)?, collect(session)?))
    }

    fn run_in_one_entry(&self, session: &Session) -> Result<(Output, Output)> {
        const MARK: &str = "[vaudit has set up the verifier]";
        let sources = [self.set_up, &self.test.text(), COLLECT, MARK].map(String::from);
        let script = Script::new(include_str!("scripts/in_one_entry.sh")).arguments(&sources).input(self.archive);
        let mut output = session.run_keeping(&script.root().timeout(self.test.timeout), MAX_ARCHIVE_BYTES)?;
        let log = String::from_utf8_lossy(&output.stderr);
        let (_, log) = log.split_once(MARK).with_context(|| output.complaint()).context(CANNOT_SET_UP)?;
        output.stderr = log.strip_prefix('\n').unwrap_or(log).into();
        if output.succeeded() && output.stdout.len() <= MAX_ARCHIVE_BYTES {
            return Ok((Output { exit: output.exit, stdout: Vec::new(), stderr: Vec::new() }, output));
        }
        Ok((Output { stdout: Vec::new(), ..output }, collect(session)?))
    }
}

/// This also shows that the sandbox outlived the run: if not, the run says nothing of the patch.
fn collect(session: &Session) -> Result<Output> {
    session.run_checked(&Script::new(COLLECT).root()).context("cannot collect the verifier's results")
}
