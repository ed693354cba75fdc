use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::{Exit, print, tell};
use crate::model::{BenchmarkRecord, CheckedTask};
use crate::report::{self, Page};
use crate::store::{FolderPart, Store};
use crate::util::text;

/// Show one trial (patch, failing tests, log, the judge's reasons) or one task's controls
#[derive(Args)]
#[command(after_help = "Example:\n  vaudit show vaudit-demo reserve-stock reserve-stock__a1")]
pub struct Show {
    /// The audit folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    task: String,
    /// A trial, or an experiment of a check; without one, the task's controls and a list of them
    trial: Option<String>,
    /// The task's benchmark, when several benchmarks have this task
    #[arg(long, value_name = "NAME")]
    benchmark: Option<String>,
    /// Where to look, in a folder that holds both [default: the audit, and then the check]
    #[arg(long)]
    part: Option<FolderPart>,
    /// Every failing test, the whole log, and the judge's prompt and reply
    #[arg(long)]
    full: bool,
}

impl Show {
    pub fn execute(self) -> Result<Exit> {
        let store = Store::open(&self.folder)?;
        let has = |part| anyhow::Ok(store.holds(part)? || store.has_progress(part)?);
        let of_check = || self.of_check(&store, &store.checked_so_far()?).map(|page| (page, FolderPart::Check));
        let is_check = !has(FolderPart::Audit)? && has(FolderPart::Check)?;
        let (page, part) = match self.part.unwrap_or(if is_check { FolderPart::Check } else { FolderPart::Audit }) {
            FolderPart::Check => of_check()?,
            // Commands that a check printed before the folder had an audit keep working.
            FolderPart::Audit => self
                .of_audit(&store, &store.benchmarks_so_far()?)
                .map(|page| (page, FolderPart::Audit))
                .or_else(|error| self.part.is_none().then(of_check).and_then(Result::ok).ok_or(error))?,
        };
        if store.has_progress(part)? {
            tell(&format!("note: the work in {} has not ended; this is what it has so far", self.folder.display()));
        }
        print(&page.terminal())?;
        Ok(Exit::Finished)
    }

    fn of_check(&self, store: &Store, tasks: &[CheckedTask]) -> Result<Page> {
        let task = self.choose(tasks, |task| (&task.batch, vec![&task.record.id]))?;
        let Some(id) = &self.trial else { return report::checked_task_page(store, task, self.full) };
        let ids: Vec<_> = task.experiments.iter().map(|experiment| &experiment.id).collect();
        let experiment = task.experiments.iter().find(|experiment| experiment.id == *id);
        let experiment = experiment
            .with_context(|| format!("name one of the experiments on {}: {}", self.task, text::some_of(&ids)))?;
        report::experiment_page(store, task, experiment, self.full)
    }

    fn of_audit(&self, store: &Store, benchmarks: &[BenchmarkRecord]) -> Result<Page> {
        let benchmark = self.choose(benchmarks, |benchmark| {
            let ids =
                benchmark.tasks.iter().map(|task| &task.id).chain(benchmark.trials.iter().map(|trial| &trial.task));
            (&benchmark.name, ids.collect())
        })?;
        let trials: Vec<_> = benchmark.trials.iter().filter(|trial| trial.task == self.task).collect();
        let task = benchmark.tasks.iter().find(|task| task.id == self.task);
        Ok(match (trials.iter().find(|trial| Some(&trial.id) == self.trial.as_ref()), task) {
            (Some(trial), _) => report::trial_page(store, benchmark, trial, self.full)?,
            (None, Some(task)) if self.trial.is_none() => report::task_page(store, benchmark, task, self.full)?,
            _ => {
                let ids = text::some_of(&Vec::from_iter(trials.iter().map(|trial| &trial.id)));
                bail!("name one of the trials that {} has for {}: {ids}", self.folder.display(), self.task)
            }
        })
    }

    /// Finds the one benchmark or checked task that has the task. `describe` gives a holder's benchmark and task ids.
    fn choose<'a, T>(
        &self,
        holders: &'a [T],
        describe: impl Fn(&'a T) -> (&'a String, Vec<&'a String>),
    ) -> Result<&'a T> {
        let holds = |holder: &&'a T| {
            let (benchmark, ids) = describe(holder);
            self.benchmark.as_ref().is_none_or(|name| name == benchmark) && ids.contains(&&self.task)
        };
        match holders.iter().filter(holds).collect::<Vec<_>>().as_slice() {
            [only] => Ok(only),
            [] => {
                let ids = Vec::from_iter(holders.iter().flat_map(|holder| describe(holder).1).collect::<BTreeSet<_>>());
                bail!("{} has no task {}; name one of {}", self.folder.display(), self.task, text::some_of(&ids))
            }
            several => {
                let names = text::some_of(&Vec::from_iter(several.iter().map(|holder| describe(holder).0)));
                bail!("several benchmarks have a task {}; pass --benchmark with one of {names}", self.task)
            }
        }
    }
}
