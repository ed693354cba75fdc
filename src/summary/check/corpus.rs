//! Describes a batch of tasks in figures.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{CheckedTask, Profile};

/// Each mean is over the tasks for which it is known.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Corpus {
    pub tasks: usize,
    pub repositories: usize,
    /// How many tasks declare each language.
    pub languages: BTreeMap<String, usize>,
    pub mean_prompt_chars: Option<f64>,
    pub mean_added_lines: Option<f64>,
    pub mean_files: Option<f64>,
}

impl Corpus {
    pub fn of(tasks: &[&CheckedTask]) -> Self {
        let mean = |figure: fn(&Profile) -> Option<usize>| {
            let known: Vec<_> = tasks.iter().filter_map(|task| figure(&task.profile)).collect();
            (!known.is_empty()).then(|| known.iter().sum::<usize>() as f64 / known.len() as f64)
        };
        let languages = tasks.iter().map(|task| task.record.language.clone().unwrap_or("unknown".into())).counts();
        Self {
            tasks: tasks.len(),
            repositories: tasks.iter().flat_map(|task| &task.profile.repository).unique().count(),
            languages: languages.into_iter().collect(),
            mean_prompt_chars: mean(|profile| profile.prompt_chars),
            mean_added_lines: mean(|profile| profile.added_lines),
            mean_files: mean(|profile| profile.files),
        }
    }
}
