//! The release check: one file for each way in which a verifier can be found wanting.

mod batches;
mod eligibility;
mod experiments;
pub mod hidden;
mod leaks;
mod reading;

use anyhow::Result;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::config::CheckSettings;
use crate::lab::{self, Lab, Site, Station};
use crate::model::{CheckMethod, CheckedTask, Part, Task};
use eligibility::Registrar;
use experiments::Bench;

/// The tasks, read and looked over without running anything.
pub struct Gate<'a> {
    settings: &'a CheckSettings,
    /// Each with the task itself, if it could be loaded.
    pub tasks: Vec<(CheckedTask, Option<Task>)>,
    pub site: Option<Site>,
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
        let site = needs_sandbox.then(|| Site::open("the check", &settings.sandbox, cancel)).transpose()?;
        if let Some(registrar) = &mut registrar {
            tasks.iter_mut().for_each(|(checked, _)| registrar.examine(checked, cancel));
        }
        cancel.check()?;
        let found = crate::source::tasks::describe(batches.iter().map(|(_, entry)| entry));
        Ok(Self { settings, tasks, site, found })
    }

    pub fn method(&self) -> CheckMethod {
        let CheckSettings { parts, repeats, mutants, seed, harness, options, .. } = self.settings;
        CheckMethod {
            version: env!("CARGO_PKG_VERSION").into(),
            date: crate::text::today(),
            parts: parts.clone(),
            repeats: *repeats,
            mutants: *mutants,
            seed: *seed,
            harness: *harness,
            options: options.clone(),
        }
    }

    pub fn jobs(&self) -> usize {
        let chosen = self.settings.jobs.or(self.site.as_ref().and_then(Site::remote_jobs));
        chosen.unwrap_or_else(|| lab::fitting_jobs(self.tasks.iter().flat_map(|(_, task)| task)))
    }

    /// After a cancel, what the store holds is still gathered, and the rest is pending.
    pub fn run(&self, lab: &Lab) -> Result<Vec<CheckedTask>> {
        let (mut all, tasks): (Vec<_>, Vec<_>) =
            self.tasks.iter().map(|(checked, task)| (checked.clone(), task)).unzip();
        let Some(site) = &self.site else { return Ok(all) };
        let pool = ThreadPoolBuilder::new().num_threads(self.jobs()).build()?;

        // Two flat rounds: a job that waited on others could steal more work than there are sandboxes.
        let runnable: Vec<_> =
            all.iter_mut().zip(&tasks).filter_map(|(checked, task)| Some((checked, task.as_ref()?))).collect();
        lab.observer.expect(runnable.len());
        let prepare = |(checked, task): (&'_ mut CheckedTask, _)| {
            let bench = prepare(self.settings, lab, site, task, checked).unwrap_or_else(|error| {
                checked.record.gap = Some(lab.exclude(&checked.record.id, &error));
                None
            });
            lab.observer.expect(bench.as_ref().map_or(0, |bench| bench.drafts.len()));
            lab.advance();
            bench
        };
        let benches: Vec<_> = pool.install(|| runnable.into_par_iter().with_max_len(1).map(prepare).collect());
        let drafts: Vec<_> =
            benches.iter().flatten().flat_map(|bench| bench.drafts.iter().map(move |draft| (bench, draft))).collect();
        let done: Vec<_> =
            pool.install(|| drafts.par_iter().with_max_len(1).map(|(bench, draft)| bench.conduct(draft)).collect());

        let mut done = done.into_iter();
        let runnable = all.iter_mut().zip(&tasks).filter(|(_, task)| task.is_some());
        for ((checked, _), bench) in runnable.zip(&benches) {
            for (experiment, gap) in done.by_ref().take(bench.as_ref().map_or(0, |bench| bench.drafts.len())) {
                checked.experiments.push(experiment);
                checked.record.gap = checked.record.gap.take().or(gap);
            }
        }
        Ok(all)
    }
}

/// Does all that comes before a task's experiments.
fn prepare<'a>(
    settings: &CheckSettings,
    lab: &'a Lab,
    site: &Site,
    task: &'a Task,
    checked: &mut CheckedTask,
) -> Result<Option<Bench<'a>>> {
    let station = Station::open(lab, site, task)?;
    if settings.parts.contains(&Part::Controls) {
        station.control(&mut checked.record, settings.repeats)?;
    }
    let solution = station.solution()?;
    let words = reading::repository_words(&station, &solution)?;
    if settings.parts.contains(&Part::Names) {
        reading::read_in_sandbox(&station, &solution, &words, settings, checked);
    }
    if settings.parts.contains(&Part::Leaks) {
        leaks::search(&station, &solution, checked)?;
    }
    Bench::set_up(station, &solution, &words, settings, checked)
}
