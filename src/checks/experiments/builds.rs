//! Whether a variant failed because we broke its build.

use std::time::Duration;

use anyhow::Result;

use super::{Bench, Draft};
use crate::model::{Files, Run, TestResult, TestStatus};
use crate::runner::ScriptJob;
use crate::runner::harness::Subject;

/// What compilers print, for a repository that our own build script cannot build.
const COMPILER_ERRORS: &[&str] = &[
    "error[E",
    "error: unused",
    "error TS",
    "SyntaxError",
    "IndentationError",
    "declared and not used",
    "declared but not used",
    "imported and not used",
];

pub fn is_broken(bench: &Bench, draft: &Draft, run: &Run) -> Result<bool> {
    let store = bench.runner.context.store;
    let passing = |tests: &[TestResult]| tests.iter().filter(|test| test.status == TestStatus::Passed).count();
    let (tests, all) = (store.tests(run)?, &bench.reference_tests);
    // A build can take minutes, and a suite that ran whole and mostly passed has shown that it builds.
    let ran_whole = tests.iter().filter(|test| test.status != TestStatus::Missing).count() >= all.len();
    if ran_whole && passing(&tests) * 10 > passing(all) * 9 {
        return Ok(false);
    }

    let builds = |patch| {
        let (subject, timeout) = (Subject::Patch(patch), Duration::from_secs(1800));
        let errand = ScriptJob {
            subject,
            script: include_str!("build.sh"),
            arguments: &draft.paths,
            files: &Files::new(),
            timeout,
        };
        bench.runner.run_script(&errand).map(|said| said.code == Some(0))
    };
    if builds(&bench.reference)? {
        return Ok(!builds(&draft.patch)?);
    }
    // An error in a test's file is the test's complaint about us, and no broken build of ours.
    let log = store.text(&run.log)?;
    let lines: Vec<_> = log.lines().collect();
    let names_ours = |near: &[&str]| {
        near.iter().any(|line| {
            draft.paths.iter().any(|path| line.contains(&format!("{path}:")) || line.contains(&format!("{path}(")))
        })
    };
    let is_error = |line: &str| COMPILER_ERRORS.iter().any(|error| line.contains(error));
    Ok((0..lines.len()).any(|at| is_error(lines[at]) && names_ours(&lines[at..lines.len().min(at + 2)])))
}
