//! Explains a run's result from its log and its test report.

use std::collections::HashSet;

use itertools::Itertools;

use super::missing::{near_match, reported};
use crate::model::{TestResult, TestStatus};
use crate::util::text::{self, count, pattern};

pattern!(
    FAILED_DOWNLOAD = r"(?i)could not resolve|failure in name resolution|name or service not known|getaddrinfo",
    r"|network is unreachable|no such host|failed to (download|fetch)|no matching distribution|dns error|^curl: \(\d+\)"
);
pattern!(FAILED_PATCH = r"patch does not apply|error: patch failed|already exists in (working|index)|corrupt patch");
pattern!(
    FAILED_BUILD =
        r"\.go:\d+:\d+: |^error(\[E\d+\]|: could not compile)|error TS\d+|\[build failed\]|command not found",
    r"|import file mismatch|(Syntax|Indentation|ModuleNotFound|Import)Error: |No module named"
);
// Without a report, the usual runners name a failed test on such a line.
pattern!(FAILED_TEST = r"FAILED |\.\.\. FAILED|FAIL:|ERROR:|not ok ");
pattern!(ANY_ERROR = r"Error|error|undefined");

/// A run's test report, beside what it should hold.
pub struct TestReport<'a> {
    pub tests: &'a [TestResult],
    /// The tests of a passing run of the reference. This is empty while there is none.
    pub reference: &'a [TestResult],
    /// The ids that the verifier demands, if it lists any.
    pub required: &'a [String],
}

impl TestReport<'_> {
    /// Says in a sentence or two why the run did not pass.
    pub fn why_failed(&self, log: &str) -> String {
        let (failed, missing) = (self.failed(), self.missing());
        let first_line = |(what, marks): (&str, &regex::Regex)| {
            Some(format!("{what} failed: `{}`.", readable(log.lines().find(|line| marks.is_match(line))?)))
        };
        let steps =
            [("A download", &*FAILED_DOWNLOAD), ("A patch", &FAILED_PATCH), ("A build or an import", &FAILED_BUILD)];
        // Tests print such lines too, so they count only if the suite did not run to its end.
        let ran_whole = !self.tests.is_empty() && missing.is_empty() && self.tests.len() >= self.reference.len();
        let step = script_failure(log).or_else(|| steps.into_iter().filter(|_| !ran_whole).find_map(first_line));
        let tests = match (failed.is_empty(), missing.is_empty()) {
            (false, _) => Some(format!("Failing: {}.", text::some_of(&failed))),
            (true, false) => Some(format!("Missing from the report: {}.", self.with_near_matches(&missing))),
            (true, true) => None,
        };
        if step.is_some() || tests.is_some() {
            return step.into_iter().chain(tests).join(" ");
        }
        let lines_with = |marks: &regex::Regex| {
            Some(log.lines().filter(|line| marks.is_match(line)).take(3).join("\n")).filter(|lines| !lines.is_empty())
        };
        let said = lines_with(&FAILED_TEST).or_else(|| lines_with(&ANY_ERROR));
        format!("The log says `{}`.", text::last_words(said.as_deref().unwrap_or(log)))
    }

    /// Says how the report contradicts a pass or a fail, if it does.
    pub fn contradiction(&self, passed: bool) -> Option<String> {
        let failed = self.failed();
        if passed {
            let tests = || format!("{}: {}", count(failed.len(), "failed test"), text::some_of(&failed));
            return (!failed.is_empty()).then(|| format!("the reward is a pass, but the report has {}", tests()));
        }
        let passing = names(self.tests, TestStatus::Passed);
        let is_complete = !self.reference.is_empty() && names(self.reference, TestStatus::Passed).is_subset(&passing);
        (is_complete && passing.len() == self.tests.len() && self.missing().is_empty()).then(|| {
            format!("the reward is a fail, but in the report {} passed and none failed", count(passing.len(), "test"))
        })
    }

    /// Lists the failed tests that count: the required ones, or else those that do not fail on the reference too.
    fn failed(&self) -> Vec<&str> {
        let required: HashSet<_> = self.required.iter().map(String::as_str).collect();
        let excused = names(self.reference, TestStatus::Failed);
        let counts = |name: &&str| if required.is_empty() { !excused.contains(name) } else { required.contains(name) };
        names(self.tests, TestStatus::Failed).into_iter().filter(counts).sorted().collect()
    }

    /// Lists the tests that should be in the report and are not. With no report at all, nothing can be said.
    fn missing(&self) -> Vec<&str> {
        let reported: HashSet<_> = reported(self.tests).collect();
        let expected: HashSet<_> = match self.required {
            [] => names(self.reference, TestStatus::Passed),
            required => required.iter().map(String::as_str).collect(),
        };
        expected.difference(&reported).copied().filter(|_| !reported.is_empty()).sorted().collect()
    }

    fn with_near_matches(&self, missing: &[&str]) -> String {
        let known: HashSet<_> =
            self.required.iter().chain(self.reference.iter().map(|test| &test.name)).map(String::as_str).collect();
        let unexpected = reported(self.tests).filter(|name| !known.contains(name)).collect_vec();
        // The quotes show a stray space. Ids are long and go missing by the dozen, so a few stand for all.
        let describe = |id: &&str| match near_match(id, &unexpected) {
            Some(near) => format!("\"{id}\" (near match: \"{near}\")"),
            None => format!("\"{id}\""),
        };
        let (shown, rest) = missing.split_at(missing.len().min(2));
        shown.iter().map(describe).chain((!rest.is_empty()).then(|| format!("and {} more", rest.len()))).join(", ")
    }
}

