//! Builds a question about a task as a whole, such as whether its tests are fair.

use anyhow::Result;

use super::material::Material;
use super::prompt::{TASK, task_material};
use crate::agent::{Prompt, Rendered};
use crate::llm::Request;
use crate::model::{RepositoryView, Requirement, Usage};

const DATA: &str = include_str!("prompts/data.md");

/// The templates of a question. The task and its requirements come after the instructions.
pub struct TaskQuestion<'a> {
    pub instructions: &'static str,
    /// These follow the task. Providers cache the prompt up to here, so they should be what several questions share.
    pub shared: &'static [&'static str],
    pub input: &'static str,
    /// This adds what the templates need.
    pub fill: Box<dyn Fn(&mut Material) + Sync + 'a>,
    /// This identifies the material that the request may show only in part.
    pub subject: String,
}

impl TaskQuestion<'_> {
    /// Guesses the size of the request, before any step with tools.
    pub fn input_tokens(&self, prompt: &str, steps: usize) -> Result<u64> {
        let posed = Posed { question: self, prompt, requirements: &[], repository: &RepositoryView::default() };
        Ok(Usage::guess(&posed.render(steps, 1)?.text(), "").input)
    }
}

/// A question together with its task.
pub(super) struct Posed<'a> {
    pub question: &'a TaskQuestion<'a>,
    pub prompt: &'a str,
    pub requirements: &'a [Requirement],
    pub repository: &'a RepositoryView,
}

impl Prompt for Posed<'_> {
    fn render(&self, steps: usize, divisor: usize) -> Result<Rendered> {
        let TaskQuestion { instructions, shared, input, fill, .. } = self.question;
        let mut material = task_material(self.prompt, self.requirements, self.repository, steps, divisor);
        fill(&mut material);
        let (instructions, input) = (material.render(&[instructions, DATA])?, material.render(&[input])?);
        let shared = material.render(&[&[TASK], *shared].concat())?;
        let opening = Request { instructions, shared, input, ..Request::default() };
        Ok(Rendered { opening, follow_up: None, left_out: material.left_out })
    }

    fn identity(&self) -> String {
        self.question.subject.clone()
    }
}
