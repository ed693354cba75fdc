//! Chooses the tasks that `--changed-since` and `--shard` leave to be checked.

use std::collections::HashMap;

use anyhow::Result;
use itertools::{Itertools, chain};
use tracing::info;

use super::{Gate, GateTask};
use crate::config::CheckSettings;
use crate::input::changes::{Changes, State};
use crate::input::requirements;
use crate::input::tasks::TaskEntry;
use crate::model::{Digest, ListedTask};
use crate::util::text;

impl Gate<'_> {
    /// Marks the tasks that this check covers, and lists all of them.
    pub(super) fn select(&self, tasks: &mut [GateTask]) -> Result<Vec<ListedTask>> {
        let due = match &self.settings.changed_since {
            Some(reference) => self.changed(reference, tasks)?,
            None => vec![true; tasks.len()],
        };
        let list = |(task, is_due): (&mut GateTask, bool)| {
            let (batch, id) = (task.checked.batch.clone(), task.entry.id.clone());
            task.is_selected = is_due && self.settings.shard.is_none_or(|shard| shard.holds(&batch, &id));
            // A task's digest covers the host variables that it is given, and each shard may have its own token.
            let comparable = task.task.as_ref().filter(|_| self.settings.sandbox.variables.is_empty());
            let content = comparable.map(|task| Digest::of_parts([task.digest().as_str(), &task.prompt()]));
            ListedTask { batch, id, content, is_due }
        };
        Ok(tasks.iter_mut().zip(due).map(list).collect())
    }

    fn changed(&self, reference: &str, tasks: &[GateTask]) -> Result<Vec<bool>> {
        let CheckSettings { waivers, eligibility, upstream, sandbox, .. } = self.settings;
        let changes = Changes::since(reference, &self.settings.tasks, self.cancel)?;
        let facts = eligibility.iter().flat_map(|eligibility| &eligibility.facts);
        let mut shared = chain!(waivers, facts, upstream, &sandbox.toolchains);
        if let Some(path) = shared.find(|path| changes.state_of(path) == State::Changed) {
            info!("{} has changed, and so every task counts as changed", path.display());
            return Ok(vec![true; tasks.len()]);
        }
        let places = tasks.iter().map(|task| &task.entry.folder).unique();
        let states: HashMap<_, _> = places.map(|place| (place, changes.state_of(place))).collect();
        let unknown = states.iter().filter(|(_, state)| **state == State::Unknown);
        let unknown = unknown.map(|(place, _)| place.to_string_lossy()).sorted().collect_vec();
        if !unknown.is_empty() {
            info!("Git does not track all that these need, so they count as changed: {}", text::some_of(&unknown));
        }
        let has_changed =
            |entry: &TaskEntry| states[&entry.folder] != State::Unchanged || self.has_changed_inputs(entry, &changes);
        Ok(tasks.iter().map(|task| has_changed(&task.entry)).collect())
    }

    /// Inputs that git does not track count as unchanged, or else a folder of clones would have every task checked.
    fn has_changed_inputs(&self, entry: &TaskEntry, changes: &Changes) -> bool {
        let CheckSettings { examples, requirements, sandbox, .. } = self.settings;
        let folders = chain(examples, &sandbox.workspaces).map(|folder| folder.join(&entry.id));
        let list = requirements.iter().map(|folder| requirements::in_folder(folder, &entry.id));
        chain!(folders, list, entry.scripts()).any(|path| changes.state_of(&path) == State::Changed)
    }
}
