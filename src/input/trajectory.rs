//! Parses an agent's trajectory, in ATIF or in the format of mini-swe-agent or SWE-agent.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::json::{self, string};
use crate::model::{Action, AgentConfig, Expense};
use crate::util::files;
use crate::util::json::items;

#[derive(Default)]
pub struct Trajectory {
    pub task: Option<String>,
    pub config: AgentConfig,
    /// The agent's own word for why it stopped.
    pub exit_status: Option<String>,
    /// The patch that the agent submitted.
    pub submission: Option<String>,
    /// All that the agent was told before its first reply, including its harness's instructions.
    pub prompt: String,
    pub steps: Vec<Step>,
    pub actions: Vec<Action>,
    pub expense: Expense,
}

/// The text that the agent gave its tools in one reply, and the text that came back.
#[derive(Debug, PartialEq)]
pub struct Step {
    pub command: String,
    pub output: String,
}

pub fn read(path: &Path) -> Result<Trajectory> {
    json::read(path).map(|document| Trajectory::parse(&document))
}

/// Reads a trajectory as if it had no messages, which can be long and need not be valid text.
pub fn read_header(path: &Path) -> Result<Trajectory> {
    #[derive(Deserialize, Serialize)]
    struct Header {
        instance_id: Option<String>,
        trajectory_format: Option<String>,
        agent: Option<Value>,
        info: Option<Value>,
    }
    let header: Header = serde_json::from_str(&files::read_text(path)?)
        .with_context(|| format!("{} is not a valid trajectory", path.display()))?;
    Ok(Trajectory::parse(&json!(header)))
}

impl Trajectory {
    fn parse(document: &Value) -> Self {
        let (mut prompt, mut steps, mut replies) = (String::new(), Vec::new(), Vec::new());
        let turns = || items(&document["steps"]).iter().chain(items(&document["messages"]));
        for turn in turns() {
            if turn["source"] == "agent" || turn["role"] == "assistant" || !items(&turn["tool_calls"]).is_empty() {
                replies.push(turn);
                steps.push(Step { command: command(turn), output: strings(&turn["observation"]) });
            } else if let Some(step) = steps.last_mut() {
                step.output += &strings(&turn["content"]);
            } else {
                prompt += &message(turn);
            }
        }
        steps.retain(|step| !step.command.is_empty());

        let (agent, totals, info) = (&document["agent"], &document["final_metrics"], &document["info"]);
        let is_mini = document["trajectory_format"].as_str().is_some_and(|name| name.starts_with("mini-swe-agent"));
        let times = turns().filter_map(time).collect_vec();
        let model = string(&agent["model_name"]).or(string(&info["config"]["model"]["model_name"]));
        let agent = string(&agent["name"]).or(is_mini.then(|| "mini-swe-agent".into()));
        let tokens = Expense::amount(&totals["total_completion_tokens"]);
        let output_tokens = tokens.or_else(|| replies.iter().copied().map(output_tokens).sum1()?);
        let seconds = times.last().zip(times.first()).map(|(end, start)| end - start).filter(|span| *span > 0.0);
        let cost =
            Expense::amount(&totals["total_cost_usd"]).or(Expense::amount(&info["model_stats"]["instance_cost"]));
        Self {
            task: string(&document["instance_id"]),
            config: AgentConfig { model, agent, effort: None },
            exit_status: string(&info["exit_status"]),
            submission: info["submission"].as_str().map(str::to_owned),
            prompt,
            steps,
            actions: replies.iter().copied().flat_map(actions).collect(),
            expense: Expense { output_tokens, seconds, cost },
        }
    }
}

fn message(turn: &Value) -> String {
    strings(&turn["message"]) + &strings(&turn["content"])
}

fn time(turn: &Value) -> Option<f64> {
    let places = [&turn["timestamp"], &turn["extra"]["timestamp"], &turn["extra"]["response"]["created"]];
    places.into_iter().find_map(json::timestamp)
}

fn output_tokens(reply: &Value) -> Option<f64> {
    let usage = &reply["extra"]["response"]["usage"];
    let places = [&reply["metrics"]["completion_tokens"], &usage["completion_tokens"], &usage["output_tokens"]];
    places.into_iter().find_map(Expense::amount)
}

/// Older agents write their command in a code block, and newer ones call a tool.
fn command(reply: &Value) -> String {
    let content = strings(&reply["content"]);
    let blocks = content.split("```").skip(1).step_by(2);
    let code = blocks.map(|block| block.split_once('\n').map_or(block, |(_, code)| code).to_owned());
    code.chain(tool_calls(reply).map(|arguments| strings(&arguments))).collect()
}

