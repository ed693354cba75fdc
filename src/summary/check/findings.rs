//! Gathers a checked task's findings, each with its evidence, its remedy and any waiver.

use crate::checks::{controls, part};
use crate::model::{CheckRecord, CheckedTask, Evidence, Exclusion, ExperimentRecord, Finding, FindingKind, TaskRecord};
use crate::util::text::{self, shell_word};

pub fn of(check: &CheckRecord, task: &CheckedTask, folder: Option<&str>) -> Vec<Finding> {
    let complete = |part: &str, mut finding: Finding, experiment: Option<&ExperimentRecord>| {
        let options = [&[format!("--only={part}")], check.method.options.as_slice()].concat();
        let folder = folder.filter(|_| part == part::CONTROLS || experiment.is_some());
        let evidence = Evidence {
            command: Some(text::command_line("vaudit check", &options, [task.path.as_str()])),
            show: folder.map(|folder| show_experiment_command(check, folder, task, experiment)),
            diff: experiment.map(|experiment| experiment.diff.clone()),
            ..Evidence::default()
        };
        finding.remedy = experiment.and_then(|experiment| experiment.remedy.clone()).unwrap_or(finding.remedy);
        let finding = finding.placed(&task.batch, &task.record.id, evidence);
        let waiver = check.waivers.iter().find(|waiver| waiver.covers(&finding));
        Finding { batch: Some(task.batch.clone()), waiver: waiver.map(|waiver| waiver.reason.clone()), ..finding }
    };
    let unchecked = unchecked(&task.record).filter(|_| check.method.includes(part::CONTROLS));
    let on_controls = controls::findings(&task.record).into_iter().chain(unchecked).map(|finding| {
        let part = if finding.kind == FindingKind::INVALID_TASK { part::STATIC } else { part::CONTROLS };
        complete(part, finding, None)
    });
    let read = task.findings.iter().map(|(part, finding)| complete(part, finding.clone(), None));
    let tried = task.experiments.iter().filter_map(|it| Some(complete(&it.part, it.finding.clone()?, Some(it))));
    on_controls.chain(read).chain(tried).collect()
}

/// A task must not pass the gate because its sandbox could not run the controls.
fn unchecked(task: &TaskRecord) -> Option<Finding> {
    let why = task
        .excluded
        .as_ref()
        .filter(|why| matches!(why.cause, Exclusion::SandboxError | Exclusion::UnsupportedTask))?;
    task.empty.is_empty().then(|| FindingKind::UNCHECKED.blocker(format!("The controls did not run: {}", why.detail)))
}

/// Gives the command that shows an experiment or, without one, the task's controls.
pub fn show_experiment_command(
    check: &CheckRecord,
    folder: &str,
    task: &CheckedTask,
    experiment: Option<&ExperimentRecord>,
) -> String {
    let is_ambiguous = check.tasks.iter().any(|other| other.record.id == task.record.id && other.batch != task.batch);
    let batch = is_ambiguous.then(|| format!("--benchmark={}", shell_word(&task.batch)));
    let options: Vec<_> = batch.into_iter().chain(check.shares_folder.then(|| "--part=check".into())).collect();
    let operands = [folder, &task.record.id].into_iter().chain(experiment.map(|experiment| experiment.id.as_str()));
    text::command_line("vaudit show", &options, operands)
}
