//! Keeps results in the SQLite file of an output folder. Each result is committed as it arrives. To resume, a command
//! asks for all of its work again, and finds here what is already done.

mod open;
mod progress;
mod record;
mod reviews;
mod shards;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::trace;

use crate::model::{Digest, Run, TestResult};
pub use progress::Moment;
pub use record::FolderPart;
pub use reviews::Decision;

pub struct Store {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// A writer holds this for as long as it lives.
    lock: Option<File>,
    in_flight: Mutex<HashMap<Digest, Arc<Mutex<()>>>>,
    computed: AtomicUsize,
}

/// After this error nothing more can be kept, so nothing more should be paid for.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the store {}: {cause}; check the disk and the file, or choose another --out", path.display())]
pub struct StoreError {
    path: PathBuf,
    cause: String,
}

/// Names a piece of work by everything that could change its result.
pub struct Key {
    kind: &'static str,
    digest: Digest,
}

impl Key {
    pub fn new(kind: &'static str, parts: &[&str]) -> Self {
        Self { kind, digest: Digest::of_parts([kind].iter().chain(parts)) }
    }
}

impl Store {
    /// Gives the stored result, or else what `compute` gives. An error is never stored, and two threads
    /// never compute the same thing.
    pub fn once<T: Serialize + DeserializeOwned>(&self, key: &Key, compute: impl FnOnce() -> Result<T>) -> Result<T> {
        let turn = Arc::clone(self.in_flight.lock().entry(key.digest.clone()).or_default());
        let _turn = turn.lock();
        if let Some(value) = self.get(key)? {
            trace!("using the {} stored under {:.12}", key.kind, key.digest);
            return Ok(value);
        }
        trace!("no {} is stored under {:.12}", key.kind, key.digest);
        let value = compute()?;
        self.put(key, &value)?;
        self.computed.fetch_add(1, Ordering::Relaxed);
        Ok(value)
    }

    /// Counts the results that [`Store::once`] has had to compute.
    pub fn computed(&self) -> usize {
        self.computed.load(Ordering::Relaxed)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Key) -> Result<Option<T>> {
        self.with(|db| {
            let json = db
                .query_row("SELECT value FROM results WHERE key = ?", [key.digest.as_str()], |row| row.get(0))
                .optional()?;
            Ok(json.map(|json: String| serde_json::from_str(&json)).transpose()?)
        })
    }

    pub fn put(&self, key: &Key, value: &impl Serialize) -> Result<()> {
        let row = (key.digest.as_str(), key.kind, serde_json::to_string(value)?);
        self.with(|db| Ok(db.execute("REPLACE INTO results (key, kind, value) VALUES (?, ?, ?)", row).map(drop)?))
    }

    pub fn forget(&self, key: &Key) -> Result<()> {
        self.with(|db| Ok(db.execute("DELETE FROM results WHERE key = ?", [key.digest.as_str()]).map(drop)?))
    }

    pub fn put_blob(&self, bytes: impl AsRef<[u8]>) -> Result<Digest> {
        let digest = Digest::of(&bytes);
        self.with(
            |db| Ok(db.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest.as_str(), bytes.as_ref()))?),
        )?;
        Ok(digest)
    }

    pub fn blob(&self, digest: &Digest) -> Result<Vec<u8>> {
        self.with(|db| {
            Ok(db.query_row("SELECT bytes FROM blobs WHERE digest = ?", [digest.as_str()], |row| row.get(0))?)
        })
    }

    pub fn text(&self, digest: &Digest) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.blob(digest)?).into_owned())
    }

    /// Gives all that a run printed: the output of the submission's script, and then the verifier's.
    pub fn whole_log(&self, run: &Run) -> Result<String> {
        run.script_log.iter().chain([&run.log]).map(|log| self.text(log)).collect()
    }

    pub fn tests(&self, run: &Run) -> Result<Vec<TestResult>> {
        serde_json::from_slice(&self.blob(&run.tests)?).map_err(|error| self.error(&error.into()))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        work(&mut self.connection.lock()).map_err(|error| self.error(&error))
    }

    fn error(&self, cause: &anyhow::Error) -> anyhow::Error {
        StoreError { path: self.path.clone(), cause: cause.to_string() }.into()
    }
}
