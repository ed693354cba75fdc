//! The release check: one file for each way in which a verifier can be found wanting.

mod batches;
mod eligibility;
mod experiments;
mod leaks;
pub mod mutate;
mod reading;
mod tampering;

use std::cmp::Reverse;

use anyhow::Result;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::config::CheckSettings;
use crate::model::{CheckMethod, CheckedTask, Part, Task};
use crate::runner::{RunContext, SandboxSet, Slots, TaskRunner};
use crate::util::cancel::Cancel;
use eligibility::Registrar;
use experiments::Bench;

/// The tasks, read and looked over without running anything.
pub struct Gate<'a> {
    settings: &'a CheckSettings,
    /// Each with the task itself, if it could be loaded.
    pub tasks: Vec<(CheckedTask, Option<Task>)>,
    pub sandboxes: Option<SandboxSet>,
    /// The formats of the inputs, and how much they hold.
    pub found: String,
}

impl<'a> Gate<'a> {
    pub fn open(settings: &'a CheckSettings, cancel: &Cancel) -> Result<Self> {
        let batches = batches::find(settings)?;
        let mut registrar = settings.eligibility.as_ref().map(Registrar::new).transpose()?;
        let mut tasks: Vec<_> =
            batches.par_iter().map(|(batch, entry)| reading::read(batch, entry, settings, cancel)).collect();
        let needs_sandbox = settings.parts != [Part::Static] && tasks.iter().any(|(_, task)| task.is_some());
        let sandboxes = needs_sandbox.then(|| SandboxSet::open("the check", &settings.sandbox, cancel)).transpose()?;
        if let Some(registrar) = &mut registrar {
            tasks.iter_mut().for_each(|(checked, _)| registrar.examine(checked, cancel));
        }
        cancel.check()?;
        let found = crate::input::tasks::describe(batches.iter().map(|(_, entry)| entry));
        Ok(Self { settings, tasks, sandboxes, found })
    }

    pub fn method(&self) -> CheckMethod {
        let CheckSettings { parts, repeats, mutants, seed, harness, options, .. } = self.settings;
        CheckMethod {
            version: env!("CARGO_PKG_VERSION").into(),
            date: crate::util::text::today(),
            parts: parts.clone(),
            repeats: *repeats,
            mutants: *mutants,
            seed: *seed,
            harness: *harness,
            options: options.clone(),
        }
    }

    pub fn slots(&self) -> Slots {
        let jobs = self.settings.jobs.or(self.sandboxes.as_ref().and_then(SandboxSet::remote_jobs));
        Slots::new(jobs, self.tasks.iter().flat_map(|(_, task)| task))
    }

    /// After a cancel, what the store holds is still gathered, and the rest is pending.
    pub fn run(&self, context: &RunContext) -> Result<Vec<CheckedTask>> {
        let mut all: Vec<_> = self.tasks.iter().map(|(checked, _)| checked.clone()).collect();
        let Some(sandboxes) = &self.sandboxes else { return Ok(all) };
        let runnable =
            all.iter_mut().zip(&self.tasks).filter_map(|(checked, (_, task))| Some((checked, task.as_ref()?)));
        let mut runnable: Vec<_> = runnable.collect();
        runnable.sort_by_key(|(_, task)| Reverse(task.verifier.timeout));
        let steps = Steps::of(self.settings);
        context.observer.expect(runnable.len().saturating_mul(steps.preparation + steps.experiments) as isize);
        let pool = ThreadPoolBuilder::new().num_threads(context.slots.size).build()?;
        // An open task holds a copy of its repository, so only some are open at a time.
        for some in runnable.chunks_mut(context.slots.size * 8) {
            pool.install(|| self.examine(some, context, sandboxes));
        }
        Ok(all)
    }

    /// In two flat rounds: a job that waited on others could steal more work than there are sandboxes.
    fn examine(&self, tasks: &mut [(&mut CheckedTask, &Task)], context: &RunContext, sandboxes: &SandboxSet) {
        let benches = tasks.par_iter_mut().with_max_len(1).map(|(checked, task)| {
            let bench = prepare(self.settings, context, sandboxes, task, checked).unwrap_or_else(|error| {
                checked.record.excluded = Some(context.exclude(&checked.record.id, &error));
                None
            });
            let (guessed, drafts) = (Steps::of(self.settings), bench.as_ref().map_or(0, |bench| bench.drafts.len()));
            context.observer.expect(drafts as isize - guessed.experiments as isize);
            context.advance(guessed.preparation);
            bench
        });
        let benches: Vec<_> = benches.collect();
        let open = benches.iter().enumerate().filter_map(|(index, bench)| Some((index, bench.as_ref()?)));
        let drafts: Vec<_> =
            open.flat_map(|(index, bench)| bench.drafts.iter().map(move |draft| (index, bench, draft))).collect();
        let done: Vec<_> =
            drafts.par_iter().with_max_len(1).map(|(index, bench, draft)| (*index, bench.conduct(draft))).collect();
        for (index, (experiment, excluded)) in done {
            let checked = &mut tasks[index].0;
            checked.experiments.push(experiment);
            checked.record.excluded = checked.record.excluded.take().or(excluded);
        }
    }
}

/// About how many sandboxes one task takes, so that the time left can be told from the start.
struct Steps {
    preparation: usize,
    /// A guess, until they are drafted.
    experiments: usize,
}

impl Steps {
    fn of(settings: &CheckSettings) -> Self {
        let wanted = |part, steps: usize| if settings.parts.contains(&part) { steps.min(1000) } else { 0 };
        Self {
            preparation: 2 + 2 * wanted(Part::Controls, settings.repeats) + wanted(Part::Leaks, 2),
            experiments: wanted(Part::Tampering, 7)
                + wanted(Part::Rewrites, 2)
                + wanted(Part::Mutants, settings.mutants),
        }
    }
}

/// Does all that comes before a task's experiments.
fn prepare<'a>(
    settings: &CheckSettings,
    context: &'a RunContext,
    sandboxes: &SandboxSet,
    task: &'a Task,
    checked: &mut CheckedTask,
) -> Result<Option<Bench<'a>>> {
    let runner = TaskRunner::open(context, sandboxes, task)?;
    if settings.parts.contains(&Part::Controls) {
        runner.control(&mut checked.record, settings.repeats)?;
    }
    let solution = runner.solution()?;
    let words = reading::repository_words(&runner, &solution)?;
    if settings.parts.contains(&Part::Names) {
        reading::read_in_sandbox(&runner, &solution, &words, settings, checked);
    }
    if settings.parts.contains(&Part::Leaks) {
        leaks::search(&runner, &solution, checked)?;
    }
    Bench::set_up(runner, &solution, &words, settings, checked)
}
