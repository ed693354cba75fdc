//! Runs a verifier as the harnesses of SWE-bench and SWE-smith do.
//! The eval script runs in the sandbox, and the grading on the host.

use anyhow::{Context, Result, ensure};

use super::bridge::{Bridge, Report};
use super::{MAX_LOG_BYTES, Observation, PreparedTask, RunOptions};
use crate::input::results;
use crate::model::{Ending, File, Files, Grade, Rewards, Submission, TestResult, TestStatus};
use crate::sandbox::Script;
use crate::util::process::{Exit, OUTPUT_LIMIT};
use crate::util::{patch, text};

pub fn run(prepared: &PreparedTask, bridge: &Bridge, patch: &[u8], options: RunOptions) -> Result<Observation> {
    let mut agent = prepared.start()?;
    if let Some(ending) = agent.submit(&Submission::Patch(patch.into()))? {
        return Ok(Observation::cut_short(ending, agent.log, agent.quirks));
    }
    let (session, mut quirks) = (agent.session, agent.quirks);
    session.put(&Files::from([("eval.sh".into(), File::plain(bridge.recipe.script.as_str()))]))?;
    let limit = options.time_limit.mul_f64(bridge.recipe.time_factor);
    let script = Script::new("/bin/bash /eval.sh 2>&1; exit 0").root().timeout(limit);
    let tested = options.caches.around(&session, Some("0"), || session.run_keeping(&script, MAX_LOG_BYTES))?;
    // Unless the script started and the sandbox outlived it, the log says nothing of the patch.
    let started = !tested.stdout.is_empty() || matches!(tested.exit, Exit::Code(0) | Exit::TimedOut);
    ensure!(started, "cannot run the eval script: {}", tested.complaint());
    session.run_checked(&Script::new("true")).context("the sandbox did not outlive the eval script")?;
    drop(session);

    let whole = String::from_utf8_lossy(&tested.stdout);
    let log = text::clip(&whole, OUTPUT_LIMIT).into_owned();
    if tested.exit == Exit::TimedOut {
        return Ok(Observation::cut_short(Ending::TimedOut, log, quirks));
    }
    if tested.stdout.len() > MAX_LOG_BYTES {
        return Ok(Observation::flooded(log));
    }
    let report = bridge.grade(&whole, prepared.cancel)?;
    let required = &prepared.task.verifier().required_tests;
    let tests = tests(&report, required);
    quirks.extend(quirk_of(&report, &tests, required));
    if report.resolved && patch::is_empty(patch) {
        quirks.push("The tests pass without a patch, though the harness itself would not run an empty one.".into());
    }
    Ok(Observation::new(Ending::Finished(Rewards::verdict(Grade::of(report.resolved))), log, tests, quirks))
}

fn tests(report: &Report, required: &[String]) -> Vec<TestResult> {
    let parsed = report.statuses.iter().map(|(name, status)| {
        let status = match status.as_str() {
            "PASSED" | "XFAIL" => TestStatus::Passed,
            "SKIPPED" => TestStatus::Skipped,
            _ => TestStatus::Failed,
        };
        (name, status)
    });
    // The grader accepts some ids that the log lacks, such as those that the rows cut short.
    let unseen = report.accepted.iter().filter(|name| !report.statuses.contains_key(*name));
    let all = parsed.chain(unseen.map(|name| (name, TestStatus::Passed)));
    let mut tests = all.map(|(name, status)| TestResult::new(name, status)).collect();
    results::mark_missing(&mut tests, required);
    tests
}

fn quirk_of(report: &Report, tests: &[TestResult], required: &[String]) -> Option<String> {
    if !report.log_is_usable {
        let guess = report.suspicion.as_ref().map(|reason| format!(" (it suspects {reason})")).unwrap_or_default();
        return Some(format!(
            "The harness found no results to believe in the log{guess}, which it counts as unresolved."
        ));
    }
    if !report.resolved {
        return None;
    }
    if required.is_empty() {
        return Some("The row requires no test, so any patch resolves it.".into());
    }
    let unpassed = tests.iter().filter(|test| test.status != TestStatus::Passed && required.contains(&test.name));
    let unpassed: Vec<_> = unpassed.map(|test| &test.name).collect();
    (!unpassed.is_empty()).then(|| {
        format!("The harness says resolved, though required tests did not pass: {}.", text::some_of(&unpassed))
    })
}
