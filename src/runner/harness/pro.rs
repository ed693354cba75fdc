//! Runs a verifier as SWE-Bench Pro's harness does, which goes on after any failure and reads every error as a fail.

use anyhow::{Context, Result, ensure};

use super::{MAX_LOG_BYTES, Observation, PreparedTask, RunOptions};
use crate::input::results::ProOutput;
use crate::model::{Ending, File, Files, Grade, Pro, Rewards};
use crate::sandbox::{Script, archive};
use crate::util::process::Exit;
use crate::util::{patch, text};

const NOT_APPLIED: &str = "The patch did not apply, and the harness ran the tests without it.";
const NO_TESTS: &str = "The command that puts the hidden tests in place failed, and the harness went on.";

pub fn run(prepared: &PreparedTask, pro: &Pro, patch: &[u8], options: RunOptions) -> Result<Observation> {
    let verifier = prepared.task.verifier();
    let (textual, dropped) = without_binaries(patch);
    let mut files: Files = verifier.tests.files().collect();
    files.retain(|name, _| [Pro::RUN_SCRIPT, Pro::PARSER].contains(&name.as_str()));
    files.insert("patch.diff".into(), File::plain(textual.as_slice()));
    files.insert("entryscript.sh".into(), File::plain(entry_script(pro)));

    let session = prepared.last_verifier().start(prepared.cancel)?;
    session.put(&files.into_iter().map(|(name, file)| (format!("workspace/{name}"), file)).collect())?;
    session.run_checked(&Script::new("chmod 777 /workspace").root())?;
    let limit = [MAX_LOG_BYTES.to_string()];
    let script = Script::new(include_str!("scripts/pro_run.sh")).arguments(&limit).timeout(options.time_limit);
    let tested = options.caches.around(&session, None, || session.run(&script))?;
    // This also shows that the sandbox outlived the run: if not, the run says nothing of the patch.
    let collected = session
        .run_checked(&Script::new(include_str!("scripts/pro_collect.sh")).root())
        .context("cannot collect the verifier's results")?;
    let (left, log) = (archive::unpack(&collected.stdout)?, String::from_utf8_lossy(&collected.stderr).into_owned());
    let started = left.contains_key("entry.log") || matches!(tested.exit, Exit::Code(0) | Exit::TimedOut);
    ensure!(started, "cannot run the entry script: {}", tested.complaint());

    let mut quirks = failed_steps(&left, &textual);
    if tested.exit == Exit::TimedOut {
        return Ok(Observation::cut_short(Ending::TimedOut, log, quirks));
    }
    if left.contains_key("flooded") {
        return Ok(Observation::flooded(log));
    }
    let required = &verifier.required_tests;
    let output = left.get("output.json").and_then(|file| ProOutput::parse(&file.bytes));
    let passed = output.as_ref().is_some_and(|output| output.passes(required));
    if dropped > 0 && !passed {
        quirks.push(format!("The harness dropped {} from the patch.", text::count(dropped, "binary file")));
    }
    quirks.extend(match &output {
        None => Some("The parser left no usable output.json, which the harness counts as a fail.".into()),
        Some(_) if required.is_empty() => Some("The row requires no test, so any patch passes.".into()),
        Some(output) => Some(output.also_failed(required)).filter(|both| passed && !both.is_empty()).map(|both| {
            let both = text::some_of(&both);
            format!("Required tests both passed and failed, which the harness counts as passed: {both}.")
        }),
    });
    let tests = output.map(|output| output.tests(required)).unwrap_or_default();
    Ok(Observation::new(Ending::Finished(Rewards::verdict(Grade::of(passed))), log, tests, quirks))
}

