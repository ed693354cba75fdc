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
    waiver: Vec<WaiverTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WaiverTable {
    task: String,
    kind: FindingKind,
    contains: Option<String>,
    reason: String,
    /// People write a date with quotes and without.
    expires: Option<toml::Value>,
}

/// A waiver must name one of `kinds`, so that a slip of the pen does not go unnoticed.
pub fn read_waivers(path: &Path, kinds: &[FindingKind]) -> Result<Vec<Waiver>> {
    let advice =
        || format!("{} is not a valid waiver file (each [[waiver]] has a task, a kind and a reason)", path.display());
    let file: WaiverFile = toml::from_str(&files::read_text(path)?).with_context(advice)?;
    let waivers = file.waiver.into_iter().map(|table| table.checked(kinds));
    waivers.collect::<Result<_>>().with_context(|| path.display().to_string())
}

impl WaiverTable {
    fn checked(self, kinds: &[FindingKind]) -> Result<Waiver> {
        let Self { task, kind, contains, reason, expires } = self;
        let known = || kinds.iter().map(FindingKind::as_str).collect::<Vec<_>>().join(", ");
        ensure!(kinds.contains(&kind), "`{kind}` is no kind of finding; write one of {}", known());
        glob::Pattern::new(&task).with_context(|| format!("`{task}` is not a valid pattern"))?;
        ensure!(!reason.trim().is_empty(), "the waiver for {task} gives no reason; write one");
        let day = |value: toml::Value| {
            let written = value.as_str().map(str::to_owned).or(value.as_datetime().map(ToString::to_string));
            let day = written.and_then(|text| text.trim().parse::<jiff::civil::Date>().ok());
            day.map(|day| day.to_string()).with_context(|| {
                format!("the waiver for {task} expires on no clear day; write the year first, as in 2027-01-31")
            })
        };
        Ok(Waiver { expires: expires.map(day).transpose()?, task, kind, contains, reason })
    }
}
