//! What an agent ran and saw, from an ATIF or a mini-swe-agent trajectory.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::model::Expense;
use crate::util::files;

#[derive(Debug, Default, PartialEq)]
pub struct Step {
    /// All the text that the agent gave its tools.
    pub command: String,
    pub output: String,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Shell(String),
    /// By a tool for files. `is_whole` unless it changes a part of one.
    Write {
        path: String,
        text: String,
        is_whole: bool,
    },
}

/// What an agent was told, did and spent.
pub struct Transcript {
    /// With the harness's own instructions.
    pub prompt: String,
    pub actions: Vec<Action>,
    pub expense: Expense,
    pub exit_status: Option<String>,
}

pub fn read(path: &Path) -> Result<Vec<Step>> {
    Ok(steps(&parse(path)?))
}

pub fn transcript(path: &Path) -> Result<Transcript> {
    Ok(Transcript::of(&parse(path)?))
}

fn parse(path: &Path) -> Result<Value> {
    serde_json::from_str(&files::read_text(path)?).with_context(|| format!("{} is not valid JSON", path.display()))
}

impl Transcript {
    fn of(trajectory: &Value) -> Self {
        let turns: Vec<_> = ["steps", "messages"].iter().flat_map(|key| items(&trajectory[key])).collect();
        let is_agents = |turn: &&&Value| turn["source"] == "agent" || turn["role"] == "assistant";
        let replies: Vec<_> = turns.iter().filter(is_agents).copied().collect();
        let tokens = |reply: &&Value| {
            let usage = &reply["extra"]["response"]["usage"];
            let places = [&reply["metrics"]["completion_tokens"], &usage["completion_tokens"], &usage["output_tokens"]];
            places.into_iter().find_map(Expense::amount)
        };
        let times: Vec<_> = turns.iter().copied().filter_map(time).collect();
        let (totals, info) = (&trajectory["final_metrics"], &trajectory["info"]);
        Self {
            prompt: turns.iter().take_while(|turn| !is_agents(turn)).copied().map(words).collect(),
            actions: replies.iter().copied().flat_map(actions).collect(),
            expense: Expense {
                output_tokens: Expense::amount(&totals["total_completion_tokens"])
                    .or_else(|| replies.first().and(replies.iter().map(tokens).sum())),
                seconds: times.last().zip(times.first()).map(|(end, start)| end - start).filter(|span| *span > 0.0),
                cost: [&totals["total_cost_usd"], &info["model_stats"]["instance_cost"]]
                    .into_iter()
                    .find_map(Expense::amount),
            },
            exit_status: info["exit_status"].as_str().map(str::to_owned),
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn words(turn: &Value) -> String {
    strings(&turn["message"]) + &strings(&turn["content"])
}

fn time(turn: &Value) -> Option<f64> {
    let places = [&turn["timestamp"], &turn["extra"]["timestamp"], &turn["extra"]["response"]["created"]];
    places.into_iter().find_map(moment)
}

/// In seconds since 1970. A time without a zone is taken as UTC, which serves for differences.
pub(super) fn moment(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str() else { return Expense::amount(value) };
    let time: jiff::Timestamp = text.parse().or_else(|_| format!("{text}Z").parse()).ok()?;
    Some(time.as_millisecond() as f64 / 1000.0)
}

fn actions(reply: &Value) -> Vec<Action> {
    if items(&reply["tool_calls"]).next().is_some() {
        return items(&reply["tool_calls"]).flat_map(|call| tool_actions(&arguments(call))).collect();
    }
    let words = words(reply);
    let blocks = ["```bash\n", "```mswea_bash_command\n"].iter().flat_map(|fence| words.split(fence).skip(1));
    // The harness runs nothing from a reply with several commands.
    match blocks.collect::<Vec<_>>().as_slice() {
        [block] => vec![Action::Shell(block.split("\n```").next().unwrap_or_default().into())],
        _ => Vec::new(),
    }
}

/// Harnesses name their tools freely, and their arguments much alike.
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
        Some(words) => words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
        None => strings(command),
    };
    field(&["command", "cmd", "keystrokes"]).map(script).map(Action::Shell).into_iter().collect()
}

fn steps(trajectory: &Value) -> Vec<Step> {
    let list = |key| items(&trajectory[key]);
    let atif = list("steps").map(|step| Step { command: calls(step), output: strings(&step["observation"]) });
    let mut steps: Vec<_> = atif.collect();
    for message in list("messages") {
        let content = strings(&message["content"]);
        if message["role"] == "assistant" {
            // Older agents write their command in a code block, after their thoughts.
            let blocks: Vec<_> = content
                .split("```")
                .skip(1)
                .step_by(2)
                .map(|block| block.split_once('\n').map_or(block, |(_, code)| code))
                .collect();
            steps.push(Step { command: blocks.concat() + &calls(message), output: String::new() });
        } else if let Some(step) = steps.last_mut() {
            step.output += &content;
        }
    }
    steps.retain(|step| !step.command.is_empty());
    steps
}

fn calls(step: &Value) -> String {
    items(&step["tool_calls"]).map(|call| strings(&arguments(call))).collect()
}

fn arguments(call: &Value) -> Value {
    let arguments = call.get("arguments").unwrap_or(&call["function"]["arguments"]);
    arguments.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| arguments.clone())
}

/// Every string in `json`, each ending a line. The parser has bounded its depth.
fn strings(json: &Value) -> String {
    match json {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !["type", "source_call_id"].contains(&key.as_str()))
            .map(|(_, value)| strings(value))
            .collect(),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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
            assert_eq!(steps(&trajectory), [Step { command: "ls\n".into(), output: "a\n".into() }]);
            let Transcript { actions, expense, .. } = Transcript::of(&trajectory);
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
            Transcript::of(&json!({"steps": steps})).actions,
            [write("b", "2\n", false), write("c", "+3", true), Action::Shell("go test\n".into())]
        );
    }
}
