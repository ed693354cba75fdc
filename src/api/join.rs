//! Joins the shards of a check into one folder. Only the command line offers this.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use itertools::Itertools;
use tracing::warn;

use super::check::{self, EndedCheck};
use super::folder::{self, Supervisor};
use crate::error::Result;
use crate::gate::{self, ShardFolder};
use crate::input::requirements;
use crate::runner::Slots;
use crate::util::files;

pub struct Join<'a> {
    shards: Vec<ShardFolder<'a>>,
    /// The files and folders that the shards were made from.
    pub inputs: Vec<PathBuf>,
}

impl<'a> Join<'a> {
    pub fn open(folders: &'a [PathBuf], out: &Path) -> anyhow::Result<Self> {
        let is_shard = folders.iter().any(|folder| files::are_same(folder, out));
        ensure!(!is_shard, "{} is one of the folders to join; choose another --out", out.display());
        let shards = gate::open_shards(folders)?;
        let inputs = shards.iter().map(|shard| shard.store.inputs()).flatten_ok().try_collect()?;
        Ok(Self { shards, inputs })
    }

    pub fn run(&self, out: &Path, supervisor: &Supervisor) -> Result<EndedCheck> {
        let record = gate::join_records(&self.shards)?;
        let store = folder::open_store(Some(out), "check", &self.inputs)?;
        for ShardFolder { path, store: own, shard, check, .. } in &self.shards {
            store.absorb(own)?;
            check
                .tasks
                .iter()
                .try_for_each(|task| requirements::copy_edited(path, out, &task.batch, &task.record.id))?;
            if check.tasks.iter().any(|task| task.record.is_pending()) {
                warn!("{} ({shard}) is unfinished; run its command again to resume it, and then join", path.display());
            }
        }
        let listed = self.shards.first().map(|shard| shard.roster.tasks.as_slice()).unwrap_or_default();
        check::conclude(record, listed, supervisor.context(&store, Slots::fixed(1)), Some(out))
    }
}
