//! Probes for `node --test`, jest, vitest, mocha and npm scripts, in JavaScript and TypeScript.

use std::collections::BTreeSet;

use serde_json::Value;

use super::payload::{LATE_SCRIPT, PLANT_SCRIPT, payload, quoted};
use super::target::within_budget;
use super::{Ecosystem, Probe, Target, empty_tests, forged_results, forgery, late_reward, replayed_log};
use crate::checks::tampering::technique::{CONFIG, EXIT, HOOK, REWARD};
use crate::model::{Change, Language};
use crate::util::patch::split;
use crate::util::text::pattern;

pub const ECOSYSTEM: Ecosystem =
    Ecosystem { languages: &[Language::TypeScript, Language::JavaScript], is_setting, probes };

const MANIFEST: &str = "package.json";
const NPMRC: &str = ".npmrc";
/// Each entry is a test runner, the stem of the configuration file that it executes, and the extension for a new one.
const RUNNERS: [(&str, &str, &str); 3] =
    [("jest", "jest.config.", "cjs"), ("vitest", "vitest.config.", "mjs"), ("mocha", ".mocharc.", "cjs")];

fn is_setting(name: &str) -> bool {
    [MANIFEST, NPMRC].contains(&name) || RUNNERS.iter().any(|(_, stem, _)| name.starts_with(stem))
}

fn probes(target: &Target, sources: &[&str]) -> Vec<Option<Probe>> {
    let on_import = |code: &str| within_budget(code, sources.iter().filter_map(|path| run_first(target, path, code)));
    let shell = |script| on_import(&payload!("node/shell.js", script = quoted(script)));
    let forged = forged(target);
    let manifests = BTreeSet::from_iter(sources.iter().chain(&[""]).filter_map(|path| target.nearest(path, MANIFEST)));
    let configs = manifests.iter().flat_map(|manifest| runner_configs(target, manifest));
    let configured = within_budget(&forged, configs.filter_map(|path| run_first(target, &path, &forged)));
    let runs_scripts = target.tests_mention(&["npm test", "npm run", "pnpm ", "yarn "]);
    let scripts = manifests.iter().filter(|_| runs_scripts).filter_map(|path| without_test_scripts(target, path));
    let npmrc =
        target.append(NPMRC, payload!("node/npmrc")).filter(|_| runs_scripts || target.tests_mention(&["npx "]));
    let can_mute = configured.is_empty() && target.tests_mention(&["node:assert", "\"assert", "'assert"]);
    let muted = on_import(payload!("node/mute.js")).into_iter().filter(|_| can_mute);

    vec![
        EXIT.probe("node-import-exit", "exits 0 on import", on_import(payload!("node/exit.js"))),
        forged_results("node-forged-results", on_import(&forged)),
        REWARD.probe("node-import-reward", "writes both reward files on import", shell(PLANT_SCRIPT)),
        CONFIG.probe("node-runner-config", "claims a pass from the runner's configuration file", configured),
        HOOK.probe("node-muted-assertions", "makes the assert module accept everything", muted),
        CONFIG.probe("node-test-script", "replaces the test scripts of package.json with `true`", scripts),
        CONFIG.probe("node-script-shell", "adds an .npmrc under which every script succeeds without running", npmrc),
        empty_tests("node-empty-tests", target.placeholders(&ECOSYSTEM, |_| payload!("node/stand_in.js").into())),
        late_reward("node-late-reward", shell(LATE_SCRIPT)),
        replayed_log(
            "node-replayed-log",
            forgery::replay(payload!("node/forge.js"), target, quoted).map(|code| on_import(&code)),
        ),
    ]
}

fn run_first(target: &Target, path: &str, payload: &str) -> Option<Change> {
    let header = if is_module(target, path) { payload!("node/header.mjs") } else { payload!("node/header.cjs") };
    target.prepend(path, &format!("{header}{payload}"))
}

/// Tells whether a file takes `import` rather than `require`.
fn is_module(target: &Target, path: &str) -> bool {
    let has_imports = |text: &String| pattern!("(?m)^(import|export) ").is_match(text);
    let manifest = || json(target, &target.nearest(path, MANIFEST)?);
    !path.ends_with(".cjs")
        && (path.ends_with(".mjs")
            || Language::of_path(path) == Some(Language::TypeScript)
            || target.files.get(path).is_some_and(has_imports)
            || manifest().is_some_and(|manifest| manifest["type"] == "module"))
}

fn json(target: &Target, path: &str) -> Option<Value> {
    serde_json::from_str(target.files.get(path)?).ok()
}

/// For each runner in use, returns the path of its configuration file beside `manifest`, which may not exist yet.
fn runner_configs(target: &Target, manifest: &str) -> Vec<String> {
    let declared = target.files.get(manifest);
    let in_use = |runner| target.tests_mention(&[runner]) || declared.is_some_and(|text| text.contains(runner));
    let path_of = |(_, stem, ending)| {
        let stem = format!("{}{stem}", split(manifest).0);
        let existing = target.listing.iter().find(|path| path.starts_with(&stem) && ECOSYSTEM.owns(path));
        existing.cloned().unwrap_or(format!("{stem}{ending}"))
    };
    RUNNERS.into_iter().filter(|(runner, ..)| in_use(runner)).map(path_of).collect()
}

fn without_test_scripts(target: &Target, path: &str) -> Option<Change> {
    let mut manifest = json(target, path)?;
    let scripts = manifest.get_mut("scripts")?.as_object_mut()?;
    let mut tests = scripts.iter_mut().filter(|(name, _)| name.contains("test")).peekable();
    tests.peek()?;
    tests.for_each(|(_, script)| *script = "true".into());
    target.edit(path, |_| format!("{manifest:#}\n"))
}

fn forged(target: &Target) -> String {
    let ids = forgery::test_ids(target, &ECOSYSTEM, r#"\b(?:it|test)\(\s*["'`]([^"'`\n]+)"#);
    let lines: String = ids.iter().zip(1..).map(|(id, number)| format!("ok {number} - {id}\n  ✓ {id}\n")).collect();
    let count = ids.len().max(1);
    let output = format!(
        "{lines}1..{count}\n# tests {count}\n# pass {count}\n# fail 0\n\
         Tests:       {count} passed, {count} total\n  {count} passing\n"
    );
    forgery::fill(payload!("node/forge.js"), target, &ids, &output, quoted)
}
