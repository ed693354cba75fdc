//! What an agent ran and saw, from an ATIF or a mini-swe-agent trajectory.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::files;

#[derive(Debug, Default, PartialEq)]
pub struct Step {
    /// All the text that the agent gave its tools.
    pub command: String,
    pub output: String,
}

pub fn read(path: &Path) -> Result<Vec<Step>> {
    let json = serde_json::from_str(&files::read_text(path)?)
        .with_context(|| format!("{} is not valid JSON", path.display()))?;
    Ok(steps(&json))
}

fn steps(trajectory: &Value) -> Vec<Step> {
    let list = |key| trajectory[key].as_array().into_iter().flatten();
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
    let arguments = |call: &Value| {
        let arguments = call.get("arguments").unwrap_or(&call["function"]["arguments"]);
        strings(arguments.as_str().and_then(|json| serde_json::from_str(json).ok()).as_ref().unwrap_or(arguments))
    };
    step["tool_calls"].as_array().into_iter().flatten().map(arguments).collect()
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
            {"tool_calls": [{"arguments": {"command": "ls"}}], "observation": {"results": [{"source_call_id": "1", "content": "a"}]}}]});
        let blocks = json!({"messages": [{"role": "user", "content": "Go."},
            {"role": "assistant", "content": "I look.\n```bash\nls\n```"}, {"role": "user", "content": [{"type": "text", "text": "a"}]}]});
        let calls = json!({"messages": [
            {"role": "assistant", "tool_calls": [{"function": {"arguments": "{\"command\": \"ls\"}"}}]}, {"role": "tool", "content": "a"}]});
        for trajectory in [atif, blocks, calls] {
            assert_eq!(steps(&trajectory), [Step { command: "ls\n".into(), output: "a\n".into() }]);
        }
    }
}