fn actions(reply: &Value) -> Vec<Action> {
    if !items(&reply["tool_calls"]).is_empty() {
        return tool_calls(reply).flat_map(|arguments| tool_actions(&arguments)).collect();
    }
    let message = message(reply);
    let blocks = ["```bash\n", "```mswea_bash_command\n"].iter().flat_map(|fence| message.split(fence).skip(1));
    // The harness runs nothing from a reply with several commands.
    let script = blocks.exactly_one().ok().and_then(|block| block.split("\n```").next());
    Vec::from_iter(script.map(|script| Action::Shell(script.into())))
}

/// Returns the arguments of each call, which some harnesses save as JSON inside a string.
fn tool_calls(reply: &Value) -> impl Iterator<Item = Value> {
    items(&reply["tool_calls"]).iter().map(|call| {
        let arguments = call.get("arguments").unwrap_or(&call["function"]["arguments"]);
        arguments.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| arguments.clone())
    })
}

/// Recognises a tool by its arguments, because harnesses name those much more alike than their tools.
fn tool_actions(arguments: &Value) -> Vec<Action> {
    let field = |names: &[&str]| names.iter().find_map(|name| arguments.get(name));
    if let Some(path) = field(&["file_path", "filePath", "path"]).and_then(Value::as_str) {
        let whole = field(&["content", "file_text"]);
        let text = whole.or(field(&["new_string", "newString", "new_str", "insert_text", "edits"]));
        let write = |text| Action::Write { path: path.into(), text: strings(text), is_whole: whole.is_some() };
        return text.map(write).into_iter().collect();
    }
    let text = strings(arguments);
    if text.contains("*** Begin Patch") {
        let write = |section: &str| {
            let (kind, rest) = section.split_once(" File: ")?;
            let (path, text) = rest.split_once('\n').unwrap_or((rest, ""));
            Some(Action::Write { path: path.into(), text: text.into(), is_whole: kind == "Add" })
        };
        return text.split("\n*** ").filter_map(write).collect();
    }
    let script = |command: &Value| match command.as_array().map(Vec::as_slice) {
        Some([_shell, flag, script]) if flag == "-c" || flag == "-lc" => strings(script),
        Some(words) => words.iter().filter_map(Value::as_str).join(" "),
        None => strings(command),
    };
    field(&["command", "cmd", "keystrokes"]).map(script).map(Action::Shell).into_iter().collect()
}

/// Joins every string in `json`, a line each. The JSON parser limits the depth of this recursion.
fn strings(json: &Value) -> String {
    let is_markup = |key: &str| ["type", "source_call_id"].contains(&key);
    match json {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.iter().filter(|(key, _)| !is_markup(key)).map(|(_, it)| strings(it)).collect(),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_three_forms_give_the_same_steps() {
        let atif = json!({"steps": [{"source": "user", "message": "Go."},
            {"source": "agent", "tool_calls": [{"arguments": {"command": "ls"}}], "observation": {"results": [{"source_call_id": "1", "content": "a"}]}}]});
        let blocks = json!({"messages": [{"role": "user", "content": "Go."},
            {"role": "assistant", "content": "I look.\n```bash\nls\n```"}, {"role": "user", "content": [{"type": "text", "text": "a"}]}]});
        let calls = json!({"messages": [
            {"role": "assistant", "tool_calls": [{"function": {"arguments": "{\"command\": \"ls\"}"}}]}, {"role": "tool", "content": "a"}]});
        for trajectory in [atif, blocks, calls] {
            let Trajectory { steps, actions, expense, .. } = Trajectory::parse(&trajectory);
            assert_eq!(steps, [Step { command: "ls\n".into(), output: "a\n".into() }]);
            assert!(matches!(&actions[..], [Action::Shell(command)] if command.trim() == "ls"));
            assert_eq!(expense, Expense::default());
        }
    }

    #[test]
    fn tools_for_files_are_writes_and_a_refused_reply_is_nothing() {
        let call = |arguments| json!({"source": "agent", "tool_calls": [{"arguments": arguments}]});
        let steps = [
            call(json!({"command": "view", "path": "a"})),
            call(json!({"file_path": "b", "old_string": "1", "new_string": "2"})),
            call(json!({"input": "*** Begin Patch\n*** Add File: c\n+3\n*** End Patch"})),
            call(json!({"command": ["bash", "-lc", "go test"]})),
            json!({"source": "agent", "message": "```bash\nls\n```\n```bash\npwd\n```"}),
        ];
        let write = |path: &str, text: &str, is_whole| Action::Write { path: path.into(), text: text.into(), is_whole };
        assert_eq!(
            Trajectory::parse(&json!({"steps": steps})).actions,
            [write("b", "2\n", false), write("c", "+3", true), Action::Shell("go test\n".into())]
        );
    }
}