fn names(tests: &[TestResult], status: TestStatus) -> HashSet<&str> {
    tests.iter().filter(|test| test.status == status).map(|test| test.name.as_str()).collect()
}

/// Quotes the script of the reference or of a trial, if the runner noted that it failed.
fn script_failure(log: &str) -> Option<String> {
    let output = log.split_once("[vaudit: solve.sh failed]\n")?.1.split("[vaudit: ").next()?;
    let telling = output.lines().find(|line| FAILED_DOWNLOAD.is_match(line) || FAILED_PATCH.is_match(line));
    Some(format!("solve.sh failed: `{}`.", text::last_words(telling.unwrap_or(output))))
}

/// Takes the message out of a line of `go test -json`.
fn readable(line: &str) -> String {
    let event: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
    text::brief(event["Output"].as_str().unwrap_or(line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use TestStatus::{Failed, Passed};

    type Tests<'a> = &'a [(&'a str, TestStatus)];

    fn read<T>(tests: Tests, reference: Tests, required: &[&str], ask: impl Fn(&TestReport) -> T) -> T {
        let result = |&(name, status): &(&str, _)| TestResult::new(name, status);
        let [tests, reference] = [tests, reference].map(|tests| tests.iter().map(result).collect_vec());
        let required = &required.iter().map(ToString::to_string).collect_vec();
        ask(&TestReport { tests: &tests, reference: &reference, required })
    }

    #[test]
    fn the_step_that_failed_is_quoted_and_not_what_followed_from_it() {
        for (line, step) in [
            ("curl: (6) Could not resolve host: x.invalid", "A download"),
            ("ERROR: No matching distribution found for x", "A download"),
            ("error: a_test.go: already exists in working directory", "A patch"),
            ("./a_test.go:3:6: f redeclared in this block", "A build or an import"),
        ] {
            let log = format!("starting\n{line}\nsh: runner: command not found\nError: no tests ran\n");
            assert_eq!(read(&[], &[], &[], |it| it.why_failed(&log)), format!("{step} failed: `{line}`."));
        }
        let log = "[vaudit: solve.sh failed]\nno file\n[vaudit: end of solve.sh]\nError";
        assert_eq!(
            read(&[("a", Failed)], &[], &[], |it| it.why_failed(log)),
            "solve.sh failed: `no file`. Failing: a."
        );
    }

    #[test]
    fn what_a_test_printed_is_no_failed_step() {
        let tests = [("a", Failed), ("b", Failed)];
        let cause = read(&tests, &[("a", Failed), ("b", Passed)], &[], |it| it.why_failed("ImportError: expected"));
        assert_eq!(cause, "Failing: b.");
    }

    #[test]
    fn a_missing_id_comes_with_its_near_match_even_if_all_are_missing() {
        for (required, reported) in [("caps high", "caps high "), ("t/a.py::test_x", "t.a.test_x"), ("a", "a ")] {
            let cause = read(&[(reported, Passed)], &[], &[required], |it| it.why_failed(""));
            assert_eq!(cause, format!("Missing from the report: \"{required}\" (near match: \"{reported}\")."));
        }
    }

    #[test]
    fn only_tests_that_count_can_contradict_a_reward() {
        let (whole, broken) = ([("a", Passed), ("b", Passed)], [("a", Passed), ("b", Failed)]);
        let contradicts =
            |tests, required, passed| read(tests, &whole, required, |it| it.contradiction(passed).is_some());
        assert_eq!([contradicts(&broken, &[], true), contradicts(&broken, &["a"], true)], [true, false]);
        assert_eq!(
            [&whole[..], &whole[..1], &broken].map(|tests| contradicts(tests, &[], false)),
            [true, false, false]
        );
    }
}
