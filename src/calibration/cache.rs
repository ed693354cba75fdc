//! Keeps a judge's accuracy, so that later reports can quote it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tracing::warn;

use crate::judge::Panel;
use crate::model::{Accuracy, Digest};
use crate::util::files;

pub const FILE_NAME: &str = "calibration.json";
/// The digests of the prompts of earlier releases. A command that names a calibration made with those keeps working.
const EARLIER_PROMPTS: &[&str] = &["25eef2a12877cbfd47fcdbb39c9e087100120e950257e85ad7da95d4dec38cbe"];

#[derive(Deserialize)]
struct Saved {
    finished: bool,
    accuracy: Accuracy,
}

/// Gives the path of this machine's latest calibration of the judge with this fingerprint.
pub fn path_of(judge: &Digest) -> Result<PathBuf> {
    Ok(files::cache()?.join(format!("calibrations/{judge}.json")))
}

/// Reads the accuracy from the folder or file that the user named, or else from this machine's cache.
pub fn find(named: Option<&Path>, judge: &Panel) -> Result<Option<Accuracy>> {
    let Some(named) = named else {
        return Ok(path_of(&judge.fingerprint()).and_then(|path| read(&path, judge)).ok().flatten());
    };
    read(&if named.is_dir() { named.join(FILE_NAME) } else { named.to_owned() }, judge)
}

fn read(path: &Path, judge: &Panel) -> Result<Option<Accuracy>> {
    let saved: Saved = serde_json::from_str(&files::read_text(path)?)
        .with_context(|| format!("{} is not the result of `vaudit calibrate`", path.display()))?;
    ensure!(saved.finished, "{} is unfinished; run its `vaudit calibrate` again", path.display());
    if EARLIER_PROMPTS.iter().any(|prompts| saved.accuracy.fingerprint == judge.fingerprint_with(prompts)) {
        warn!("{} was made with an earlier vaudit's prompts, so it is not quoted; calibrate again", path.display());
        return Ok(None);
    }
    let has_same_scripts = saved.accuracy.scripts.is_none() || saved.accuracy.scripts == judge.scripts();
    ensure!(
        saved.accuracy.fingerprint == judge.fingerprint() && has_same_scripts,
        "{} is of {}, with other models, scripts, settings or prompts than this judge has; calibrate this one",
        path.display(),
        saved.accuracy.judge
    );
    Ok(Some(saved.accuracy))
}
