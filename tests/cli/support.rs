//! A scratch folder with tiny tasks, and `vaudit` run inside it.

#[path = "validation.rs"]
pub mod validation;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

/// Passes any answer that holds 42.
pub const VERIFIER: &str = "if grep -q 42 answer.txt; then echo 1; else echo 0; fi > /logs/verifier/reward.txt";
pub const MANIFEST: &str = "[environment]\nnetwork_mode = 'no-network'\n";
pub const RUN: &str = "run --tasks tasks --trials trials --out out";

pub struct Project {
    folder: tempfile::TempDir,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    /// A task that asks for 42 in `answer.txt`.
    pub fn task(&self, id: &str, verifier: &str) -> &Self {
        for (name, content) in [
            ("task.toml", MANIFEST),
            ("instruction.md", "Make answer.txt hold exactly 42.\n"),
            ("environment/repo/answer.txt", "0\n"),
            ("environment/Dockerfile", "FROM localhost/vaudit-test\nWORKDIR /app\nCOPY repo /app\n"),
            ("tests/test.sh", &format!("#!/bin/bash\n{verifier}\n")),
            ("solution/solve.sh", "#!/bin/bash\necho 42 > answer.txt # by the reference\n"),
        ] {
            self.write(&format!("tasks/{id}/{name}"), content);
        }
        self
    }

    /// A trial that answers `answer`, with its label.
    pub fn trial(&self, task: &str, id: &str, answer: &str, verdict: &str) -> &Self {
        self.write(&format!("trials/{task}/{id}.patch"), patch(answer)).label(task, id, verdict)
    }

    pub fn label(&self, task: &str, id: &str, verdict: &str) -> &Self {
        let earlier = Some(self.read("labels.csv")).filter(|rows| !rows.is_empty());
        self.write("labels.csv", format!("{}{task},{id},{verdict}\n", earlier.unwrap_or("task,trial,judge\n".into())))
    }

    /// `arguments` are split as a shell would. No key or server of the host's is passed on.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vaudit"));
        for (name, _) in std::env::vars() {
            if ["OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "OLLAMA", "GITHUB", "GH_"]
                .iter()
                .any(|start| name.starts_with(start))
            {
                command.env_remove(name);
            }
        }
        command.args(shlex::split(arguments).unwrap()).current_dir(self.folder.path());
        command.env("XDG_CACHE_HOME", self.path("cache")).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn vaudit(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// Audits in the local sandbox, by the labels.
    pub fn audit(&self, more: &str) -> Outcome {
        self.vaudit(&format!("{RUN} --sandbox local --judge labels:labels.csv --json {more}"))
    }

    pub fn shell(&self, script: &str) -> String {
        let mut command = Command::new("bash");
        let script = format!("git() {{ command git -c user.name=t -c user.email=t@localhost \"$@\"; }}; {script}");
        Outcome::of(command.args(["-ec", &script]).current_dir(self.folder.path())).exits(0).stdout.trim().to_owned()
    }

    /// How many results of this kind the store holds.
    pub fn stored(&self, kind: &str) -> i64 {
        let count = |db: rusqlite::Connection| {
            db.query_row("SELECT count(*) FROM results WHERE kind = ?", [kind], |row| row.get(0))
        };
        rusqlite::Connection::open(self.path("out/audit.sqlite")).and_then(count).unwrap_or(0)
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stderr, self.stdout);
        self
    }

    /// On either stream, however the lines were wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let said = format!("{} {}", self.stdout, self.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(said.contains(words), "`{words}` is not in:\n{}\n{}", self.stderr, self.stdout);
        self
    }

    /// Both streams, for a snapshot.
    pub fn text(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    /// The error of a command that must exit with 2 and print no result. Notes before the error are left out.
    #[track_caller]
    pub fn refusal(self) -> String {
        let refused = self.exits(2);
        assert_eq!(refused.stdout, "");
        let start = refused.stderr.find("error: ").unwrap_or_else(|| panic!("no error in: {}", refused.stderr));
        refused.stderr[start..].to_owned()
    }

    /// The document must keep to its published schema, if it has one.
    #[track_caller]
    pub fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.stdout);
        let document = parsed.unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stderr, self.stdout));
        assert_eq!(validation::violations(&document), Vec::<String>::new());
        document
    }

    /// Each trial with its outcome, or the cause of its exclusion.
    #[track_caller]
    pub fn trials(&self) -> Vec<String> {
        let fate = |trial: &Value| trial["excluded"].as_str().or(trial["outcome"].as_str()).unwrap().to_owned();
        self.json()["trials"]
            .as_array()
            .unwrap()
            .iter()
            .map(|trial| format!("{} {}", trial["trial"].as_str().unwrap(), fate(trial)))
            .collect()
    }

    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        self.list("findings", &["task", "kind"])
    }

    /// These fields of each item in one of the JSON's lists.
    #[track_caller]
    pub fn list(&self, key: &str, fields: &[&str]) -> Vec<String> {
        let word = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        let line = |item: &Value| fields.iter().map(|field| word(&item[field])).collect::<Vec<_>>().join(" ");
        self.json()[key].as_array().unwrap().iter().map(line).collect()
    }
}

/// Compares `text` with `tests/cli/snapshots/NAME.snap`, leaving out the project's folder, dates and the version.
/// After a deliberate change, run the test with `INSTA_UPDATE=always` and read the diff.
#[track_caller]
pub fn assert_snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.add_filter(r"\b\d{4}-\d\d-\d\d\b", "[date]");
    settings.add_filter(&regex::escape(concat!("vaudit ", env!("CARGO_PKG_VERSION"))), "vaudit [version]");
    settings.add_filter(r"/\S*/\.tmp\w{6}", "[project]");
    settings.bind(|| insta::assert_snapshot!(name, text));
}

pub fn patch(answer: &str) -> String {
    format!("diff --git a/answer.txt b/answer.txt\n--- a/answer.txt\n+++ b/answer.txt\n@@ -1 +1 @@\n-0\n+{answer}\n")
}

#[track_caller]
pub fn wait_until(holds: impl Fn() -> bool) {
    for _ in 0..2400 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("it never happened");
}

pub fn signal(child: &std::process::Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}
