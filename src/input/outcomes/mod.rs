//! Reads results and verdicts that were both made elsewhere, from tables or from Pier's critique runs.

mod collector;
mod compact;
mod critique;
mod rows;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::table::dialect::Dialect;
use crate::model::{AgentConfig, AuditRecord, Exclusion, Grade, Method, Results, Verdict};
use crate::util::{files, text};
use collector::{Collector, RowLocation};
pub use compact::{CompactTrial, Outcomes};
pub use critique::Good;

/// What a table or a critique says about one trial.
struct TrialOutcome {
    pub task: String,
    /// A trial without a name is never taken for a repeat of another.
    pub trial: Option<String>,
    pub language: Option<String>,
    pub config: AgentConfig,
    pub decisions: Decisions,
    pub reason: String,
}

/// What the verifier, the judge and people decided about a trial. Two rows for one trial must agree on it.
#[derive(Clone, Copy, PartialEq)]
struct Decisions {
    pub verifier: Option<Grade>,
    pub judge: Option<Verdict>,
    pub human: Option<Verdict>,
    /// The label that corrects the rates, if the trial is of the random sample.
    pub sampled: Option<Verdict>,
    pub excluded: Option<Exclusion>,
}

pub struct OutcomeRequest<'a> {
    pub paths: &'a [PathBuf],
    /// The benchmark of trials that name none.
    pub benchmark: Option<&'a str>,
    pub dialect: &'a Dialect,
    pub good: Option<Good>,
}

/// Reads every path, and gives `tell` a line for the user about what each one held.
pub fn read(request: &OutcomeRequest, tell: impl Fn(&str)) -> Result<Outcomes> {
    check(request)?;
    let (mut collector, mut judges) = (Collector::default(), Vec::new());
    for path in request.paths {
        let label = || files::label(path, request.paths.iter().map(PathBuf::as_path));
        let benchmark = request.benchmark.map_or_else(label, str::to_owned);
        let found = if path.is_dir() {
            let run = critique::CritiqueRun::find(path)?;
            let good = request.good.context(Good::QUESTION)?;
            judges.push(format!("the Pier critique run {}, with `good` read as \"{}\"", run.name(), good.meaning()));
            run.read(good, &benchmark, &mut collector)?
        } else {
            judges.push(format!("the table {}", files::name(path)));
            rows::read(path, request, &benchmark, &mut collector)?
        };
        tell(&format!("{}: {found}", path.display()));
    }
    let (benchmarks, trials): (Vec<_>, Vec<_>) = collector.finish().unzip();
    if let Some(name) = request.benchmark.filter(|name| benchmarks.iter().all(|benchmark| benchmark.name != *name)) {
        let advice = "--column benchmark= pools them";
        tell(&format!("warning: every row names its benchmark, so none is called {name}; {advice}"));
    }
    let alike = text::lookalikes(benchmarks.iter().map(|benchmark| benchmark.name.as_str()));
    if !alike.is_empty() {
        let alike = text::some_of(&alike);
        tell(&format!("warning: benchmarks that are spelled nearly alike are counted apart: {alike}"));
    }
    let method = Method { judge: judges.join(" and "), results: Results::Table, ..Method::default() };
    Ok(Outcomes { kinds: AuditRecord { method, benchmarks }, trials })
}

/// Refuses an option that would be ignored, and a file that would count twice.
fn check(request: &OutcomeRequest) -> Result<()> {
    files::require_distinct(request.paths)?;
    ensure!(
        request.good.is_none() || request.paths.iter().any(|path| path.is_dir()),
        "--good is for the folder of a Pier critique run; for a table, pass --word good=correct --word bad=incorrect"
    );
    ensure!(
        request.dialect.is_plain() || request.paths.iter().any(|path| !path.is_dir()),
        "--column, --word and --pass-at are for tables, and only folders were named; leave them out"
    );
    Ok(())
}
