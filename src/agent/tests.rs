//! Tests the loop with a prompt, an answer type and tools that have nothing to do with verdicts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::*;
use crate::config::JudgeSettings;
use crate::llm::{self, Connection};
use crate::runner::Slots;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Count(u64);

impl Answer for Count {
    const NAME: &str = "count";
    const ESSENTIALS: &str = "a count";
    const SCHEMA: &str = "{}";

    fn from_json(object: &Value, _: &str) -> Option<Result<Self, String>> {
        object["count"].as_u64().map(Self).map(Ok)
    }
}

impl Prompt for &str {
    fn render(&self, _: usize, _: usize) -> Result<Rendered> {
        Ok(Rendered { opening: Request { input: self.to_string(), ..Request::default() }, ..Rendered::default() })
    }

    fn identity(&self) -> String {
        String::new()
    }
}

struct Abacus;

impl Tools for Abacus {
    fn definitions(&self) -> &'static [Tool] {
        &[Tool { name: "add", description: "Adds.", parameters: "{}" }]
    }

    fn identity(&self) -> &str {
        "abacus"
    }

    fn call(&self, call: &ToolCall, _: &[ToolCall]) -> Result<String> {
        Ok(format!("{} gave seven", call.name))
    }
}

#[test]
fn any_answer_type_gets_tools_retries_and_the_cache() {
    let script = r#"case $(cat) in
        *'could not be used'*) echo '{"count": 7}' ;;
        *'add gave seven'*) echo 'About seven.' ;;
        *) echo '{"tool_calls": [{"name": "add"}]}' ;;
    esac"#;
    let spec = JudgeSpec::Command(script.into());
    let budget = Arc::new(Budget::new(&JudgeSettings::new(vec![spec.clone()])).unwrap());
    let agent = Agent::new(&spec, llm::connect(&spec, &Connection::default()).unwrap(), 0, 4, budget);
    let (store, cancel) = (Store::temporary().unwrap(), Default::default());
    let context = RunContext::new(&store, &cancel, Slots::fixed(1));
    for _ in 0..2 {
        assert_eq!(agent.ask::<Count>(&"How many?", Some(&Abacus), &context).unwrap(), Count(7));
        assert_eq!(spending(&store).unwrap()[0].calls, 3);
    }
}

#[test]
fn a_draft_in_the_reasoning_is_no_answer() {
    for (reply, count) in [
        (r#"<think>Maybe {"count": 1} but wait"#, None),
        ("Let me see.\n<thinking>\n{\"count\": 1}", None),
        (r#"<think>Hm.</think><think>{"count": 1}"#, None),
        (r#" <think>{"count": 1}</think> {"count": 2}"#, Some(Count(2))),
        (r#"{"count": 2, "of": "<think> tags"}"#, Some(Count(2))),
    ] {
        assert_eq!(parse(reply, "").ok(), count, "{reply}");
    }
}
