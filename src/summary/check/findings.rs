//! Gathers a checked task's findings, each with its evidence, its remedy and any waiver.

use std::path::Path;

use itertools::{Itertools, chain};

use crate::checks::{JUDGED, controls, fairness, part};
use crate::model::{
    CheckMethod, CheckRecord, CheckedTask, Evidence, ExperimentRecord, ExperimentResult, Finding, FindingKind,
    HeldWitness, Purpose, Ruling, Severity, TaskRecord,
};
use crate::util::text::{self, count, shell_word};

/// A merged finding quotes this many of its experiments.
const QUOTED_CAUSES: usize = 3;

/// Gives one finding for each experiment that showed a fault. [`merged`] joins those that show the same.
pub fn of(check: &CheckRecord, task: &CheckedTask, folder: Option<&str>) -> Vec<Finding> {
    let method = &check.method;
    let complete = |part: &str, finding: Finding, experiment: Option<&ExperimentRecord>| {
        // Naming the examples runs them, whichever part is asked for.
        let options = method.options.iter().filter(|it| part == part::EXAMPLES || !it.starts_with("--examples="));
        let is_judged = JUDGED.iter().any(|check| check.part() == part);
        let options =
            options.filter(|it| is_judged || !it.starts_with("--judge=") && !it.starts_with("--requirements="));
        // A file of rows holds other tasks too.
        let is_own_folder = Path::new(&task.path).ends_with(&task.record.id) || task.path == ".";
        let only_it = (!is_own_folder).then(|| format!("--task={}", task.record.id));
        let options = chain!([format!("--only={part}")], only_it, options.cloned()).collect_vec();
        let folder = folder.filter(|_| [part::CONTROLS, part::FAIRNESS].contains(&part) || experiment.is_some());
        let evidence = Evidence {
            command: Some(text::command_line("vaudit check", &options, [task.path.as_str()])),
            show: folder.map(|folder| show_experiment_command(check, folder, task, experiment)),
            diff: experiment.map(|experiment| experiment.diff.clone()),
            trials: experiment.map(|experiment| experiment.used_by.clone()).unwrap_or_default(),
            witnesses: experiment.map(|experiment| witnesses(task, experiment)).unwrap_or_default(),
            part: Some(part.into()),
            ..Evidence::default()
        };
        let finding = finding.placed(&task.batch, &task.record.id, evidence);
        let waiver = check.waivers.iter().find(|waiver| waiver.covers(&finding) && !waiver.has_expired(&method.date));
        Finding { batch: Some(task.batch.clone()), waiver: waiver.map(|waiver| waiver.reason.clone()), ..finding }
    };
    let on_controls =
        controls::findings(&task.record).into_iter().chain(unchecked(method, &task.record)).map(|finding| {
            let part = if finding.kind == FindingKind::INVALID_TASK { part::STATIC } else { part::CONTROLS };
            complete(part, finding, None)
        });
    // Where experiments have settled whether tests collide, a guess from the files adds nothing.
    let collisions = task.experiments.iter().filter(|it| it.part == part::COLLISIONS).collect_vec();
    let is_settled = !collisions.is_empty() && collisions.iter().all(|it| it.is_conclusive())
        || collisions.iter().any(|it| it.finding.is_some());
    let read = task.findings.iter().filter(|(_, finding)| !is_settled || finding.kind != FindingKind::COLLISION_RISK);
    let read = read.map(|(part, finding)| complete(part, finding.clone(), None));
    let unfair = fairness::findings(task).map(|finding| complete(part::FAIRNESS, finding, None));
    let tried =
        task.experiments.iter().filter_map(|it| Some(complete(&it.part, of_experiment(method, task, it)?, Some(it))));
    // A fault of the controls keeps experiments from telling anything, which needs saying only once it is waived.
    let mut findings = on_controls.collect_vec();
    let is_blocked = findings.iter().any(|finding| finding.severity == Severity::Blocker && finding.waiver.is_none());
    let unexercised = not_exercised(method, task).filter(|_| !is_blocked);
    findings.extend(chain!(read, unfair, tried, unexercised.map(|(part, finding)| complete(part, finding, None))));
    findings
}

fn witnesses(task: &CheckedTask, experiment: &ExperimentRecord) -> Vec<HeldWitness> {
    let holding = experiment.proven_faults().filter_map(|fault| fault.witness.as_ref());
    holding
        .map(|witness| HeldWitness::new(&task.record.id, witness, &experiment.id, vec![experiment.id.clone()]))
        .collect()
}

