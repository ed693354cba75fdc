//! Reads the file of findings that a user accepts.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::model::{FindingKind, Waiver};
use crate::util::files;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WaiverFile {
    #[serde(default)]
    waiver: Vec<Waiver>,
}

/// A waiver must name one of `kinds`, so that a slip of the pen does not go unnoticed.
pub fn read_waivers(path: &Path, kinds: &[FindingKind]) -> Result<Vec<Waiver>> {
    let advice =
        || format!("{} is not a valid waiver file (each [[waiver]] has a task, a kind and a reason)", path.display());
    let file: WaiverFile = toml::from_str(&files::read_text(path)?).with_context(advice)?;
    for Waiver { task, kind, reason, .. } in &file.waiver {
        let known = || kinds.iter().map(FindingKind::as_str).collect::<Vec<_>>().join(", ");
        ensure!(kinds.contains(kind), "{}: `{kind}` is no kind of finding; write one of {}", path.display(), known());
        glob::Pattern::new(task).with_context(|| format!("{}: `{task}` is not a valid pattern", path.display()))?;
        ensure!(!reason.trim().is_empty(), "{}: the waiver for {task} gives no reason; write one", path.display());
    }
    Ok(file.waiver)
}