/// Repeats the harness's steps, unquoted as they are there, and leaves a mark for each failure that it ignores.
fn entry_script(Pro { base_commit, exports, install_tests, selection, .. }: &Pro) -> String {
    format!(
        "{exports}\n\
         cd /app\n\
         git reset --hard {base_commit}\n\
         git checkout {base_commit}\n\
         git apply -v /workspace/patch.diff || : >/workspace/not-applied\n\
         {install_tests}\n\
         [ $? = 0 ] || : >/workspace/no-tests\n\
         bash /workspace/run_script.sh {selection} >/workspace/stdout.log 2>/workspace/stderr.log\n\
         python /workspace/parser.py /workspace/stdout.log /workspace/stderr.log /workspace/output.json\n"
    )
}

fn failed_steps(left: &Files, patch: &[u8]) -> Vec<String> {
    let not_applied = (left.contains_key("not-applied") && !patch::is_empty(patch)).then_some(NOT_APPLIED);
    not_applied.into_iter().chain(left.contains_key("no-tests").then_some(NO_TESTS)).map(str::to_owned).collect()
}

/// Gives the patch as the harness applies it, and the number of binary files that it lost.
fn without_binaries(patch: &[u8]) -> (Vec<u8>, usize) {
    let lines: Vec<_> = patch.split_inclusive(|&byte| byte == b'\n').collect();
    let marks_binary = |line: &&[u8]| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line == b"GIT binary patch"
            || line.strip_prefix(b"Binary files ").is_some_and(|rest| rest.ends_with(b" differ"))
    };
    let sections = lines.chunk_by(|_, next| !next.starts_with(b"diff --git "));
    let (binary, textual): (Vec<_>, Vec<_>) = sections.partition(|section| section.iter().any(marks_binary));
    (textual.concat().concat(), binary.len())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::config::SandboxSettings;
    use crate::input::tasks;
    use crate::model::Submission;
    use crate::sandbox;
    use crate::util::cancel::Cancel;

    #[test]
    fn work_has_the_variables_and_no_hidden_tests_and_a_run_names_what_failed() {
        let rows = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/swebench/pro");
        let task = tasks::find(&rows, &Default::default()).unwrap()[0].load(&Default::default()).unwrap();
        let task = task.with_test_file(Pro::PARSER, File::plain(""));
        // This workspace lacks the commit that holds the hidden tests.
        let workspaces = tempfile::tempdir().unwrap();
        std::fs::create_dir(workspaces.path().join(&task.id)).unwrap();
        std::fs::write(workspaces.path().join(&task.id).join("answer.txt"), "0\n").unwrap();
        let (folders, cancel) = (
            SandboxSettings {
                backend: Some("local".into()),
                workspaces: Some(workspaces.path().into()),
                ..Default::default()
            },
            Cancel::default(),
        );
        let sandboxes = sandbox::open(&folders, &cancel).unwrap();
        let prepared = PreparedTask::new(&task, sandboxes[0].as_ref(), Default::default(), &cancel).unwrap();

        let script = r#"echo "$GREETING" "$1" *; test ! -e /workspace"#;
        let said =
            prepared.start().unwrap().run(script, &["in".into()], &Files::new(), task.verifier().timeout).unwrap();
        assert_eq!(said, (Exit::Code(0), "two words in answer.txt\n".into()));

        let Observation { ending, quirks, .. } = prepared.run(&Submission::Reference, RunOptions::of(&task)).unwrap();
        assert_eq!(ending, Ending::Finished(Rewards::verdict(Grade::Fail)));
        assert!(
            matches!(&quirks[..], [a, b] if a.contains("hidden tests") && b.contains("no usable output")),
            "{quirks:?}"
        );
    }

    #[test]
    fn binary_sections_go_and_all_other_bytes_stay() {
        let text = b"diff --git a/t b/t\n@@ -1 +1 @@\n-\xe9\r\n+GIT binary patch\r\n".as_slice();
        let literal = b"diff --git a/p b/p\nGIT binary patch\nliteral 1\nIcmZ\n\n".as_slice();
        let named = b"diff --git a/q b/q\nBinary files a/q and b/q differ".as_slice();
        assert_eq!(without_binaries(&[literal, text, named].concat()), (text.to_vec(), 2));
        assert_eq!(without_binaries(b""), (Vec::new(), 0));
    }
}
