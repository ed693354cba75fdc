//! Keeps a judge's accuracy, so that later reports can quote it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::judge::Panel;
use crate::model::{Accuracy, Digest};
use crate::util::files;

pub const FILE_NAME: &str = "calibration.json";

#[derive(Deserialize)]
struct Saved {
    finished: bool,
    accuracy: Accuracy,
}

/// Gives the path of this machine's latest calibration of the judge with this fingerprint.
pub fn place(judge: &Digest) -> Result<PathBuf> {
    Ok(files::cache()?.join(format!("calibrations/{judge}.json")))
}

/// Reads the accuracy from the folder or file that the user named, or else from this machine's cache.
pub fn find(named: Option<&Path>, judge: &Panel) -> Result<Option<Accuracy>> {
    let Some(named) = named else { return Ok(place(&judge.fingerprint()).and_then(|path| read(&path, judge)).ok()) };
    read(&if named.is_dir() { named.join(FILE_NAME) } else { named.to_owned() }, judge).map(Some)
}

fn read(path: &Path, judge: &Panel) -> Result<Accuracy> {
    let saved: Saved = serde_json::from_str(&files::read_text(path)?)
        .with_context(|| format!("{} is not the result of `vaudit calibrate`", path.display()))?;
    ensure!(saved.finished, "{} is unfinished; run its `vaudit calibrate` again", path.display());
    let has_same_scripts = saved.accuracy.scripts.is_none() || saved.accuracy.scripts == judge.scripts();
    ensure!(
        saved.accuracy.fingerprint == judge.fingerprint() && has_same_scripts,
        "{} is of {}, with other models, scripts, settings or prompts than this judge has; calibrate this one",
        path.display(),
        saved.accuracy.judge
    );
    Ok(saved.accuracy)
}
