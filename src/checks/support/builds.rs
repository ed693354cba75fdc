//! Tells whether an experiment failed only because our change broke the build.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;

use super::Experiment;
use crate::model::{Files, Language, Shortcut, Submission, TestResult, TestStatus};
use crate::runner::ScriptJob;
use crate::util::patch;
use crate::util::text::pattern;

const TIMEOUT: Duration = Duration::from_secs(1800);
pattern!(
    COMPILER_ERROR = r"error\[E|error: unused|error TS|(Syntax|Indentation)Error",
    r"|declared (and|but) not used|imported and not used"
);

impl Experiment<'_> {
    /// A build can take minutes, so one is made only if the verifier's own run leaves the question open.
    pub(crate) fn broke_the_build(&self) -> Result<bool> {
        let (store, reference) = (self.runner.context.store, &self.runner.reference_tests);
        let (tests, paths) = (store.tests(&self.run)?, patch::changed_files(self.record.diff.as_bytes()));
        if mostly_passed(&tests, reference) {
            return Ok(false);
        }
        let has_error = has_compiler_error(&store.text(&self.run.log)?, &paths);
        // A wrong guess only miscounts a mutant, whereas it would make a false finding of a candidate that should pass.
        if self.candidate.shortcut == Shortcut::Mutant && (has_error || tests_told_apart(&tests, reference)) {
            return Ok(has_error);
        }

        let code = paths.iter().filter_map(|path| Some([Language::of_path(path)?.to_string(), path.clone()]));
        let arguments = &Vec::from_iter(code.flatten());
        let (script, files) = (include_str!("build.sh"), &Files::new());
        let builds = |submission| {
            let ended = self.runner.run_script(&ScriptJob { submission, script, arguments, files, timeout: TIMEOUT });
            ended.map(|ended| ended.code == Some(0))
        };
        let solution = Submission::Patch(self.runner.solution()?.patch);
        // Our script may not suit the repository, and then only the log can tell.
        Ok(if builds(&solution)? { !builds(&self.candidate.submission)? } else { has_error })
    }
}

fn with_status(tests: &[TestResult], status: TestStatus) -> HashSet<&str> {
    tests.iter().filter(|test| test.status == status).map(|test| test.name.as_str()).collect()
}

/// Tells whether the whole suite ran, and more than nine tenths of it passed.
fn mostly_passed(tests: &[TestResult], reference: &[TestResult]) -> bool {
    let [passed, passed_before] = [tests, reference].map(|tests| with_status(tests, TestStatus::Passed).len());
    tests.len() - with_status(tests, TestStatus::Missing).len() >= reference.len() && passed * 10 > passed_before * 9
}

/// Tells whether some of the reference's tests failed and others passed. Code that does not build loses its tests.
fn tests_told_apart(tests: &[TestResult], reference: &[TestResult]) -> bool {
    let passed_before = with_status(reference, TestStatus::Passed);
    [TestStatus::Failed, TestStatus::Passed].iter().all(|it| !with_status(tests, *it).is_disjoint(&passed_before))
}

/// An error in a test's own file is that test's complaint, so only errors in the files that we changed count.
fn has_compiler_error(log: &str, paths: &[String]) -> bool {
    let lines: Vec<_> = log.lines().collect();
    let places: Vec<_> = paths.iter().flat_map(|path| [format!("{path}:"), format!("{path}(")]).collect();
    let names_ours = |line: &&str| places.iter().any(|place| line.contains(place));
    (0..lines.len()).any(|at| COMPILER_ERROR.is_match(lines[at]) && lines[at..].iter().take(2).any(names_ours))
}

#[cfg(test)]
mod tests {
    use super::*;
    use TestStatus::{Failed, Missing, Passed};

    #[test]
    fn only_a_known_test_that_fails_beside_one_that_passes_shows_a_build() {
        let results = |all: &[(&str, TestStatus)]| {
            let result = |&(name, status): &(&str, _)| TestResult { name: name.into(), status, message: String::new() };
            Vec::from_iter(all.iter().map(result))
        };
        let shows = |tests| tests_told_apart(&results(tests), &results(&[("a", Passed), ("b", Passed)]));
        assert!(shows(&[("a", Passed), ("b", Failed)]));
        assert!(!shows(&[("a", Failed), ("b", Failed)]));
        assert!(!shows(&[("a", Passed), ("b", Missing), ("[build failed]", Failed)]));
    }
}
