//! The release gate has the chosen checks read each task, and gives their experiments to the pipeline.

mod batches;
mod dry_run;
mod experiments;
mod judging;
mod selection;
mod shards;
mod shortcuts;
mod task_files;

use anyhow::Result;
use rayon::prelude::*;
use tracing::info;

use crate::checks::{self, Check, Inspection, Needs, part, repository_name};
use crate::config::CheckSettings;
use crate::input::requirements;
use crate::input::tasks::{self, TaskEntry};
use crate::judge::Panel;
use crate::model::{CheckMethod, CheckedTask, Eligibility, Exclusion, ListedTask, Overrides, Task, TaskRecord};
use crate::runner::{SandboxSet, Slots};
use crate::util::cancel::Cancel;
use crate::util::text;
pub use shards::{ShardFolder, join_records, open_shards};
use shortcuts::SharedFlaws;

pub struct Gate<'a> {
    settings: &'a CheckSettings,
    cancel: &'a Cancel,
    checks: Vec<&'a dyn Check>,
    sandboxes: SandboxSet,
    shared_flaws: SharedFlaws,
    /// This is `None` unless a judge was named, and one of the chosen checks has questions for it.
    pub panel: Option<Panel>,
    /// All the tasks that were found, also those that are unchanged or in another shard.
    pub listed: Vec<ListedTask>,
}

pub struct GateTask {
    entry: TaskEntry,
    pub checked: CheckedTask,
    /// This is `None` if the task cannot be loaded, or is not valid.
    task: Option<Task>,
    is_selected: bool,
}

impl<'a> Gate<'a> {
    /// Finds the tasks and does all that runs nothing. `checks` are all that the settings may choose from.
    pub fn open(
        settings: &'a CheckSettings,
        checks: Vec<&'a dyn Check>,
        cancel: &'a Cancel,
    ) -> Result<(Self, Vec<GateTask>)> {
        let parts = checks::parts_of(&checks);
        if let Some(unknown) = settings.only.iter().find(|part| !parts.contains(&part.as_str())) {
            anyhow::bail!("there is no part `{unknown}`; choose from {}", parts.join(", "));
        }
        let lacks_examples = settings.only.iter().any(|it| it == part::EXAMPLES) && settings.examples.is_none();
        anyhow::ensure!(!lacks_examples, "the part `examples` has nothing to run; add --examples DIR");
        if let Some(part) =
            settings.only.iter().find(|it| settings.judge.is_none() && part::NEED_A_JUDGE.contains(&it.as_str()))
        {
            anyhow::bail!("the part `{part}` asks a model; add --judge, such as --judge openai/MODEL");
        }
        let checks = choose_checks(settings, checks);
        let (sandboxes, shared_flaws) = Default::default();
        let mut gate = Self { settings, cancel, checks, sandboxes, shared_flaws, panel: None, listed: Vec::new() };
        if let Some(judge) = &settings.judge {
            gate.panel = Some(Panel::of_models(judge)?).filter(|_| gate.judged_checks().next().is_some());
        }
        let mut tasks: Vec<_> =
            batches::find(settings)?.into_par_iter().map(|(batch, entry)| gate.load(batch, entry)).collect();
        gate.listed = gate.select(&mut tasks)?;
        let mut inspections: Vec<_> = tasks.par_iter_mut().filter_map(|task| gate.inspect(task)).collect();
        for check in &gate.checks {
            inspections.iter_mut().for_each(|inspection| inspection.part = check.part());
            check.read_all(&mut inspections)?;
        }
        let validity: Vec<_> = inspections.iter().map(|inspection| inspection.checked.is_valid()).collect();
        for (loaded, is_valid) in tasks.iter_mut().filter(|task| task.task.is_some()).zip(validity) {
            loaded.task.take_if(|_| !is_valid);
        }
        if let Some(folder) = settings.requirements.as_ref().filter(|_| gate.panel.is_some()) {
            requirements::warn_of_unused(folder, tasks.iter().map(|task| &task.entry))?;
        }
        tasks.retain(|task| task.is_selected);
        if gate.needs(Needs::Sandbox) && tasks.iter().any(|task| task.task.is_some()) {
            gate.sandboxes = SandboxSet::open("the check", &settings.sandbox, cancel)?;
        } else if gate.includes(part::FAIRNESS) && !settings.forbids_sandbox {
            gate.sandboxes = SandboxSet::open("the check", &settings.sandbox, cancel).unwrap_or_default();
        }
        if gate.panel.is_some() {
            gate.read_requirements(&mut tasks)?;
        }
        cancel.check()?;
        Ok((gate, tasks))
    }

