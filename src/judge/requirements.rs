//! Asks for a task's requirements, and keeps those whose quotes are in its prompt.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prompt::{TASK, task_material};
use crate::agent::{Answer, Prompt, Rendered};
use crate::input::requirements::{MAX_BYTES, fit_the_prompt};
use crate::llm::Request;
use crate::model::{RepositoryView, Requirement, Requirements};
use crate::util::text;

pub const INSTRUCTIONS: &str = include_str!("prompts/requirements.md");

pub struct RequirementsQuestion<'a> {
    pub prompt: &'a str,
    /// Only its listing is shown, since the choice of its files depends on the submissions.
    pub repository: &'a RepositoryView,
}

impl Prompt for RequirementsQuestion<'_> {
    fn render(&self, steps: usize, divisor: usize) -> Result<Rendered> {
        let material = task_material(self.prompt, &[], self.repository, steps, divisor);
        let (instructions, input) = (material.render(&[INSTRUCTIONS])?, material.render(&[TASK])?);
        Ok(Rendered { opening: Request { instructions, input, ..Request::default() }, ..Rendered::default() })
    }

    fn identity(&self) -> String {
        String::new()
    }
}

/// The list as the judge wrote it.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct WrittenList(Vec<Requirement>);

impl Answer for WrittenList {
    const NAME: &str = "list of requirements";
    const ESSENTIALS: &str = "requirements and their quotes";
    const SCHEMA: &str = include_str!("prompts/requirements.json");

    fn from_json(object: &Value, _source: &str) -> Option<Result<Self, String>> {
        let requirement = |item: &Value| {
            Some(Requirement {
                text: text::brief(item["text"].as_str()?),
                quote: item["quote"].as_str()?.trim().into(),
            })
        };
        let list: Vec<_> = object["requirements"].as_array()?.iter().map(requirement).collect::<Option<_>>()?;
        let is_short = fit_the_prompt(&list);
        Some(if is_short { Ok(Self(list)) } else { Err(format!("the requirements take over {MAX_BYTES} bytes")) })
    }
}

impl WrittenList {
    pub fn checked(self, prompt: &str) -> Requirements {
        let (list, dropped): (Vec<_>, Vec<_>) = self.0.into_iter().partition(|it| text::has_quote(prompt, &it.quote));
        if list.is_empty() {
            return none("none of them has a quote that is in the prompt");
        }
        let dropped = (!dropped.is_empty()).then(|| text::count(dropped.len(), "requirement"));
        let note = dropped.map(|dropped| format!("The judge's list lost {dropped} whose quote is not in the prompt"));
        Requirements { list, by_user: false, note }
    }
}

/// Stands for a list that could not be had. The submissions are then judged by the prompt alone.
pub fn none(why: &str) -> Requirements {
    tracing::info!("the judge gave no usable list of requirements: {why}");
    let note = "The judge gave no usable list of requirements, so it went by the prompt alone";
    Requirements { note: Some(note.into()), ..Requirements::default() }
}
