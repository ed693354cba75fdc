//! Gives the judge tools with which to look at the repository. Each call gets a fresh sandbox, so its result can be
//! cached.

use std::time::Duration;

use anyhow::Result;

use crate::agent::Tools;
use crate::llm::{Masks, Tool, ToolCall};
use crate::model::{Files, Submission};
use crate::runner::{ScriptJob, ScriptOutput, TaskRunner};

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
pub(super) use parameters;

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "list",
        description: "Lists the files under a folder of the repository, such as `.`.",
        parameters: parameters!("path": "string"),
    },
    Tool {
        name: "search",
        description: "Finds an extended regular expression in the files under a path of the repository.",
        parameters: parameters!("pattern": "string", "path": "string"),
    },
    Tool {
        name: "read",
        description: "Shows up to 250 numbered lines of a file in the repository, starting at a line.",
        parameters: parameters!("path": "string", "line": "integer"),
    },
    Tool {
        name: "run",
        description: "Runs a bash command at the top of a fresh copy of the repository, for up to 2 minutes. There is \
                      no network, no git history and no hidden test, and nothing is kept from one call to the next.",
        parameters: parameters!("command": "string"),
    },
];

/// The tools, at work on the repository as one submission leaves it.
pub struct RepositoryTools<'a> {
    pub runner: &'a TaskRunner<'a>,
    pub submission: &'a Submission,
}

impl Tools for RepositoryTools<'_> {
    fn definitions(&self) -> &'static [Tool] {
        TOOLS
    }

    fn identity(&self) -> &str {
        &self.runner.setup.agent_image
    }

    fn call(&self, call: &ToolCall, _earlier: &[ToolCall]) -> Result<String> {
        arguments(call).map_or_else(Ok, |arguments| self.run(&arguments).map(describe))
    }
}

impl RepositoryTools<'_> {
    /// Runs what a judge wrote, in a sandbox where no answer is in reach. `arguments` name a tool and its inputs.
    pub fn run(&self, arguments: &[String]) -> Result<ScriptOutput> {
        let (submission, script, files) = (self.submission, include_str!("tools.sh"), &Files::new());
        let masks = Masks::of_environment();
        let arguments = &Vec::from_iter(arguments.iter().map(|argument| masks.remove(argument)));
        self.runner.run_script(&ScriptJob { submission, script, arguments, files, timeout: TIMEOUT })
    }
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

pub(super) fn describe(ScriptOutput { code, output }: ScriptOutput) -> String {
    match code {
        Some(0) => output,
        Some(code) => format!("{output}\n[exit code {code}]"),
        None => format!("{output}\n[it did not finish]"),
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
