//! The `output.json` of a SWE-Bench Pro parser.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::mark_missing;
use crate::model::{TestResult, TestStatus};
use crate::util::text;

#[derive(Deserialize)]
pub struct ProOutput {
    tests: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    status: String,
}

impl Entry {
    fn status(&self) -> TestStatus {
        match self.status.as_str() {
            "PASSED" => TestStatus::Passed,
            "SKIPPED" => TestStatus::Skipped,
            _ => TestStatus::Failed,
        }
    }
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

    /// In order of name. Of duplicates the best counts, as in the harness.
    pub fn tests(&self, required: &[String]) -> Vec<TestResult> {
        let mut best = BTreeMap::new();
        for entry in &self.tests {
            let status = best.entry(entry.name.clone()).or_insert(entry.status());
            *status = entry.status().min(*status);
        }
        let mut tests =
            best.into_iter().map(|(name, status)| TestResult { name, status, message: String::new() }).collect();
        mark_missing(&mut tests, required);
        tests
    }

    fn names(&self, status: TestStatus) -> HashSet<&str> {
        self.tests.iter().filter(|entry| entry.status() == status).map(|entry| entry.name.as_str()).collect()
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
