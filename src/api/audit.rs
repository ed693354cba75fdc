//! Runs an audit from start to end.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracing::info;

use super::folder::{self, Ended, Supervisor};
use super::inputs;
use super::report::{Content, Report};
use crate::audit::{Auditor, Plan};
use crate::calibration::cache;
use crate::config::{AuditSettings, BenchmarkSettings, JudgeSettings, JudgeSpec, SandboxSettings};
use crate::error::{Error, Result};
use crate::input::requirements;
use crate::judge::{ChosenJudge, Judge, Panel};
use crate::model::{Accuracy, AuditRecord, Standard};
use crate::preflight::Preflight;
use crate::report;
use crate::store::{FolderPart, Store};
use crate::summary::{self, CheckSummary, Summary};
use crate::util::files;

/// An audit of one benchmark, as `vaudit run` does it. It needs a [`judge`](Self::judge) or a [`model`](Self::model).
#[must_use]
pub struct Audit {
    pub(crate) settings: AuditSettings,
    pub(crate) own_judge: Option<Arc<dyn Judge>>,
}

impl Audit {
    /// Prepares an audit of all the trials in `trials`, which may be any input that `--trials` takes.
    pub fn new(tasks: impl Into<PathBuf>, trials: impl Into<PathBuf>) -> Self {
        let (tasks, trials) = (tasks.into(), vec![trials.into()]);
        let benchmarks = vec![BenchmarkSettings { name: files::stem(&tasks), tasks, trials, ..Default::default() }];
        let settings =
            AuditSettings { benchmarks, judge: JudgeSettings::new(Vec::new()), repeats: 1, ..Default::default() };
        Self { settings, own_judge: None }
    }

    /// Keeps the results in this folder, so that the same audit resumes there. A check may share the folder.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.out = Some(folder.into());
        self
    }

    /// Chooses where the verifiers run.
    pub fn sandbox(mut self, sandbox: SandboxSettings) -> Self {
        self.settings.benchmarks[0].sandbox = sandbox;
        self
    }

    /// Audits at most so many tasks, and so many trials for each task and agent configuration. `None` is all.
    pub fn sample(mut self, tasks: Option<usize>, trials: Option<usize>, seed: u64) -> Self {
        let benchmark = &mut self.settings.benchmarks[0];
        (benchmark.sample_tasks, benchmark.sample_trials, benchmark.seed) = (tasks, trials, seed);
        self
    }

    /// Chooses which faults make a passing submission incorrect. A new folder has the material standard otherwise.
    pub fn standard(mut self, standard: Standard) -> Self {
        self.settings.judge.standard = Some(standard);
        self
    }

    /// Takes the verdicts from your own judge, in place of any model.
    pub fn judge(self, judge: impl Judge + 'static) -> Self {
        Self { own_judge: Some(Arc::new(judge)), ..self }
    }

    /// Adds a judge in the form that `--judge` takes, such as `openai/MODEL`. Several form a panel.
    pub fn model(mut self, spec: &str) -> Result<Self> {
        self.settings.judge.specs.push(spec.parse().map_err(Error::new)?);
        Ok(self)
    }

    /// Runs the audit. A fault that concerns only some trials excludes those, and is no error.
    pub fn run(self) -> Result<Report> {
        Ok(Report(Content::Audit(self.run_under(&Supervisor::default())?.into_result()?.into())))
    }

    pub(crate) fn run_under(mut self, supervisor: &Supervisor) -> Result<Ended<Summary>> {
        let (plan, judge, calibration) = self.prepare(supervisor)?;
        let (settings, out) = (&self.settings, self.settings.out.as_deref());
        let store = folder::open_store(out, "run", &inputs::of_audit(settings))?;
        let context = supervisor.context(&store, plan.slots(settings.jobs));
        let standard = settings.judge.standard.unwrap_or(store.usual_standard()?);
        let earlier_prompts = store.method()?.and_then(|method| method.prompts);
        if earlier_prompts.zip(judge.panel()).is_some_and(|(earlier, panel)| earlier != panel.prompts()) {
            info!(
                "the judge's prompts have changed since this folder's last audit, so its verdicts are asked for again"
            );
        }
        let mut audit = Auditor { settings, judge: &judge, standard, context: &context }.run(&plan, calibration)?;
        store.attach_reviews(&mut audit)?;
        let summary = Summary::of(&audit, out.map(Path::to_string_lossy).as_deref());
        let mut ended = Ended::new(summary, context, out, |summary, out| {
            store.save_audit(&audit)?;
            save_requirements(out, &plan, &audit)?;
            save_reports(&store, out, summary)
        });
        // Half an audit can neither pass nor fail a gate.
        if ended.summary.finished {
            ended.summary.gates = summary::check_gates(&ended.summary.benchmarks, settings.gates);
        }
        Ok(ended)
    }

    pub(crate) fn dry_run(mut self, supervisor: &Supervisor) -> Result<Preflight> {
        let ((plan, judge, _), store) = (self.prepare(supervisor)?, Store::temporary()?);
        let context = &supervisor.context(&store, plan.slots(self.settings.jobs));
        Ok(Auditor { settings: &self.settings, judge: &judge, standard: Standard::Material, context }
            .preflight(&plan)?)
    }

    /// Gives the plan and the judge, with its accuracy if it has been calibrated.
    fn prepare(&mut self, supervisor: &Supervisor) -> anyhow::Result<(Plan, ChosenJudge, Option<Accuracy>)> {
        let inputs = inputs::of_audit(&self.settings);
        self.settings.benchmarks.iter_mut().for_each(|benchmark| benchmark.sandbox.inputs.clone_from(&inputs));
        let (settings, plan) = (&self.settings.judge, || Plan::make(&self.settings, &supervisor.cancel));
        if let Some(judge) = &self.own_judge {
            return Ok((plan()?, ChosenJudge::Direct(Arc::clone(judge)), None));
        }
        settings.validate()?;
        if let [JudgeSpec::Labels(path)] = settings.specs.as_slice() {
            let mut plan = plan()?;
            let labels = plan.read_labels(path)?;
            return Ok((plan, ChosenJudge::of_labels(settings.name(), labels), None));
        }
        let panel = Panel::new(settings)?;
        let accuracy = cache::find(settings.calibration.as_deref(), &panel)?;
        Ok((plan()?, ChosenJudge::Panel(panel), accuracy))
    }
}

fn save_requirements(out: &Path, plan: &Plan, audit: &AuditRecord) -> anyhow::Result<()> {
    for (planned, benchmark) in plan.benchmarks.iter().zip(&audit.benchmarks) {
        benchmark.tasks.iter().try_for_each(|task| requirements::save(out, &planned.name, task))?;
    }
    Ok(())
}

fn save_reports(store: &Store, out: &Path, summary: &Summary) -> anyhow::Result<&'static str> {
    folder::write_witnesses(out, &summary.findings)?;
    if store.holds(FolderPart::Check)? {
        folder::write_check_report(store, out, &CheckSummary::of(&store.check()?, Some(&out.to_string_lossy())))?;
    }
    folder::write_report(out, "report.md", &report::full(summary))
}
