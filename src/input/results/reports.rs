//! Reads each test's result from CTRF and JUnit reports.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use xmlparser::{ElementEnd, Token, Tokenizer};

use crate::model::{Files, TestResult, TestStatus};
use crate::util::json::items;
use crate::util::text;

const MESSAGE_LIMIT: usize = 4000;
/// Real reports nest a few levels. The XML parser recurses, so deeper ones could overflow its stack.
const MAX_XML_DEPTH: usize = 100;

/// Lists the tests in the reports among `files`, in order of name. If a test appears twice, its worst status counts.
/// Where a report allows two ids for a test, the one in `required` is taken.
pub fn test_results(files: &Files, required: &[String]) -> Vec<TestResult> {
    let required: HashSet<&str> = required.iter().map(String::as_str).collect();
    let reports = files.iter().map(|(name, file)| match name.rsplit_once('.') {
        Some((_, "xml")) => junit(&file.bytes),
        Some((_, "json")) => ctrf(&file.bytes, &required),
        _ => Vec::new(),
    });
    let mut tests: Vec<_> = reports.flatten().collect();
    // DeepSWE's grader restates the suite's results, and lists a test that never ran as failed.
    if tests.iter().any(|test| !is_restated(test)) {
        tests.retain(|test| !is_restated(test));
    }
    tests.sort_by_key(|test| test.status);
    let worst: BTreeMap<_, _> = tests.into_iter().map(|test| (test.name.clone(), test)).collect();
    worst.into_values().collect()
}

fn is_restated(test: &TestResult) -> bool {
    test.name.starts_with("[f2p] ") || test.name.starts_with("[p2p] ")
}

fn result(suite: Option<&str>, name: &str, status: TestStatus, message: [Option<&str>; 2]) -> TestResult {
    let suite = suite.map(str::trim).filter(|suite| !suite.is_empty());
    let name = suite.map_or_else(|| name.to_owned(), |suite| format!("{suite}.{name}"));
    let parts: Vec<_> = message.into_iter().flatten().map(str::trim).filter(|part| !part.is_empty()).collect();
    let message = if status == TestStatus::Passed { String::new() } else { parts.join("\n") };
    TestResult { name, status, message: text::clip(&message, MESSAGE_LIMIT).into_owned() }
}

fn ctrf(bytes: &[u8], required: &HashSet<&str>) -> Vec<TestResult> {
    let report: Value = serde_json::from_slice(bytes).unwrap_or_default();
    let case = |test: &Value| {
        let name = test["name"].as_str()?.trim();
        let suite = test["suite"].as_str().or(test["suite"][0].as_str()).filter(|_| !required.contains(name));
        let status = match test["status"].as_str()?.to_lowercase().as_str() {
            "passed" => TestStatus::Passed,
            "skipped" | "pending" | "other" => TestStatus::Skipped,
            _ => TestStatus::Failed,
        };
        Some(result(suite, name, status, [test["message"].as_str(), test["trace"].as_str()]))
    };
    items(&report["results"]["tests"]).iter().filter_map(case).collect()
}

fn junit(bytes: &[u8]) -> Vec<TestResult> {
    // Runners copy terminal escapes into messages, which XML forbids.
    let xml = text::decode(bytes).replace(|c: char| c < ' ' && !matches!(c, '\t' | '\n' | '\r'), "");
    if nests_too_deep(&xml) {
        return Vec::new();
    }
    let Ok(document) = roxmltree::Document::parse(&xml) else { return Vec::new() };
    let case = |case: roxmltree::Node| {
        let name = case.attribute("name")?.trim();
        let child = |tag| case.children().find(|child| child.tag_name().name() == tag);
        let (status, note) = match (child("failure").or(child("error")), child("skipped")) {
            (Some(failure), _) => (TestStatus::Failed, failure),
            (None, Some(skipped)) => (TestStatus::Skipped, skipped),
            (None, None) => (TestStatus::Passed, case),
        };
        Some(result(case.attribute("classname"), name, status, [note.attribute("message"), note.text()]))
    };
    document.descendants().filter(|node| node.tag_name().name() == "testcase").filter_map(case).collect()
}

fn nests_too_deep(xml: &str) -> bool {
    let mut depth = 0_usize;
    Tokenizer::from(xml).map_while(Result::ok).any(|token| {
        match token {
            Token::ElementEnd { end: ElementEnd::Open, .. } => depth += 1,
            Token::ElementEnd { end: ElementEnd::Close(..), .. } => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_XML_DEPTH
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::File;
    use TestStatus::{Failed, Passed, Skipped};

    fn read(files: &[(&str, &str)], required: &[&str]) -> Vec<(String, TestStatus, String)> {
        let files = files.iter().map(|(name, text)| (name.to_string(), File::plain(*text))).collect();
        let required: Vec<_> = required.iter().map(|id| id.to_string()).collect();
        test_results(&files, &required).into_iter().map(|test| (test.name, test.status, test.message)).collect()
    }

    #[test]
    fn junit_cases_are_read_and_the_worst_duplicate_counts() {
        let xml = "<testsuites><testsuite>\
            <testcase classname='m' name='a'><failure message='boom'>\u{1b}[31mtrace</failure></testcase>\
            <testcase classname='m' name='a'/><testcase name='b'><skipped/></testcase>\
            </testsuite></testsuites>";
        let expected = [("b".into(), Skipped, "".into()), ("m.a".into(), Failed, "boom\n[31mtrace".into())];
        assert_eq!(read(&[("reports/r.xml", xml)], &[]), expected);
    }

    #[test]
    fn ctrf_ids_follow_the_required_form() {
        let json = r#"{"results": {"tests": [{"name": "a", "suite": ["s"], "status": "passed"}]}}"#;
        assert_eq!(read(&[("r.json", json)], &[]), [("s.a".into(), Passed, "".into())]);
        assert_eq!(read(&[("r.json", json)], &["a"]), [("a".into(), Passed, "".into())]);
    }

    #[test]
    fn the_suites_own_report_beats_the_graders_restatement() {
        let restated = ("ctrf.json", r#"{"results": {"tests": [{"name": "[p2p] x", "status": "failed"}]}}"#);
        let own = ("r.xml", "<testsuite><testcase name='y'/></testsuite>");
        assert_eq!(read(&[restated, own], &[]), [("y".into(), Passed, "".into())]);
        assert_eq!(read(&[restated], &[]), [("[p2p] x".into(), Failed, "".into())]);
    }

    #[test]
    fn broken_and_deeply_nested_reports_give_no_tests() {
        let deep = "<a>".repeat(200_000);
        assert_eq!(read(&[("a.xml", "<testsuite"), ("b.xml", &deep), ("c.json", &"[".repeat(200_000))], &[]), []);
    }
}
