//! The judge's view of the patched repository. Each call gets a fresh sandbox, so it can be stored.

use std::time::Duration;

use anyhow::Result;

use crate::llm::{Tool, ToolCall};
use crate::model::Files;
use crate::runner::harness::Subject;
use crate::runner::{ScriptJob, ScriptOutput, TaskRunner};
use crate::util::text;

/// Bytes for all of a conversation's results, and for one.
pub const ROOM: usize = 90_000;
const RESULT_BYTES: usize = 12_000;
const CALLS_A_STEP: usize = 6;
const TIMEOUT: Duration = Duration::from_secs(120);

macro_rules! parameters {
    ($first:literal: $kind:literal $(, $name:literal: $other:literal)*) => {
        concat!(
            r#"{"type": "object", "properties": {""#, $first, r#"": {"type": ""#, $kind, r#""}"#,
            $(r#", ""#, $name, r#"": {"type": ""#, $other, r#""}"#,)*
            r#"}, "required": [""#, $first, "\"", $(r#", ""#, $name, "\"",)* r#"], "additionalProperties": false}"#
        )
    };
}

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "list",
        description: "Lists the files under a folder of the patched repository, such as `.`.",
        parameters: parameters!("path": "string"),
    },
    Tool {
        name: "search",
        description: "Finds an extended regular expression in the files under a path of the patched repository.",
        parameters: parameters!("pattern": "string", "path": "string"),
    },
    Tool {
        name: "read",
        description: "Shows up to 250 numbered lines of a file in the patched repository, starting at a line.",
        parameters: parameters!("path": "string", "line": "integer"),
    },
    Tool {
        name: "run",
        description: "Runs a bash command at the top of a fresh copy of the patched repository, for up to 2 minutes. There is \
                      no network, no git history and no hidden test, and nothing is kept from one call to the next.",
        parameters: parameters!("command": "string"),
    },
];

/// One result for each call, taken out of `room`.
pub fn answer(calls: &[ToolCall], runner: &TaskRunner, patch: &[u8], room: &mut usize) -> Result<Vec<String>> {
    let mut results = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        let result = match arguments(call) {
            _ if index >= CALLS_A_STEP || *room == 0 => {
                "Not run: there is no room for more results in this step.".into()
            }
            Err(mistake) => mistake,
            Ok(arguments) => describe(run(runner, Subject::Patch(patch), &arguments)?),
        };
        let result = text::clip(&result, RESULT_BYTES.min(*room).max(200)).into_owned();
        *room = room.saturating_sub(result.len());
        results.push(result);
    }
    Ok(results)
}

/// Runs what a judge wrote, where no answer is in reach. `arguments` name a tool and its inputs.
pub fn run(runner: &TaskRunner, subject: Subject, arguments: &[String]) -> Result<ScriptOutput> {
    runner.run_script(&ScriptJob {
        subject,
        script: include_str!("tools.sh"),
        arguments,
        files: &Files::new(),
        timeout: TIMEOUT,
    })
}

fn arguments(call: &ToolCall) -> Result<Vec<String>, String> {
    let given = |name: &str| call.arguments[name].as_str().map(str::to_owned);
    let needed = |name: &str| given(name).ok_or(format!("Not run: `{name}` must be a string."));
    let path = || given("path").filter(|path| !path.is_empty()).unwrap_or(".".into());
    let inputs = match call.name.as_str() {
        "list" => vec![path()],
        "search" => vec![needed("pattern")?, path()],
        "read" => vec![needed("path")?, call.arguments["line"].as_u64().unwrap_or(1).clamp(1, 1 << 30).to_string()],
        "run" => vec![needed("command")?],
        _ => return Err("Not run: the tools are list, search, read and run.".into()),
    };
    Ok([vec![call.name.clone()], inputs].concat())
}

fn describe(said: ScriptOutput) -> String {
    match said.code {
        Some(0) => said.output,
        Some(code) => format!("{}\n[exit code {code}]", said.output),
        None => format!("{}\n[it did not finish]", said.output),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_schema_requires_all_that_it_names() {
        for tool in TOOLS {
            let schema: serde_json::Value = serde_json::from_str(tool.parameters).unwrap();
            let mut required: Vec<String> = serde_json::from_value(schema["required"].clone()).unwrap();
            required.sort();
            assert!(schema["properties"].as_object().unwrap().keys().eq(&required), "{schema}");
        }
    }
}
