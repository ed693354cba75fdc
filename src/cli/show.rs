use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::{Exit, print};
use crate::model::BenchmarkRecord;
use crate::report;
use crate::store::Store;
use crate::text;

/// Show one trial (patch, failing tests, log, the judge's reasons) or one task's controls
#[derive(Args)]
#[command(after_help = "Example:\n  vaudit show vaudit-demo reserve-stock reserve-stock__a1")]
pub struct Show {
    /// The audit folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    task: String,
    /// Without one, the task's controls and the list of its trials
    trial: Option<String>,
    /// Needed when several benchmarks have this task
    #[arg(long, value_name = "NAME")]
    benchmark: Option<String>,
    /// Every failing test, the whole log, and the judge's prompt and reply
    #[arg(long)]
    full: bool,
}

impl Show {
    pub fn execute(self) -> Result<Exit> {
        let store = Store::open(&self.folder)?;
        let audit = store.audit()?;
        let benchmark = self.choose(&audit.benchmarks)?;
        let trials: Vec<_> = benchmark.trials.iter().filter(|trial| trial.task == self.task).collect();
        let task = benchmark.tasks.iter().find(|task| task.id == self.task);
        let page = match (trials.iter().find(|trial| Some(&trial.id) == self.trial.as_ref()), task) {
            (Some(trial), _) => report::trial_page(&store, benchmark, trial, self.full)?,
            (None, Some(task)) if self.trial.is_none() => report::task_page(&store, benchmark, task, self.full)?,
            _ => {
                let ids: Vec<_> = trials.iter().map(|trial| &trial.id).collect();
                bail!(
                    "name one of the trials that {} has for {}: {}",
                    self.folder.display(),
                    self.task,
                    text::some_of(&ids)
                )
            }
        };
        print(&page.terminal())?;
        Ok(Exit::Finished)
    }

    fn choose<'a>(&self, benchmarks: &'a [BenchmarkRecord]) -> Result<&'a BenchmarkRecord> {
        let named =
            benchmarks.iter().filter(|benchmark| self.benchmark.as_ref().is_none_or(|name| *name == benchmark.name));
        let has_task = |benchmark: &&BenchmarkRecord| {
            benchmark.tasks.iter().any(|task| task.id == self.task)
                || benchmark.trials.iter().any(|trial| trial.task == self.task)
        };
        match named.filter(has_task).collect::<Vec<_>>().as_slice() {
            [only] => Ok(only),
            [] => {
                let ids: Vec<_> =
                    benchmarks.iter().flat_map(|benchmark| &benchmark.tasks).map(|task| &task.id).collect();
                bail!("{} has no task {}; name one of {}", self.folder.display(), self.task, text::some_of(&ids))
            }
            several => {
                let names: Vec<_> = several.iter().map(|benchmark| &benchmark.name).collect();
                bail!(
                    "several benchmarks have a task {}; pass --benchmark with one of {}",
                    self.task,
                    text::some_of(&names)
                )
            }
        }
    }
}
