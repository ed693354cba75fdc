//! The binary against a real Ollama, which `.ci/ollama` starts. Its tiny model proves the wiring
//! only: it repeats one verdict, whatever it is asked.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

const TASK: &[(&str, &str)] = &[
    ("tasks/greet/task.toml", "[verifier]\ntimeout_sec = 60\n"),
    ("tasks/greet/environment/Dockerfile", "FROM debian\nWORKDIR /app\nCOPY repo/ /app/\n"),
    ("tasks/greet/environment/repo/greeting.txt", "bye\n"),
    ("tasks/greet/tests/test.sh", "#!/bin/sh\ngrep -c hello /app/greeting.txt > /logs/verifier/reward.txt\n"),
    ("tasks/greet/solution/solve.sh", "#!/bin/sh\necho hello > /app/greeting.txt\n"),
    // This list and `--skip-references` leave the slow server only the questions about the trial.
    ("requirements/greet.toml", "[[requirement]]\ntext = 'It says hello.'\n"),
    ("trials/greet/a.patch", "--- a/greeting.txt\n+++ b/greeting.txt\n@@ -1 +1 @@\n-bye\n+hello\n"),
];
const INSTRUCTION: &str = "Make greeting.txt say hello.";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Protocol {
    ChatCompletions,
    Responses,
    Messages,
}

const PROTOCOLS: [Protocol; 3] = [Protocol::ChatCompletions, Protocol::Responses, Protocol::Messages];

struct Ollama {
    host: String,
    model: String,
}

impl Ollama {
    fn find() -> Self {
        let variable = |name| env::var(name).expect("export what `.ci/ollama start` prints");
        Self { host: variable("OLLAMA_HOST"), model: variable("VAUDIT_OLLAMA_MODEL") }
    }

    /// The one trial of an audit of a task with this instruction.
    fn audit(&self, protocol: Protocol, instruction: &str, max_tokens: u32) -> Value {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in TASK.iter().chain([&("tasks/greet/instruction.md", instruction)]) {
            write(&folder.path().join(path), text);
        }
        let (provider, variable, address) = match protocol {
            Protocol::ChatCompletions => ("ollama", "OLLAMA_HOST", self.host.clone()),
            Protocol::Responses => ("openai", "OPENAI_BASE_URL", format!("http://{}/v1", self.host)),
            Protocol::Messages => ("anthropic", "ANTHROPIC_BASE_URL", format!("http://{}", self.host)),
        };
        let output = Command::new(env!("CARGO_BIN_EXE_vaudit"))
            .args("run --tasks tasks --trials trials --out out --sandbox local --json".split(' '))
            .args(["--escalate", "disagreements", "--judge-steps", "0"])
            .args(["--requirements", "requirements", "--skip-references"])
            .args(["--judge", &format!("{provider}/{}", self.model), "--judge-max-tokens", &max_tokens.to_string()])
            .current_dir(&folder)
            // A developer's own keys stay out of it.
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME" || name == "TMPDIR"))
            .env(variable, address)
            .output()
            .unwrap();
        let summary: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{protocol:?}: {}", String::from_utf8_lossy(&output.stderr)));
        let trial = summary["trials"][0].clone();
        eprintln!("{protocol:?}: {trial}");
        assert_eq!(trial["verifier"], "pass");
        trial
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
fn assert_judge_error(trial: &Value, cause: &str) {
    assert!(trial["judge"].is_null() && trial["blind"].is_null(), "{trial}");
    assert_eq!(trial["excluded"], "judge_error");
    assert!(trial["reason"].as_str().unwrap().contains(cause), "{trial}");
}

/// One test, because the server is slow unless like prompts follow each other through its cache.
#[test]
fn ollama_answers_in_every_protocol_and_a_prompt_that_it_cuts_is_not_judged() {
    let ollama = Ollama::find();

    for protocol in PROTOCOLS {
        let trial = ollama.audit(protocol, INSTRUCTION, 160);
        assert_eq!(trial["judge"], "correct", "{protocol:?}");
        assert_eq!(trial["reason"], "It says hello.", "{protocol:?}");
        assert_judge_error(&ollama.audit(protocol, INSTRUCTION, 4), "the answer was cut off");
    }

    // A little over the context of 2,048 tokens, which is the harder cut to notice.
    let long = format!("{INSTRUCTION}{}", " Keep it short.".repeat(450));
    for protocol in PROTOCOLS {
        assert_judge_error(&ollama.audit(protocol, &long, 160), "OLLAMA_CONTEXT_LENGTH");
    }
}
