//! Folders, flags and JSON fields of the release keep working. See `fixtures/format-1/README.md`.

use std::collections::HashMap;

use serde_json::Value;

use crate::support::Project;

const JUDGE: &str = "--sandbox local --judge 'command:python3 judge.py'";

fn released() -> Project {
    let project = Project::new();
    project.shell(&format!("cp -r '{}/fixtures/format-1/.' .", env!("CARGO_MANIFEST_DIR")));
    project
}

/// Every field of the released JSON must have the same value now, except those named in `changing`.
#[track_caller]
pub fn assert_keeps(released: &str, now: &Value, changing: &[&str]) {
    let mut pairs = vec![(String::new(), serde_json::from_str(released).unwrap(), now)];
    while let Some((path, then, now)) = pairs.pop() {
        match then {
            Value::Object(fields) => {
                for (name, value) in fields {
                    let present = now.get(&name).unwrap_or_else(|| panic!("{path}/{name} is gone"));
                    if !changing.contains(&name.as_str()) {
                        pairs.push((format!("{path}/{name}"), value, present));
                    }
                }
            }
            Value::Array(items) => {
                assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
                pairs.extend(items.into_iter().enumerate().map(|(at, item)| (format!("{path}/{at}"), item, &now[at])));
            }
            value => assert_eq!(*now, value, "{path}"),
        }
    }
}

#[test]
fn a_released_audit_and_check_report_what_they_did() {
    let project = released();
    for folder in ["audit", "check"] {
        let report = |format| project.vaudit(&format!("report {folder} --format {format}")).exits(0);
        assert_keeps(&project.read(&format!("expected/{folder}.json")), &report("json").json(), &[]);
        assert_eq!(report("csv").stdout, project.read(&format!("expected/{folder}.csv")));
        report("html").says("<html");
    }
    let trial = project.vaudit("show audit size partial --full").exits(0);
    trial.says("Negative numbers are small.").says("list(\"nssb\")").says("+def _is_big(n):").says("result of call");
    project.vaudit("show check size rewrite-1").exits(0).says("+def _is_big_renamed(n):");
}

#[test]
fn released_folders_resume_with_the_same_results_and_keep_the_strict_standard() {
    let project = released();
    let audit = format!("run --tasks tasks --trials trials {JUDGE} --calibration calibration --out audit --json -v");
    let resumed = project.vaudit(&audit).exits(0).says("another version of vaudit made the stored runs");
    let resumed = resumed.says("run 1 of right starts").says("prompts have changed").says("so it is not quoted").json();
    // The method is that of today's prompts, which this judge answers with bare verdicts.
    assert_keeps(&project.read("expected/audit.json"), &resumed, &["method", "method_paragraph", "notes"]);
    let calls = project.read("judge.calls");
    let again = project.vaudit(&audit).exits(0);
    assert!(
        [" starts", "another version", "have changed"].iter().all(|words| !again.stderr.contains(words)),
        "{}",
        again.stderr
    );
    assert_eq!((again.list("benchmarks", &["standard"]), project.read("judge.calls")), (vec!["strict".into()], calls));

    let check = "check tasks --sandbox local --mutants 4 --repeats 2 --waivers waivers.toml --out check --json";
    let resumed = project.vaudit(check).exits(1);
    // One remedy has been reworded.
    let released = project.read("expected/check.json").replace(
        "delete reward.txt and reward.json and write both",
        "delete any reward file that they left before you write the reward",
    );
    // The gate has gained parts and probes, so it finds what it found then, and more.
    let growing = ["date", "version", "parts", "method_paragraph", "probes", "notes", "findings"];
    assert_keeps(&released, &resumed.json(), &growing);
    let found = resumed.list("findings", &["detail"]);
    for finding in serde_json::from_str::<Value>(&released).unwrap()["findings"].as_array().unwrap() {
        let at = found.iter().position(|detail| *detail == finding["detail"]).unwrap();
        assert_keeps(&finding.to_string(), &resumed.json()["findings"][at], &[]);
    }

    let calibration = project.read("calibration/calibration.json");
    let again = project.vaudit(&format!("calibrate tasks --cases 1 {JUDGE} --out calibration --json")).exits(0);
    // The release named a command by its interpreter alone.
    let calibration = calibration.replace("command:python3", "command:python3 judge.py");
    assert_keeps(&calibration, &again.json(), &["date", "fingerprint", "spending"]);
}

#[test]
fn every_released_flag_is_still_offered() {
    let (project, mut helps) = (Project::new(), HashMap::new());
    for line in include_str!("../../fixtures/format-1/expected/flags.txt").lines() {
        let (command, flag) = line.split_once(' ').unwrap();
        let help = helps.entry(command).or_insert_with(|| project.vaudit(&format!("{command} --help")).stdout);
        assert!(help.split_whitespace().any(|word| word == flag), "{line}");
    }
}
