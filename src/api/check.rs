//! Runs a release check from start to end.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::folder::{self, Ended, Supervisor};
use super::inputs;
use super::report::{Content, Report};
use crate::agent;
use crate::calibration::cache;
use crate::checks::{self, Check};
use crate::config::{self, CheckSettings, JudgeSettings, SandboxSettings};
use crate::error::{Error, Result};
use crate::gate::{self, Gate, GateTask};
use crate::input::requirements;
use crate::model::{CheckJudge, CheckMethod, CheckRecord, FindingKind, ListedTask, Roster, Waiver};
use crate::preflight::Preflight;
use crate::runner::RunContext;
use crate::store::{FolderPart, Moment, Store};
use crate::summary::CheckSummary;

/// A check of tasks before their release, as `vaudit check` does it. It needs no trials, and a judge is optional.
#[must_use]
pub struct ReleaseCheck {
    pub(crate) settings: CheckSettings,
    pub(crate) own_checks: Vec<Box<dyn Check>>,
}

/// A check's result, with the record that it was worked out from.
pub(crate) struct EndedCheck {
    pub record: CheckRecord,
    pub ended: Ended<CheckSummary>,
}

impl ReleaseCheck {
    /// Prepares all the built-in checks of a folder of tasks, a single task, or a file of rows.
    pub fn new(tasks: impl Into<PathBuf>) -> Self {
        Self { settings: CheckSettings::new(vec![tasks.into()]), own_checks: Vec::new() }
    }

    /// Keeps the results in this folder, so that the next check redoes only changed tasks. An audit may share it.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.out = Some(folder.into());
        self
    }

    /// Chooses where the verifiers run.
    pub fn sandbox(mut self, sandbox: SandboxSettings) -> Self {
        self.settings.sandbox = sandbox;
        self
    }

    /// Runs only these [parts](Check::part), besides the checks that only read files and the controls that they need.
    pub fn only(mut self, parts: &[&str]) -> Self {
        self.settings.only = parts.iter().map(ToString::to_string).collect();
        self
    }

    /// Accepts the findings that this file waives, as `--waivers` does.
    pub fn waivers(mut self, file: impl Into<PathBuf>) -> Self {
        self.settings.waivers = Some(file.into());
        self
    }

    /// Adds a judge in the form that `--judge` takes, such as `openai/MODEL`. It checks fairness, writes solutions and
    /// sorts the mutants that survive. Several form a panel.
    pub fn model(mut self, spec: &str) -> Result<Self> {
        let judge = self.settings.judge.get_or_insert_with(|| JudgeSettings::new(Vec::new()));
        judge.specs.push(spec.parse().map_err(Error::new)?);
        Ok(self)
    }

    /// Adds a check of your own, which runs after the built-in ones.
    pub fn with(mut self, check: impl Check + 'static) -> Self {
        self.own_checks.push(Box::new(check));
        self
    }

    /// Runs the checks. A fault that concerns only some tasks leaves those unfinished, and is no error.
    pub fn run(self) -> Result<Report> {
        Ok(Report(Content::Check(self.run_under(&Supervisor::default())?.ended.into_result()?.into())))
    }

    pub(crate) fn run_under(mut self, supervisor: &Supervisor) -> Result<EndedCheck> {
        self.settings.sandbox.inputs = inputs::of_check(&self.settings);
        let (settings, out) = (&self.settings, self.settings.out.as_deref());
        let (waivers, (gate, mut tasks)) =
            (self.read_waivers()?, Gate::open(settings, self.checks(), &supervisor.cancel)?);
        gate::announce(&tasks);
        let judge = gate.panel.as_ref().zip(settings.judge.as_ref());
        let calibration =
            judge.map(|(panel, judge)| cache::find(judge.calibration.as_deref(), panel)).transpose()?.flatten();
        let store = folder::open_store(out, "check", &settings.sandbox.inputs)?;
        let context = supervisor.context(&store, gate.slots(&tasks));
        store.note_checked(tasks.iter().map(|task| &task.checked), Moment::Planned);
        let judge_jobs = judge.map_or(1, |(_, judge)| judge.jobs);
        gate.run(&mut tasks, &context, judge_jobs, |checked, _, _| store.note_checked([checked], Moment::Reached))?;
        let judge = judge.map(|(panel, settings)| {
            let (name, note, steps) = (settings.name(), settings.note.clone(), panel.steps);
            let downgrades = panel.downgrades(&store)?;
            anyhow::Ok(CheckJudge { name, note, steps, downgrades, spending: Vec::new(), calibration })
        });
        let method = CheckMethod { judge: judge.transpose()?, ..gate.method() };
        let tasks = tasks.into_iter().map(GateTask::into_checked).collect();
        conclude(CheckRecord { method, waivers, tasks, shares_folder: false }, &gate.listed, context, out)
    }

    pub(crate) fn dry_run(mut self, supervisor: &Supervisor) -> Result<Preflight> {
        self.settings.sandbox.inputs = inputs::of_check(&self.settings);
        self.read_waivers()?;
        let ((gate, mut tasks), store) =
            (Gate::open(&self.settings, self.checks(), &supervisor.cancel)?, Store::temporary()?);
        let context = supervisor.context(&store, gate.slots(&tasks));
        Ok(gate.preflight(&mut tasks, &context)?)
    }

    fn checks(&self) -> Vec<&dyn Check> {
        checks::BUILT_IN.iter().copied().chain(self.own_checks.iter().map(Box::as_ref)).collect()
    }

    fn read_waivers(&self) -> anyhow::Result<Vec<Waiver>> {
        let built_in_kinds = FindingKind::BUILT_IN.iter().map(|built_in| built_in.kind.clone());
        let kinds: Vec<_> = built_in_kinds.chain(self.checks().iter().flat_map(|check| check.kinds())).collect();
        self.settings.waivers.as_deref().map_or(Ok(Vec::new()), |path| config::read_waivers(path, &kinds))
    }
}