    fn load(&self, batch: String, entry: TaskEntry) -> GateTask {
        let record = TaskRecord { harness: self.settings.harness, ..entry.record() };
        let eligibility = self.settings.eligibility.as_ref().map(|_| Eligibility::Unknown);
        let path = entry.folder.display().to_string();
        let mut checked = CheckedTask { batch, path, record, eligibility, ..CheckedTask::default() };
        let task = entry.load(&self.settings.sandbox.variables).map_err(|problem| problem.excluded());
        match &task {
            Ok(task) => {
                checked.record.digest = Some(task.digest().clone());
                checked.profile.repository = task.environment.repository.url.as_deref().map(repository_name);
                checked.profile.prompt_chars = Some(task.prompt().chars().count());
            }
            Err(why) => match why.cause {
                Exclusion::Pending if self.needs(Needs::Sandbox) => checked.record.leave_out(why.clone()),
                Exclusion::BrokenTask => checked.record.leave_out(why.clone()),
                _ if self.needs(Needs::Controls) => checked.record.leave_out(why.clone()),
                _ => checked.skipped.push(format!("Nothing was checked: {}", why.detail)),
            },
        }
        let (harness, multiplier) = (self.settings.harness, self.settings.sandbox.verifier_timeout_multiplier);
        let overrides = Overrides { harness, multiplier, ..Overrides::default() };
        GateTask { entry, checked, task: task.ok().map(|task| task.with(&overrides)), is_selected: true }
    }

    /// Reads the lists of requirements that the user has written or edited.
    fn read_requirements(&self, tasks: &mut [GateTask]) -> Result<()> {
        let (folder, out) = (self.settings.requirements.as_deref(), self.settings.out.as_deref());
        for GateTask { checked, task, .. } in tasks.iter_mut() {
            let listed = task.as_ref().map(|task| requirements::find(folder, out, &checked.batch, task));
            checked.record.requirements = listed.transpose()?.flatten();
        }
        Ok(())
    }

    fn inspect<'t>(
        &'t self,
        GateTask { entry, checked, task, is_selected }: &'t mut GateTask,
    ) -> Option<Inspection<'t>> {
        let (task, is_static, Self { settings, cancel, .. }) = (task.as_ref()?, !self.needs(Needs::Sandbox), self);
        let mut inspection = Inspection {
            task,
            entry,
            checked,
            settings,
            cancel,
            is_static,
            is_selected: *is_selected,
            part: part::STATIC,
            reference: None,
            misgraded: Vec::new(),
        };
        task.reference().patch().into_iter().for_each(|patch| inspection.set_reference(patch));
        Some(inspection)
    }

    /// Tells whether any of the chosen checks needs at least this much.
    fn needs(&self, needs: Needs) -> bool {
        self.checks.iter().any(|check| check.needs() >= needs)
    }

    fn includes(&self, part: &str) -> bool {
        self.checks.iter().any(|check| check.part() == part)
    }

    pub fn slots(&self, tasks: &[GateTask]) -> Slots {
        Slots::new(self.settings.jobs, &[&self.sandboxes], tasks.iter().flat_map(|task| &task.task))
    }

    pub fn method(&self) -> CheckMethod {
        let CheckSettings { repeats, mutants, seed, harness, purpose, fail_on, shard, .. } = *self.settings;
        let (version, date, options) = (env!("CARGO_PKG_VERSION").into(), text::today(), self.settings.options.clone());
        let parts = checks::parts_of(&self.checks).into_iter().map(str::to_owned).collect();
        CheckMethod {
            version,
            date,
            parts,
            repeats,
            mutants,
            seed,
            harness,
            purpose,
            fail_on,
            options,
            judge: None,
            changed_since: self.settings.changed_since.clone(),
            shard,
        }
    }
}

/// Tells the user how many tasks of each format will be checked.
pub fn announce(tasks: &[GateTask]) {
    if !tasks.is_empty() {
        info!("Found {}", tasks::describe(tasks.iter().map(|task| &task.entry)));
    }
}

/// The checks that only read files and ask no model always run, and the controls run if any check that was asked for needs them.
fn choose_checks<'a>(settings: &CheckSettings, mut checks: Vec<&'a dyn Check>) -> Vec<&'a dyn Check> {
    let is_asked_for = |check: &dyn Check| match check.part() {
        part::EXAMPLES => settings.examples.is_some(),
        name if settings.judge.is_none() && part::NEED_A_JUDGE.contains(&name) => false,
        name => settings.only.is_empty() || settings.only.iter().any(|part| part == name),
    };
    let wants_controls = checks.iter().any(|check| is_asked_for(*check) && check.needs() == Needs::Controls);
    checks.retain(|check| match check.part() {
        part::CONTROLS => wants_controls,
        part::MUTANTS if settings.mutants == 0 => false,
        part::FAIRNESS => is_asked_for(*check),
        _ => check.needs() == Needs::Files || is_asked_for(*check),
    });
    checks
}
