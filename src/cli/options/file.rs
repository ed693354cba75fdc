//! Reads an audit file, whose keys are the options of `vaudit run`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Command};
use toml::{Table, Value};

use super::AuditOptions;
use super::judge::JudgeOptions;
use super::task::TaskOptions;
use crate::util::files;

/// These keys may differ between benchmarks, as may all of [`TaskOptions`] but `jobs`.
const PER_BENCHMARK: &[&str] =
    &["name", "tasks", "trials", "requirements", "sample_tasks", "sample_trials", "model", "language"];

/// Options for a whole audit, and for each `[[benchmark]]` in it.
#[derive(Clone, Default)]
pub struct AuditFile {
    /// Relative paths and commands start here.
    pub folder: Option<PathBuf>,
    pub shared: AuditOptions,
    pub benchmarks: Vec<AuditOptions>,
}

impl AuditFile {
    pub fn read(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder; name an audit file, or use --tasks and --trials", path.display());
        let text = files::read_text(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        Self::parse(&text, folder).with_context(|| {
            format!("{} is not a valid audit file (its keys are the options of `vaudit run --help`)", path.display())
        })
    }

    fn parse(text: &str, folder: &Path) -> Result<Self> {
        let mut table: Table = text.parse()?;
        let mut benchmarks = Vec::new();
        for key in ["benchmark", "benchmarks"] {
            if table.get(key).is_some_and(Value::is_array) {
                let tables: Vec<Table> = table.remove(key).map_or(Ok(Vec::new()), Value::try_into)?;
                for table in tables {
                    let number = benchmarks.len() + 1;
                    benchmarks.push(benchmark(table, folder).with_context(|| format!("in benchmark {number}"))?);
                }
            }
        }
        let shared = options(table, folder)?;
        Ok(Self { folder: Some(folder.to_owned()).filter(|folder| folder != Path::new("")), shared, benchmarks })
    }
}

fn benchmark(table: Table, folder: &Path) -> Result<AuditOptions> {
    let options = options(table.clone(), folder)?;
    for key in table.keys() {
        let name = key.replace('-', "_");
        let allowed = PER_BENCHMARK.contains(&name.as_str()) || name != "jobs" && has_option::<TaskOptions>(&name);
        ensure!(allowed, "`{key}` holds for the whole audit; move it above the first [[benchmark]]");
    }
    Ok(options)
}

/// Keys may be spelled like the flags, with hyphens.
fn options(table: Table, folder: &Path) -> Result<AuditOptions> {
    let entries = table.into_iter().map(|(key, value)| (key.replace('-', "_"), value));
    let (shared, own): (Table, Table) = entries.partition(|(key, _)| has_option::<TaskOptions>(key));
    let (judging, own): (Table, Table) = own.into_iter().partition(|(key, _)| has_option::<JudgeOptions>(key));
    if let Some(key) = own.keys().find(|key| *key != "name" && !has_option::<AuditOptions>(key)) {
        bail!("unknown field `{key}`");
    }
    let mut options = AuditOptions { shared: shared.try_into()?, judging: judging.try_into()?, ..own.try_into()? };
    options.resolve_paths(folder);
    Ok(options)
}

fn has_option<T: Args>(key: &str) -> bool {
    T::augment_args(Command::default()).get_arguments().any(|option| option.get_id() == key)
}
