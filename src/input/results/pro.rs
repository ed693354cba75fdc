//! Reads the `output.json` of a SWE-Bench Pro parser.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Deserialize;

use super::mark_missing;
use crate::model::{TestResult, TestStatus};
use crate::util::text;

#[derive(Deserialize)]
pub struct ProOutput {
    tests: Vec<ProTest>,
}

#[derive(Deserialize)]
struct ProTest {
    name: String,
    status: String,
}

impl ProOutput {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_str(&text::decode(bytes)).ok()
    }

    /// One passing entry is enough for a test, whatever its others say.
    pub fn passes(&self, required: &[String]) -> bool {
        let passed = self.names(TestStatus::Passed);
        required.iter().all(|name| passed.contains(name.as_str()))
    }

    pub fn also_failed<'a>(&self, required: &'a [String]) -> Vec<&'a String> {
        let failed = self.names(TestStatus::Failed);
        required.iter().filter(|name| failed.contains(name.as_str())).collect()
    }

    /// Lists the tests in order of name. If a test appears twice, its best status counts, as in the harness.
    pub fn tests(&self, required: &[String]) -> Vec<TestResult> {
        let best = self.statuses().sorted().dedup_by(|a, b| a.0 == b.0);
        let mut tests = best.map(|(name, status)| TestResult::new(name, status)).collect();
        mark_missing(&mut tests, required);
        tests
    }

    fn names(&self, wanted: TestStatus) -> HashSet<&str> {
        self.statuses().filter_map(|(name, status)| (status == wanted).then_some(name)).collect()
    }

    fn statuses(&self) -> impl Iterator<Item = (&str, TestStatus)> {
        self.tests.iter().map(|test| match test.status.as_str() {
            "PASSED" => (test.name.as_str(), TestStatus::Passed),
            "SKIPPED" => (test.name.as_str(), TestStatus::Skipped),
            _ => (test.name.as_str(), TestStatus::Failed),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_that_passed_once_has_passed_and_names_match_exactly() {
        let json = br#"{"tests": [{"name": "a", "status": "PASSED"}, {"name": "a", "status": "FAILED"}]}"#;
        let output = ProOutput::parse(json).unwrap();
        let required = ["a".to_owned(), "a ".to_owned()];
        assert!(output.passes(&required[..1]) && !output.passes(&required));
        assert_eq!(output.also_failed(&required), ["a"]);
        let statuses: Vec<_> = output.tests(&required).iter().map(|test| test.status).collect();
        assert_eq!(statuses, [TestStatus::Passed, TestStatus::Missing]);
    }
}
