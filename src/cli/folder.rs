//! Opens a stored audit, so that a command can choose its benchmarks by name.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::model::Audit;
use crate::store::Store;
use crate::summary::Side;
use crate::util::text;

pub struct Folder {
    name: String,
    pub audit: Audit,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { name: path.to_string_lossy().into_owned(), audit: Store::open(path)?.audit()? })
    }

    pub fn named(&self, name: &str) -> Result<Side<'_>> {
        let side = self.sides().into_iter().find(|side| side.benchmark.name == name);
        side.with_context(|| format!("{}, and not {name}; correct --benchmark", self.contents()))
    }

    pub fn sides(&self) -> Vec<Side<'_>> {
        let Audit { method, benchmarks } = &self.audit;
        let side = |benchmark| Side { folder: &self.name, method, benchmark, has_siblings: benchmarks.len() > 1 };
        benchmarks.iter().map(side).collect()
    }

    pub fn both(&self) -> Result<[Side<'_>; 2]> {
        match self.sides()[..] {
            [first, second] => Ok([first, second]),
            [_] => bail!(
                "{} and keeps only its latest run; copy the folder, run again with the copy as --out, and name both",
                self.contents()
            ),
            _ => bail!("{}; give --benchmark for each of two", self.contents()),
        }
    }

    pub fn contents(&self) -> String {
        let names: Vec<_> = self.audit.benchmarks.iter().map(|benchmark| &benchmark.name).collect();
        format!("{} holds {}", self.name, text::some_of(&names))
    }
}
