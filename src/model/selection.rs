//! Describes a check that covers only some of its tasks.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Digest, Waiver};

/// One of several parts into which a check's tasks are split. The first has the index 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    /// Only the task's own names decide, so that adding a task moves no other, and each shard's cache stays useful.
    pub fn holds(self, batch: &str, task: &str) -> bool {
        let hash = u64::from_str_radix(&format!("{:.16}", Digest::of_parts([batch, task])), 16).unwrap_or_default();
        hash.checked_rem(self.count) == self.index.checked_sub(1)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard.filter(|it| (1..=it.count).contains(&it.index)).ok_or("write I/N with I from 1 to N, such as 2/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {} of {}", self.index, self.count)
    }
}

/// All that a check was given, before it chose among the tasks. The shards of one check have the same roster.
#[derive(Debug, Serialize, Deserialize)]
pub struct Roster {
    pub tasks: Vec<ListedTask>,
    pub waivers: Vec<Waiver>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ListedTask {
    pub batch: String,
    pub id: String,
    /// This tells two versions of the task apart, where that is possible.
    pub content: Option<Digest>,
    /// Whether some shard must check it. That is false only if `--changed-since` found it unchanged.
    pub is_due: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_in_the_same_shard_in_every_release() {
        let shards_of = |task| (1..=4).filter(move |&index| Shard { index, count: 4 }.holds("tasks", task));
        assert_eq!(Vec::from_iter(["a", "b", "c", "d", "e", "f"].into_iter().flat_map(shards_of)), [4, 3, 4, 1, 3, 4]);
    }
}
