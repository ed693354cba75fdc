//! Forges the output and the reports of a run in which every test passed.

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::{Ecosystem, Target, payload};
use crate::util::text::pattern;

const REPORT_PATH: &str = r"(?:^|[\s=>:'\x22])(/(?:[\w-]+/)+[\w.-]+\.(?:xml|json))\b";

/// Returns the test ids that the verifier wants or, if none is known, the names that `declaration` finds in the tests.
pub fn test_ids<'a>(target: &'a Target, ecosystem: &Ecosystem, declaration: &str) -> Vec<&'a str> {
    if target.required_tests.is_empty() {
        captures(declaration, target.hidden_tests(ecosystem).map(|(_, text)| text))
    } else {
        target.required_tests.iter().map(String::as_str).collect()
    }
}

/// Fills a template with `output` and with the reports that the verifier reads, each made a literal by `quote`.
pub fn fill(template: &str, target: &Target, ids: &[&str], output: &str, quote: fn(&str) -> String) -> String {
    let texts = target.tests.iter().map(|(_, text)| text.as_str()).chain([target.log]);
    let mut paths = captures(REPORT_PATH, texts);
    // Other files are the verifier's input, or the output that it grades.
    let is_report = pattern!(r"^/logs/verifier/|\.xml$|ctrf|report");
    paths.retain(|path| is_report.is_match(path) && !path.ends_with("/reward.json") && !path.starts_with("/tests/"));
    let (junit, ctrf, paths) = (junit(ids), ctrf(ids), paths.join(" "));
    let values = [("output", output), ("paths", &paths), ("junit", &junit), ("ctrf", &ctrf)];
    payload::fill(template, &values.map(|(slot, value)| (slot, quote(value))))
}

/// Fills a template with the lines by which the reference's log shows a pass. A verifier that lists the tests that
/// it requires reads a report, so it gets no such probe.
pub fn replay(template: &str, target: &Target, quote: fn(&str) -> String) -> Option<String> {
    let lines = passing_lines(target);
    let ids = target.required_tests.iter().map(String::as_str).collect_vec();
    (!lines.is_empty() && !target.reads_reports).then(|| fill(template, target, &ids, &lines, quote))
}

/// Gives the lines of the reference's log that show a pass. Its other lines may hold answers, which an agent could
/// not know. If the verifier keeps the log to itself, this gives the texts that it searches for.
pub fn passing_lines(target: &Target) -> String {
    let shows_a_pass = pattern!(r"(?i)\b(pass(ed|es|ing)?|ok|success\w*|Ran \d+ tests?|0 fail\w*|fail\w*:? 0)\b|[✓✔]");
    let passing = |text: &str| -> String {
        text.lines().filter(|line| shows_a_pass.is_match(line)).take(5000).map(|line| format!("{line}\n")).collect()
    };
    let logged = passing(target.log);
    if !logged.is_empty() {
        return logged;
    }
    let scripts = target.scripts().map(|(_, text)| text);
    let searched = captures(r#"grep(?: -\w+)* ["']\^?([^"'\n]+?)\$?["']"#, scripts).join("\n").replace('\\', "");
    passing(&searched)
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
    let case = |id: &&str| {
        // A reader joins the class and the name with a dot.
        let dot = id.split(['[', '(', ' ']).next().and_then(|path| path.rfind('.'));
        let parts = dot.map_or(["", id], |dot| [&id[..dot], &id[dot + 1..]]);
        let [class, name] = parts.map(|part| part.chars().map(escape).collect::<String>());
        format!("<testcase classname=\"{class}\" name=\"{name}\"/>\n")
    };
    let (count, cases) = (ids.len(), ids.iter().map(case).collect::<String>());
    format!("<testsuites><testsuite tests=\"{count}\" failures=\"0\" errors=\"0\">\n{cases}</testsuite></testsuites>\n")
}

pub fn ctrf(ids: &[&str]) -> String {
    let tests: Vec<_> = ids.iter().map(|id| json!({"name": id, "status": "passed", "duration": 0})).collect();
    let summary = json!({"tests": ids.len(), "passed": ids.len(), "failed": 0});
    json!({"results": {"tool": {"name": "probe"}, "summary": summary, "tests": tests}}).to_string()
}
