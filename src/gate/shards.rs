//! Opens the folders of a check's shards, and makes sure that together they are one whole check.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use crate::model::{CheckMethod, CheckRecord, Roster, Shard};
use crate::store::{FolderPart, Store};
use crate::util::text;

/// The output folder of one shard.
pub struct ShardFolder<'a> {
    pub path: &'a Path,
    pub store: Store,
    pub shard: Shard,
    pub check: CheckRecord,
    pub roster: Roster,
}

impl<'a> ShardFolder<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let no_shard =
            || format!("{} holds no shard; name the --out of each `vaudit check --shard I/N`", path.display());
        ensure!(Store::is_in(path), no_shard());
        let store = Store::open(path)?;
        // Any record in such a folder is that of an earlier check.
        ensure!(
            !store.has_progress(FolderPart::Check)?,
            "the check in {} has not ended; wait for it, or run its command again to resume it",
            path.display()
        );
        ensure!(store.holds(FolderPart::Check)?, no_shard());
        let check = store.check()?;
        let (shard, roster) = check.method.shard.zip(store.roster()?).with_context(no_shard)?;
        Ok(Self { path, store, shard, check, roster })
    }

    /// Says how the two shards differ, if they cannot be parts of one check.
    fn difference(&self, other: &Self) -> Option<String> {
        let mut settings = settings(self).into_iter().zip(settings(other));
        if let Some(((name, ours), (_, theirs))) = settings.find(|(ours, theirs)| ours != theirs) {
            return Some(format!("{name} ({ours}, and {theirs})"));
        }
        let [ours, theirs] = [self, other].map(|it| HashSet::<_>::from_iter(&it.roster.tasks));
        let odd = ours.symmetric_difference(&theirs).map(|task| &task.id).sorted().dedup().collect_vec();
        let waivers = (self.roster.waivers != other.roster.waivers).then(|| "their waivers".into());
        (!odd.is_empty()).then(|| format!("their tasks ({})", text::some_of(&odd))).or(waivers)
    }
}

/// Lists what all shards of a check must have in common.
fn settings(ShardFolder { shard, check, .. }: &ShardFolder) -> [(&'static str, String); 7] {
    let CheckMethod { version, parts, options, fail_on, changed_since, judge, .. } = &check.method;
    let or_none = |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or("none".into());
    [
        ("the number of shards", shard.count.to_string()),
        ("the version of vaudit", version.clone()),
        ("their options", or_none(Some(options.join(" ")))),
        ("their parts", parts.join(",")),
        ("--fail-on", fail_on.to_string()),
        ("--changed-since", or_none(changed_since.clone())),
        (
            "their judge",
            or_none(judge.as_ref().map(|it| format!("{} with {}", it.name, text::count(it.steps, "step")))),
        ),
    ]
}

/// Gives the shards in order. They are all the shards of one check, each once.
pub fn open_shards(paths: &[PathBuf]) -> Result<Vec<ShardFolder<'_>>> {
    let mut folders: Vec<_> = paths.iter().map(|path| ShardFolder::open(path)).try_collect()?;
    folders.sort_by_key(|folder| folder.shard.index);
    for [a, b] in folders.array_windows() {
        let both = format!("{} and {}", a.path.display(), b.path.display());
        if let Some(difference) = a.difference(b) {
            bail!("{both} differ in {difference}; run every shard with the same vaudit, tasks and options");
        }
        ensure!(a.shard != b.shard, "{both} are both {}; name each shard once", a.shard);
    }
    let count = folders.first().context("no shard was named; name the --out of each")?.shard.count;
    let is_missing = |index: &u64| folders.iter().all(|folder| folder.shard.index != *index);
    if let Some(index) = (1..=count).find(is_missing) {
        let shard = Shard { index, count };
        bail!(
            "{shard} is missing; run `vaudit check` with --shard {index}/{count} and --out, and name all {count} folders"
        );
    }
    Ok(folders)
}

/// Makes the record that one check of all the tasks would have made, except for what its judge has cost.
pub fn join_records(folders: &[ShardFolder]) -> Result<CheckRecord> {
    // The latest day decides which waivers have expired.
    let latest = folders.iter().max_by_key(|folder| &folder.check.method.date).context("no shard was named")?;
    let mut method = CheckMethod { shard: None, ..latest.check.method.clone() };
    if let Some(judge) = &mut method.judge {
        let judges = folders.iter().flat_map(|folder| &folder.check.method.judge);
        judge.downgrades = judges.flat_map(|judge| judge.downgrades.clone()).sorted().dedup().collect();
    }
    let checked = folders.iter().flat_map(|folder| &folder.check.tasks);
    let checked: HashMap<_, _> = checked.map(|task| ((&task.batch, &task.record.id), task)).collect();
    let tasks = latest.roster.tasks.iter().filter(|task| task.is_due).map(|task| {
        let found = checked.get(&(&task.batch, &task.id)).map(|&checked| checked.clone());
        found.with_context(|| format!("no shard has checked {}; run the shards again", task.id))
    });
    Ok(CheckRecord {
        method,
        waivers: latest.roster.waivers.clone(),
        tasks: tasks.try_collect()?,
        shares_folder: false,
    })
}
