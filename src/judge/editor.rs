//! Gives a model the judge's tools, and one more with which it edits the repository.

use anyhow::Result;

use super::tools::{RepositoryTools, TOOLS, describe, parameters};
use crate::agent::Tools;
use crate::llm::{Masks, Tool, ToolCall};
use crate::model::Submission;
use crate::runner::{Edited, TaskRunner};

const EDIT: Tool = Tool {
    name: "edit",
    description: "Runs a bash script at the top of the repository, and keeps its changes to the repository's files. All \
                  later calls see them, and they are part of your solution. There is no network.",
    parameters: parameters!("script": "string"),
};
const WITH_EDIT: &[Tool] = &[TOOLS[0], TOOLS[1], TOOLS[2], TOOLS[3], EDIT];

/// The tools, at work on the repository as `start` and the model's edits so far leave it.
pub struct Editor<'a> {
    pub runner: &'a TaskRunner<'a>,
    pub start: &'a Submission,
}

impl Editor<'_> {
    /// Gives the scripts of those calls that are edits.
    pub fn scripts<'c>(calls: impl IntoIterator<Item = &'c ToolCall>) -> Vec<String> {
        let edits = calls.into_iter().filter(|call| call.name == EDIT.name);
        edits.filter_map(|call| Some(call.arguments["script"].as_str()?.to_owned())).collect()
    }

    /// The inner error says why the scripts gave no patch.
    pub fn apply(&self, scripts: &[String]) -> Result<Result<Edited, String>> {
        let masks = Masks::of_environment();
        self.runner.edit(self.start, &Vec::from_iter(scripts.iter().map(|script| masks.remove(script))))
    }
}

impl Tools for Editor<'_> {
    fn definitions(&self) -> &'static [Tool] {
        WITH_EDIT
    }

    fn identity(&self) -> &str {
        &self.runner.setup.agent_image
    }

    fn call(&self, call: &ToolCall, earlier: &[ToolCall]) -> Result<String> {
        let (runner, scripts) = (self.runner, Self::scripts(earlier.iter().chain([call])));
        if call.name == EDIT.name && Self::scripts([call]).is_empty() {
            return Ok("Not run: `script` must be a string.".into());
        }
        if scripts.is_empty() {
            return RepositoryTools { runner, submission: self.start }.call(call, &[]);
        }
        match self.apply(&scripts)? {
            Err(why) => Ok(format!("Not run: {why}.")),
            Ok(Edited { last, .. }) if call.name == EDIT.name => Ok(describe(last)),
            Ok(Edited { patch, .. }) => {
                RepositoryTools { runner, submission: &Submission::Patch(patch) }.call(call, &[])
            }
        }
    }
}
