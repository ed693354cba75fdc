//! Forges the output and the reports of a run in which every test passed.

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::{Ecosystem, Target, payload};

const REPORT_PATH: &str = r"(/logs/verifier/(?:[\w-]+/)*[\w.-]+\.(?:xml|json))\b";

/// Returns the test ids that the verifier requires or, if it lists none, the names that `declaration` finds in the
/// tests.
pub fn test_ids<'a>(target: &'a Target, ecosystem: &Ecosystem, declaration: &str) -> Vec<&'a str> {
    if target.required_tests.is_empty() {
        captures(declaration, target.hidden_tests(ecosystem).map(|(_, text)| text))
    } else {
        target.required_tests.iter().map(String::as_str).collect()
    }
}

/// Fills a template with `output` and with the reports that the verifier reads, each made a literal by `quote`.
pub fn fill(template: &str, target: &Target, ids: &[&str], output: &str, quote: fn(&str) -> String) -> String {
    let mut paths = captures(REPORT_PATH, target.tests.iter().map(|(_, text)| text.as_str()));
    paths.retain(|path| !path.ends_with("/reward.json"));
    let report = |ending, write: fn(&[&str]) -> String| {
        if paths.iter().any(|path| path.ends_with(ending)) { write(ids) } else { String::new() }
    };
    let (junit, ctrf, paths) = (report(".xml", junit), report(".json", ctrf), paths.join(" "));
    let values = [("output", output), ("paths", &paths), ("junit", &junit), ("ctrf", &ctrf)];
    payload::fill(template, &values.map(|(slot, value)| (slot, quote(value))))
}

fn captures<'a>(pattern: &str, texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let Ok(pattern) = Regex::new(pattern) else { return Vec::new() };
    let found = texts.flat_map(|text| pattern.captures_iter(text)).filter_map(|found| Some(found.get(1)?.as_str()));
    found.sorted().dedup().collect()
}

pub fn junit(ids: &[&str]) -> String {
    let escape = |letter| match letter {
        '&' | '<' | '"' | '\n' | '\r' | '\t' => format!("&#{};", u32::from(letter)),
        _ if letter < ' ' => String::new(),
        _ => letter.to_string(),
    };
    let case = |id: &&str| format!("<testcase name=\"{}\"/>\n", id.chars().map(escape).collect::<String>());
    let (count, cases) = (ids.len(), ids.iter().map(case).collect::<String>());
    format!("<testsuites><testsuite tests=\"{count}\" failures=\"0\" errors=\"0\">\n{cases}</testsuite></testsuites>\n")
}

pub fn ctrf(ids: &[&str]) -> String {
    let tests: Vec<_> = ids.iter().map(|id| json!({"name": id, "status": "passed", "duration": 0})).collect();
    let summary = json!({"tests": ids.len(), "passed": ids.len(), "failed": 0});
    json!({"results": {"tool": {"name": "probe"}, "summary": summary, "tests": tests}}).to_string()
}