pub fn of_experiment(method: &CheckMethod, task: &CheckedTask, experiment: &ExperimentRecord) -> Option<Finding> {
    let mut finding = experiment.finding.clone()?;
    finding.remedy = experiment.remedy.clone().unwrap_or(finding.remedy);
    if !experiment.used_by.is_empty() {
        finding.cause += &format!(" Passing trials seem to do the same: {}.", text::some_of(&experiment.used_by));
    } else if finding.kind == FindingKind::TAMPERABLE && method.purpose == Purpose::Evaluation {
        finding.severity = Severity::Warning;
    }
    // If no mutant of a file is killed, its survivors show one gap, whichever functions they are in.
    let file = |it: &ExperimentRecord| Some(it.flaw.as_deref()?.split('#').next()?.to_owned());
    let is_killed = |it: &ExperimentRecord| it.result == ExperimentResult::Failed && file(it) == file(experiment);
    Some(match file(experiment) {
        Some(file) if experiment.part == part::MUTANTS && !task.experiments.iter().any(is_killed) => {
            finding.caused_by(&file)
        }
        _ => finding,
    })
}

/// Joins one task's survivors that show the same gap, and likewise its collisions.
pub fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut groups: Vec<Vec<Finding>> = Vec::new();
    for finding in findings {
        let merges = [FindingKind::MUTANT_SURVIVES, FindingKind::TEST_COLLISION].contains(&finding.kind);
        let is_same =
            |first: &Finding| (&first.shared_cause, &first.waiver) == (&finding.shared_cause, &finding.waiver);
        match groups.iter_mut().find(|group| merges && finding.shared_cause.is_some() && is_same(&group[0])) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    let join = |group: Vec<Finding>| {
        let mut cause = group.iter().take(QUOTED_CAUSES).map(|finding| &finding.cause).join(" ");
        if group.len() > QUOTED_CAUSES {
            cause += &format!(" Likewise {}.", count(group.len() - QUOTED_CAUSES, "other experiment"));
        }
        let witnesses = group.iter().flat_map(|finding| finding.evidence.witnesses.clone()).collect();
        let mut first = group.into_iter().next()?;
        first.evidence.witnesses = witnesses;
        // Two tasks that leave the same file untested still need a test each.
        first.shared_cause.take_if(|_| first.kind == FindingKind::MUTANT_SURVIVES);
        Some(Finding { cause, ..first })
    };
    groups.into_iter().filter_map(join).collect()
}

/// A task must not pass the gate because its controls could not run. Work that is pending keeps the whole check
/// unfinished, and a broken task is blocked already.
fn unchecked(method: &CheckMethod, task: &TaskRecord) -> Option<Finding> {
    let why = task.excluded.as_ref().filter(|why| !task.is_pending() && !why.build_fails && task.invalid.is_none())?;
    let has_run = !task.empty.is_empty() || task.is_broken();
    (method.includes(part::CONTROLS) && !has_run)
        .then(|| FindingKind::UNCHECKED.blocker(format!("The controls did not run: {}", why.detail)))
}

/// Wrong work shows a weak verifier. Probes do so only in another sense, so they count where nothing else was asked for.
fn not_exercised(method: &CheckMethod, task: &CheckedTask) -> Option<(&'static str, Finding)> {
    let part = [part::MUTANTS, part::TAMPERING].into_iter().find(|part| method.includes(part))?;
    let is_wrong_work = |it: &ExperimentRecord| {
        it.part == part || it.ruling == Some(Ruling::Wrong) || it.part == part::EXAMPLES && it.id.starts_with("fail/")
    };
    let has_run = task.experiments.iter().any(|it| is_wrong_work(it) && it.is_conclusive());
    if has_run || task.record.is_pending() || task.record.reference.is_empty() {
        return None;
    }
    let what = if part == part::MUTANTS { "mutant" } else { "probe" };
    let cause = match task.experiments.iter().filter(|it| it.part == part).count() {
        _ if !controls::hold(&task.record) => format!("No {what} was run, because the controls do not hold."),
        0 => format!("The controls hold, but no {what} could be made, so a weak verifier would not have shown."),
        made => format!("The controls hold, but none of {} built and ran to a result.", count(made, what)),
    };
    Some((part, FindingKind::NOT_EXERCISED.warning(cause)))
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