/// Completes a check's record with what its folder knows, sums it up, and saves it. `listed` has all the tasks that the
/// check could choose from.
pub(super) fn conclude(
    mut record: CheckRecord,
    listed: &[ListedTask],
    context: RunContext,
    out: Option<&Path>,
) -> Result<EndedCheck> {
    let store = context.store;
    record.shares_folder = store.holds(FolderPart::Audit)?;
    if record.shares_folder {
        let benchmarks = store.audit()?.benchmarks;
        record.tasks.iter_mut().try_for_each(|task| checks::tampering::note_uses(task, &benchmarks, store))?;
    }
    if let Some(judge) = &mut record.method.judge {
        judge.spending = agent::spending(store)?;
    }
    let roster = record.method.shard.map(|_| Roster { tasks: listed.into(), waivers: record.waivers.clone() });
    let mut summary = CheckSummary::of(&record, out.map(Path::to_string_lossy).as_deref());
    drop_waivers_of_others(&mut record, &mut summary, listed);
    let ended = Ended::new(summary, context, out, |summary, out| {
        roster.iter().try_for_each(|roster| store.save_roster(roster))?;
        store.save_check(&record)?;
        record.tasks.iter().try_for_each(|task| requirements::save(out, &task.batch, &task.record))?;
        folder::write_witnesses(out, &summary.findings)?;
        folder::write_check_report(store, out, summary)
    });
    Ok(EndedCheck { record, ended })
}

/// A waiver that this check did not use may serve a task that it did not cover. The record goes without such a waiver
/// too, so that no later report calls it unused.
fn drop_waivers_of_others(record: &mut CheckRecord, summary: &mut CheckSummary, listed: &[ListedTask]) {
    let covered: HashSet<_> = record.tasks.iter().map(|task| (&task.batch, &task.record.id)).collect();
    let others = listed.iter().filter(|task| !covered.contains(&(&task.batch, &task.id)));
    let dropped: Vec<_> =
        summary.unused_waivers.extract_if(.., |waiver| others.clone().any(|task| waiver.names(&task.id))).collect();
    record.waivers.retain(|waiver| !dropped.contains(waiver));
}
