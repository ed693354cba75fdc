//! Finds the rows that repeat an earlier one.

use std::hash::{BuildHasher, Hash, RandomState};

use hashbrown::HashTable;

/// Knows the caller's rows only by their positions, because a copy of each key would take as much memory as the rows.
/// Each task should have its own, because one for all would outgrow the processor's cache.
#[derive(Default)]
pub struct RepeatFinder {
    /// Each position comes with its key's hash, so that the table can grow without looking at any row.
    positions: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl RepeatFinder {
    /// Gives the position of the row in `kept` that has the same key as `row`. If there is none, the caller must add
    /// `row` to `kept`.
    pub fn earlier<'a, T, K: Hash + Eq>(
        &mut self,
        kept: &'a [T],
        row: &'a T,
        key: impl Fn(&'a T) -> K,
    ) -> Option<usize> {
        let hash = self.hasher.hash_one(key(row)) as u32;
        // The table takes some bits from each end of a hash.
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same = |&(other, at): &(u32, u32)| other == hash && kept.get(at as usize).map(&key) == Some(key(row));
        if let Some((_, at)) = self.positions.find(widen(hash), is_same) {
            return Some(*at as usize);
        }
        self.positions.insert_unique(widen(hash), (hash, kept.len() as u32), |(hash, _)| widen(*hash));
        None
    }
}
