use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;

use super::options::TableOptions;
use super::output::{Format, Output};
use super::{Exit, tell};
use crate::behaviour::discourages_tests;
use crate::config::RowOptions;
use crate::input::attempts::{self, AttemptRequest, Attempts};
use crate::input::table::dialect::{Dialect, WideColumns};
use crate::input::tasks::{self, TaskEntry};
use crate::model::AuditRecord;
use crate::report;
use crate::store::Store;
use crate::summary::board::{self, PairScope};
use crate::util::text;

const EXAMPLES: &str = "A table has the columns task, model and reward. It may have agent, effort, trial, error, \
output_tokens, seconds, cost and benchmark.

Examples:
  vaudit board jobs/
  vaudit board jobs/ my-audit -o board.html --charts figures
  vaudit board results.csv --column reward=passed
  vaudit board harnesses.csv --wide agent=maka,opencode";

/// A leaderboard with its uncertainty, its costs, and what verifier errors do to it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Board {
    /// Jobs, SWE-bench runs or tables. An audit folder corrects their scores; alone, it is the trials
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The tasks, to tell which prompts discourage writing tests
    #[arg(long, value_name = "PATH")]
    tasks: Option<PathBuf>,
    /// The benchmark to show, when an audit or a table has several
    #[arg(long, value_name = "NAME")]
    benchmark: Option<String>,
    /// The k of pass@k [default: the most trials that all of a configuration's tasks have]
    #[arg(short)]
    k: Option<NonZeroUsize>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    tables: TableOptions,
    /// These columns each hold the rewards of one model, agent or effort, as in agent=maka,opencode
    #[arg(long, value_name = "NAME=COLUMNS", value_parser = parse_wide, help_heading = "Tables")]
    wide: Option<WideColumns>,
}

/// This says whether each task's prompt discourages writing tests.
type Prompts = HashMap<String, bool>;

impl Board {
    pub fn execute(self) -> Result<Exit> {
        let format = self.output.format()?;
        let (attempts, audits) = self.read()?;
        let pairs = if format == Some(Format::Json) { PairScope::All } else { PairScope::Notable };
        let board = board::Board::of(&attempts, &audits, self.k.map(NonZeroUsize::get), pairs);
        let advice = "name the results too, or an audit that re-ran them";
        let trials = text::count(attempts.all.len(), "trial");
        ensure!(board.tasks > 0, "none of the {trials} has a result that counts; {advice}");
        if format == Some(Format::Csv) {
            board.notes.iter().for_each(|note| tell(&format!("warning: {note}")));
        }
        let mut inputs = self.paths.iter().chain(&self.tasks).cloned().collect_vec();
        for folder in self.paths.iter().filter(|path| Store::is_in(path)) {
            inputs.extend(Store::open(folder)?.inputs()?);
        }
        self.output.write(format, &board, &report::board(&board), report::board_csv, &inputs)?;
        Ok(Exit::Finished)
    }

    fn read(&self) -> Result<(Attempts, Vec<AuditRecord>)> {
        let tasks = self.tasks.as_deref().map_or(Ok(Vec::new()), |path| tasks::find(path, &RowOptions::default()))?;
        let (folders, paths): (Vec<_>, Vec<_>) = self.paths.iter().cloned().partition(|path| Store::is_in(path));
        let dialect = &Dialect { wide: self.wide.clone(), ..self.tables.dialect() };
        let request = AttemptRequest { paths: &paths, tasks: &tasks, benchmark: self.benchmark.as_deref(), dialect };
        let mut attempts = attempts::read(&request, tell)?;

        let mut prompts = Prompts::new();
        let audits = folders.iter().map(|folder| self.audit(folder, &mut prompts)).collect::<Result<Vec<_>>>()?;
        let records = || audits.iter().flat_map(|audit| &audit.benchmarks);
        if paths.is_empty() {
            let names = records().map(|record| &record.name).sorted().dedup().collect_vec();
            ensure!(names.len() < 2, "the audits are of {}; a board is for one benchmark", text::some_of(&names));
            records().for_each(|record| attempts::from_audit(record, &mut attempts));
        } else {
            records().try_for_each(|record| attempts::add_audit(record, &mut attempts))?;
        }

        prompts.extend(read_prompts(&tasks, &mut attempts));
        for attempt in &mut attempts.all {
            // The agent may have been given several prompts, such as the task's and its harness's.
            attempt.discouraged_from_tests = attempt.discouraged_from_tests.max(prompts.get(&*attempt.task).copied());
        }
        Ok((attempts, audits))
    }

    /// Reads an audit folder, and keeps only the chosen benchmark.
    fn audit(&self, folder: &Path, prompts: &mut Prompts) -> Result<AuditRecord> {
        let store = Store::open(folder)?;
        let mut audit = store.audit()?;
        let names: Vec<_> = audit.benchmarks.iter().map(|record| record.name.clone()).collect();
        audit.benchmarks.retain(|record| self.benchmark.as_ref().is_none_or(|name| *name == record.name));
        let [record] = audit.benchmarks.as_slice() else {
            bail!("pass --benchmark with one that {} holds: {}", folder.display(), text::some_of(&names))
        };
        for (id, prompt) in record.tasks.iter().filter_map(|task| Some((&task.id, task.prompt.as_ref()?))) {
            prompts.insert(id.clone(), discourages_tests(&store.text(prompt)?));
        }
        tell(&format!("{}: an audit of {}", folder.display(), text::count(record.trials.len(), "trial")));
        Ok(audit)
    }
}

fn parse_wide(option: &str) -> Result<WideColumns> {
    let (field, headings) = option.split_once('=').unwrap_or(("model", option));
    let field = ["model", "agent", "effort"].into_iter().find(|known| *known == field.trim());
    let headings: Vec<_> = headings.split(',').map(|heading| heading.trim().to_owned()).collect();
    let are_distinct = headings.iter().all_unique() && !headings.contains(&String::new());
    ensure!(are_distinct, "name each column once, as in agent=maka,opencode");
    Ok(WideColumns { field: field.context("before the `=` goes model, agent or effort")?, headings })
}

fn read_prompts(tasks: &[TaskEntry], attempts: &mut Attempts) -> Prompts {
    let tried: BTreeSet<_> = attempts.all.iter().map(|attempt| &*attempt.task).unique().collect();
    let loaded =
        tasks.iter().filter(|task| tried.contains(&*task.id)).filter_map(|task| task.load(&BTreeMap::new()).ok());
    let prompts: Prompts = loaded.map(|task| (task.id.clone(), discourages_tests(&task.prompt()))).collect();
    let unread: Vec<_> = tried.into_iter().filter(|task| !prompts.contains_key(*task)).collect();
    if !tasks.is_empty() && !unread.is_empty() {
        attempts.notes.push(format!("--tasks has no usable task for {}.", text::some_of(&unread)));
    }
    prompts
}
