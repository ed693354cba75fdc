//! Results and verdicts that were both made elsewhere: in tables, or in Pier's critique runs.

mod critique;
mod dialect;
mod ledger;
mod rows;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::model::{AgentConfig, BenchmarkRecord, Exclusion, Grade, Verdict};
use crate::util::{files, text};
pub use critique::Good;
pub use dialect::Dialect;
use ledger::Ledger;

/// One trial, as its source tells it.
#[derive(Default)]
struct Entry {
    pub task: String,
    /// Without a name, it is a trial of its own whatever else there is.
    pub trial: Option<String>,
    pub language: Option<String>,
    pub config: AgentConfig,
    pub marks: Marks,
    pub reason: String,
}

/// What two entries for one trial must agree on.
#[derive(Clone, Copy, Default, PartialEq)]
struct Marks {
    pub verifier: Option<Grade>,
    pub judge: Option<Verdict>,
    pub human: Option<Verdict>,
    /// The label that corrects the rates, if the trial is of the random sample.
    pub sampled: Option<Verdict>,
    pub excluded: Option<Exclusion>,
}

pub struct Outcomes {
    pub benchmarks: Vec<BenchmarkRecord>,
    /// Where the verdicts come from, in words.
    pub judge: String,
}

pub struct Request<'a> {
    pub paths: &'a [PathBuf],
    /// For trials that name none.
    pub benchmark: Option<&'a str>,
    pub dialect: &'a Dialect,
    pub good: Option<Good>,
}

/// `tell` hears what each path turned out to hold.
pub fn read(request: &Request, tell: impl Fn(&str)) -> Result<Outcomes> {
    check(request)?;
    let (mut ledger, mut judges) = (Ledger::default(), Vec::new());
    for path in request.paths {
        let benchmark = request
            .benchmark
            .map_or_else(|| files::label(path, request.paths.iter().map(PathBuf::as_path)), str::to_owned);
        let found = if path.is_dir() {
            let run = critique::CritiqueRun::find(path)?;
            let good = request.good.context(Good::QUESTION)?;
            judges.push(format!("the Pier critique run {}, with `good` read as \"{}\"", run.name(), good.meaning()));
            let critiques = run.read(good)?;
            for entry in critiques.entries {
                ledger.add(&benchmark, entry, path, None).with_context(|| path.display().to_string())?;
            }
            critiques.notes.into_iter().for_each(|note| ledger.note(&benchmark, note));
            critiques.found
        } else {
            judges.push(format!("the table {}", files::name(path)));
            rows::read(path, request, &benchmark, &mut ledger)?
        };
        tell(&format!("{}: {found}", path.display()));
    }
    let benchmarks = ledger.close();
    if let Some(name) = request.benchmark.filter(|name| benchmarks.iter().all(|benchmark| benchmark.name != *name)) {
        tell(&format!(
            "warning: every row names its benchmark, so none is called {name}; --column benchmark= pools them"
        ));
    }
    let alike = text::lookalikes(benchmarks.iter().map(|benchmark| benchmark.name.as_str()));
    if !alike.is_empty() {
        tell(&format!(
            "warning: benchmarks that are spelled nearly alike are counted apart: {}",
            text::some_of(&alike)
        ));
    }
    Ok(Outcomes { benchmarks, judge: judges.join(" and ") })
}

/// An option that would be ignored, or a file that would count twice, is a wrong call.
fn check(request: &Request) -> Result<()> {
    files::require_distinct(request.paths)?;
    ensure!(
        request.good.is_none() || request.paths.iter().any(|path| path.is_dir()),
        "--good is for the folder of a Pier critique run; for a table, pass --word good=correct --word bad=incorrect"
    );
    ensure!(
        request.dialect.is_plain() || request.paths.iter().any(|path| !path.is_dir()),
        "--column, --word and --pass-at are for tables, and only folders were named; leave them out"
    );
    request.dialect.check()
}
