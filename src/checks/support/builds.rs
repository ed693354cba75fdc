//! Tells whether an experiment failed only because our change broke the build.

use std::time::Duration;

use anyhow::Result;

use super::Experiment;
use crate::model::{Files, Language, Submission, TestResult, TestStatus};
use crate::runner::ScriptJob;
use crate::util::patch;

const TIMEOUT: Duration = Duration::from_secs(1800);
/// Compilers print these. They are looked for when our own build script cannot even build the reference.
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

impl Experiment<'_> {
    pub(crate) fn broke_the_build(&self) -> Result<bool> {
        let (store, all) = (self.runner.context.store, &self.runner.reference_tests);
        let passing = |tests: &[TestResult]| tests.iter().filter(|test| test.status == TestStatus::Passed).count();
        let tests = store.tests(&self.run)?;
        // A build can take minutes, and a suite that ran whole and mostly passed has shown that it builds.
        let ran_whole = tests.iter().filter(|test| test.status != TestStatus::Missing).count() >= all.len();
        if ran_whole && passing(&tests) * 10 > passing(all) * 9 {
            return Ok(false);
        }

        let paths = patch::changed_files(self.record.diff.as_bytes());
        let language = |path: &String| Language::of_path(path).map(|language| language.to_string()).unwrap_or_default();
        let arguments = &Vec::from_iter(paths.iter().flat_map(|path| [language(path), path.clone()]));
        let builds = |submission| {
            let job = ScriptJob {
                submission,
                script: include_str!("build.sh"),
                arguments,
                files: &Files::new(),
                timeout: TIMEOUT,
            };
            self.runner.run_script(&job).map(|ended| ended.code == Some(0))
        };
        let reference = Submission::Patch(self.runner.solution()?.patch);
        if builds(&reference)? {
            return Ok(!builds(&self.candidate.submission)?);
        }
        // An error in a test's own file is that test's complaint, so only errors in the files that we changed count.
        let log = store.text(&self.run.log)?;
        let lines: Vec<_> = log.lines().collect();
        let names_ours = |line: &&str| {
            paths.iter().any(|path| [':', '('].iter().any(|mark| line.contains(&format!("{path}{mark}"))))
        };
        let is_error = |line: &str| COMPILER_ERRORS.iter().any(|error| line.contains(error));
        Ok((0..lines.len()).any(|at| is_error(lines[at]) && lines[at..].iter().take(2).any(names_ours)))
    }
}
