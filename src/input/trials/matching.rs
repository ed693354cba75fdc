//! Which task a trial means.

use std::collections::HashMap;

use crate::input::harbor_result::without_suffix;
use crate::input::tasks::TaskEntry;

/// Harnesses cut a task's name to this many characters in a trial's name.
const CUT: usize = 32;

pub struct TaskNames<'a> {
    ids: HashMap<&'a str, &'a TaskEntry>,
    /// Names in `task.toml` and cut names; `None` where several tasks share one.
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

    /// By a task's own name, with or without an organisation or a path before it.
    pub fn exact(&self, name: &str) -> Option<&'a str> {
        let name = last_part(name);
        self.entry(name).map(|task| task.id.as_str()).or_else(|| *self.aliases.get(name)?)
    }

    /// By a trial's name: its task's, or that with `__` and a suffix.
    pub fn of_trial(&self, name: &str) -> Option<&'a str> {
        self.exact(name).or_else(|| *self.aliases.get(without_suffix(name))?)
    }
}

pub fn last_part(name: &str) -> &str {
    name.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(name)
}
