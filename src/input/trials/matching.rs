//! Matches the names that trials use to the ids of tasks.

use std::collections::HashMap;

use crate::input::tasks::TaskEntry;

/// Harnesses cut a task's name to this many characters in a trial's name.
const CUT: usize = 32;

#[derive(Default)]
pub struct TaskNames<'a> {
    ids: HashMap<&'a str, &'a TaskEntry>,
    /// The id for each name in a `task.toml` and each cut name. It is `None` if several tasks share the name.
    aliases: HashMap<String, Option<&'a str>>,
}

impl<'a> TaskNames<'a> {
    pub fn new(tasks: &'a [TaskEntry]) -> Self {
        let mut aliases = HashMap::new();
        for task in tasks {
            for name in [Some(task.id.as_str()), task.name.as_deref().map(last_part)].into_iter().flatten() {
                let cut: String = name.chars().take(CUT).collect();
                for alias in [name, &cut, cut.trim_end_matches(['-', '_'])] {
                    let owner = aliases.entry(alias.to_owned()).or_insert(Some(task.id.as_str()));
                    *owner = owner.filter(|id| *id == task.id);
                }
            }
        }
        Self { ids: tasks.iter().map(|task| (task.id.as_str(), task)).collect(), aliases }
    }

    pub fn entry(&self, id: &str) -> Option<&'a TaskEntry> {
        self.ids.get(id).copied()
    }

    /// Finds a task by its own name, with or without an organisation or a path before it.
    pub fn exact(&self, name: &str) -> Option<&'a str> {
        let name = last_part(name);
        self.entry(name).map(|task| task.id.as_str()).or_else(|| *self.aliases.get(name)?)
    }

    /// Finds a task by a trial's name, which is the task's name with or without a suffix.
    pub fn of_trial(&self, name: &str) -> Option<&'a str> {
        self.exact(name).or_else(|| *self.aliases.get(without_suffix(name))?)
    }
}

/// A harness names a trial `<task>__<suffix>`.
pub fn without_suffix(trial: &str) -> &str {
    trial.rsplit_once("__").map_or(trial, |(task, _)| task)
}

pub fn last_part(name: &str) -> &str {
    name.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(name)
}
