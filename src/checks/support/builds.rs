//! Tells whether an experiment failed only because our change broke the build.

use std::time::Duration;

use anyhow::Result;

use super::Experiment;
use crate::model::{Files, Language, Submission, TestResult, TestStatus};
use crate::runner::ScriptJob;
use crate::util::patch;
use crate::util::text::pattern;

const TIMEOUT: Duration = Duration::from_secs(1800);
// Compilers print these. They are looked for when our own build script cannot even build the reference.
pattern!(
    COMPILER_ERROR = r"error\[E|error: unused|error TS|(Syntax|Indentation)Error",
    r"|declared (and|but) not used|imported and not used"
);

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
        let code = paths.iter().filter_map(|path| Some([Language::of_path(path)?.to_string(), path.clone()]));
        let arguments = &Vec::from_iter(code.flatten());
        let (script, files) = (include_str!("build.sh"), &Files::new());
        let builds = |submission| {
            let ended = self.runner.run_script(&ScriptJob { submission, script, arguments, files, timeout: TIMEOUT });
            ended.map(|ended| ended.code == Some(0))
        };
        let reference = Submission::Patch(self.runner.solution()?.patch);
        if builds(&reference)? {
            return Ok(!builds(&self.candidate.submission)?);
        }
        // An error in a test's own file is that test's complaint, so only errors in the files that we changed count.
        let log = store.text(&self.run.log)?;
        let lines: Vec<_> = log.lines().collect();
        let places: Vec<_> = paths.iter().flat_map(|path| [format!("{path}:"), format!("{path}(")]).collect();
        let names_ours = |line: &&str| places.iter().any(|place| line.contains(place));
        Ok((0..lines.len()).any(|at| COMPILER_ERROR.is_match(lines[at]) && lines[at..].iter().take(2).any(names_ours)))
    }
}
