//! Reads a stored audit, so that a command can choose its benchmarks by name.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::model::AuditRecord;
use crate::store::Store;
use crate::summary::ComparedBenchmark;
use crate::util::text;

pub struct AuditFolder {
    name: String,
    pub audit: AuditRecord,
}

impl AuditFolder {
    pub fn read(path: &Path, store: &Store) -> Result<Self> {
        Ok(Self { name: path.to_string_lossy().into_owned(), audit: store.audit()? })
    }

    pub fn named(&self, name: &str) -> Result<ComparedBenchmark<'_>> {
        let side = self.sides().into_iter().find(|side| side.benchmark.name == name);
        side.with_context(|| format!("{}, and not {name}; correct --benchmark", self.contents()))
    }

    pub fn sides(&self) -> Vec<ComparedBenchmark<'_>> {
        let Self { name, audit } = self;
        audit.benchmarks.iter().map(|benchmark| ComparedBenchmark { folder: name, audit, benchmark }).collect()
    }

    pub fn both(&self) -> Result<[ComparedBenchmark<'_>; 2]> {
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
