//! Keeps what a join needs to know of a shard, and gathers the shards' work in one store.

use anyhow::Result;

use super::{Key, Store};
use crate::model::Roster;

impl Store {
    pub fn save_roster(&self, roster: &Roster) -> Result<()> {
        self.put(&Key::new("roster", &[]), roster)
    }

    pub fn roster(&self) -> Result<Option<Roster>> {
        self.get(&Key::new("roster", &[]))
    }

    /// Copies the other store's results, blobs and calls, so that no later command repeats its work.
    pub fn absorb(&self, other: &Self) -> Result<()> {
        // SQLite would read a relative path that starts with `file:` as a URI.
        let path = std::path::absolute(&other.path)?;
        self.with(|db| {
            db.execute("ATTACH CAST(? AS TEXT) AS other", [path.as_os_str().as_encoded_bytes()])?;
            let transaction = db.transaction()?;
            transaction.execute_batch(include_str!("absorb.sql"))?;
            transaction.commit()?;
            Ok(db.execute_batch("DETACH other")?)
        })
    }
}
