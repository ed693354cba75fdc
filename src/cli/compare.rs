//! Runs `vaudit compare`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::folder::AuditFolder;
use super::{Exit, json, print};
use crate::model::Standard;
use crate::report::{self, Page};
use crate::store::{FolderPart, Store};
use crate::summary::{CheckComparison, CheckSummary, Comparisons};

const CHANGES_IN_TERMINAL: usize = 20;
const EXAMPLES: &str = "A run replaces the record in its folder. To see what a fix does, copy the folder first:
  cp -r audit fixed
  vaudit run --tasks tasks --trials trials --judge openai/MODEL --out fixed
  vaudit compare audit fixed

Two checks:
  vaudit compare check check-after-mend

Two benchmarks of one folder:
  vaudit compare vaudit-demo --benchmark careful --benchmark sloppy";

/// Compare an audit or a check before and after a verifier fix, or two benchmarks
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// The first or earlier folder, of an audit or a check
    #[arg(value_name = "DIR")]
    first: PathBuf,
    /// The second or later one [default: the same folder]
    #[arg(value_name = "DIR")]
    second: Option<PathBuf>,
    /// The benchmark to compare; give it twice to name each side's [default: all that both folders have]
    #[arg(long, value_name = "NAME")]
    benchmark: Vec<String>,
    /// Read both sides by this standard [default: their own, or strict if they differ]
    #[arg(long)]
    standard: Option<Standard>,
    /// What to compare, where a folder holds both [default: the audits, unless a folder has only a check]
    #[arg(long)]
    part: Option<FolderPart>,
    #[arg(long, default_value = "text")]
    format: ComparisonFormat,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum ComparisonFormat {
    Text,
    Md,
    Json,
}

impl Compare {
    pub fn execute(self) -> Result<Exit> {
        let other = self.second.as_ref().unwrap_or(&self.first);
        let stores = [Store::open(&self.first)?, Store::open(other)?];
        let has_only_check = [stores[0].main_part()?, stores[1].main_part()?].contains(&FolderPart::Check);
        if self.second.is_some() && self.part.map_or(has_only_check, |part| part == FolderPart::Check) {
            ensure!(
                self.benchmark.is_empty() && self.standard.is_none(),
                "--benchmark and --standard are for audits; leave them out"
            );
            let sides = [stores[0].check()?, stores[1].check()?].map(|check| CheckSummary::of(&check, None));
            let comparison = CheckComparison::of(sides.each_ref());
            ensure!(!comparison.tasks.is_empty(), "the two checks share no task; name checks of the same tasks");
            return self.print(&comparison, report::check_comparison);
        }
        ensure!(self.part != Some(FolderPart::Check), "a folder keeps only its latest check; name two folders");
        let (mut first, mut second) =
            (AuditFolder::read(&self.first, &stores[0])?, AuditFolder::read(other, &stores[1])?);
        if let Some(standard) = self.standard {
            [&mut first, &mut second].into_iter().for_each(|folder| folder.audit.apply(standard));
        }
        let is_one_folder = self.first.canonicalize()? == other.canonicalize()?;
        let comparisons = match self.benchmark.as_slice() {
            [a, b] => Comparisons::of(&[[first.named(a)?, second.named(b)?]], &[]),
            [] if is_one_folder => Comparisons::of(&[first.both()?], &[]),
            [] => match_up(&first, &second)?,
            [name] => {
                ensure!(!is_one_folder, "one folder needs two benchmarks to compare; give --benchmark for each");
                Comparisons::of(&[[first.named(name)?, second.named(name)?]], &[])
            }
            _ => bail!("a comparison has two sides; give --benchmark once or twice"),
        };
        self.print(&comparisons, report::comparison)
    }

    fn print<T: Serialize>(&self, comparison: &T, page: fn(&T, usize) -> Page) -> Result<Exit> {
        print(&match if self.json { ComparisonFormat::Json } else { self.format } {
            ComparisonFormat::Text => page(comparison, CHANGES_IN_TERMINAL).terminal(),
            ComparisonFormat::Md => page(comparison, usize::MAX).markdown(),
            ComparisonFormat::Json => json(comparison)?,
        })?;
        Ok(Exit::Finished)
    }
}

/// Pairs the benchmarks of two folders by name, or regardless of name if each folder has only one.
fn match_up(first: &AuditFolder, second: &AuditFolder) -> Result<Comparisons> {
    if let (&[a], &[b]) = (first.sides().as_slice(), second.sides().as_slice()) {
        return Ok(Comparisons::of(&[[a, b]], &[]));
    }
    let pairs: Vec<_> =
        first.sides().into_iter().filter_map(|side| Some([side, second.named(&side.benchmark.name).ok()?])).collect();
    ensure!(!pairs.is_empty(), "{}, and {}; give --benchmark for each side", first.contents(), second.contents());
    let mut unmatched = [first.sides(), second.sides()].concat();
    unmatched.retain(|side| pairs.iter().all(|[matched, _]| matched.benchmark.name != side.benchmark.name));
    Ok(Comparisons::of(&pairs, &unmatched))
}
