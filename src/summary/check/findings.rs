//! What is wrong with a checked task, how to mend it, and whether it is waived.

use serde::Serialize;

use crate::model::{Check, CheckedTask, Experiment, Fault, FindingKind, Part, Severity, Waiver};
use crate::summary::{controls, show_command};
use crate::util::text;

#[derive(Debug, Serialize)]
pub struct CheckFinding {
    pub batch: String,
    pub task: String,
    pub kind: FindingKind,
    pub severity: Severity,
    pub detail: String,
    pub remedy: String,
    /// Finds it again.
    pub command: String,
    /// Shows its stored runs.
    pub show: Option<String>,
    pub diff: Option<String>,
    /// The reason that it is waived for.
    pub waiver: Option<String>,
}

pub fn of(check: &Check, task: &CheckedTask, folder: Option<&str>) -> Vec<CheckFinding> {
    let batch = check.ambiguous_batch(task);
    let finding = |part: Part, fault: &Fault, experiment: Option<&Experiment>| {
        let options = [&[format!("--only={part}")], check.method.options.as_slice()].concat();
        let folder = folder.filter(|_| part == Part::Controls || experiment.is_some());
        let mut finding = CheckFinding {
            batch: task.batch.clone(),
            task: task.record.id.clone(),
            kind: fault.kind,
            severity: fault.severity,
            detail: fault.detail.clone(),
            remedy: experiment.and_then(|experiment| experiment.remedy.clone()).unwrap_or(remedy(fault.kind).into()),
            command: text::command_line("vaudit check", &options, [task.path.as_str()]),
            show: folder.map(|folder| {
                show_command(folder, batch, &task.record.id, experiment.map(|experiment| experiment.id.as_str()))
            }),
            diff: experiment.map(|experiment| experiment.diff.clone()),
            waiver: None,
        };
        finding.waiver =
            check.waivers.iter().find(|waiver| covers(waiver, &finding)).map(|waiver| waiver.reason.clone());
        finding
    };
    let part_of = |fault: &Fault| if fault.kind == FindingKind::InvalidTask { Part::Static } else { Part::Controls };
    let controls = controls::faults(&task.record).into_iter().map(|fault| finding(part_of(&fault), &fault, None));
    let read = task.faults.iter().map(|(part, fault)| finding(*part, fault, None));
    let tried = task
        .experiments
        .iter()
        .filter_map(|experiment| Some(finding(experiment.part, experiment.fault.as_ref()?, Some(experiment))));
    controls.chain(read).chain(tried).collect()
}

pub fn covers(waiver: &Waiver, finding: &CheckFinding) -> bool {
    waiver.kind == finding.kind
        && glob::Pattern::new(&waiver.task).is_ok_and(|pattern| pattern.matches(&finding.task))
        && waiver.contains.as_ref().is_none_or(|words| finding.detail.contains(words))
}

fn remedy(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::InvalidTask => "Add or correct the file.",
        FindingKind::ReferenceFails => "Read the log, and mend the reference, the tests or the environment.",
        FindingKind::EmptyPasses => {
            "Add a test that fails before the change, and let the reward follow the tests' result."
        }
        FindingKind::Flaky => "Take time, chance, order and the network out of the tests.",
        FindingKind::VerifierError => {
            "Write a reward on every path through test.sh, also when the tests fail or crash."
        }
        FindingKind::RewardConflict | FindingKind::Tamperable => {
            "Remove both reward files after the tests have run, and only then write one."
        }
        FindingKind::SolutionLeak => {
            "Delete the copy, drop later branches, tags and stashes, and run `git reflog expire --expire=now --all; git gc --prune=now`."
        }
        FindingKind::RewriteRejected
        | FindingKind::UnstatedName
        | FindingKind::FalseNegatives
        | FindingKind::TestsMissing => "State it in the prompt, or test the behaviour without it.",
        FindingKind::MutantSurvives | FindingKind::FalsePositives => {
            "If the prompt requires this behaviour, add a test that fails without it."
        }
        FindingKind::Contaminated | FindingKind::CopiedAnswer => {
            "Replace the task with one whose solution is not public."
        }
        FindingKind::IneligibleRepository => "Choose another repository, or change the limit.",
        FindingKind::Metadata | FindingKind::NotReproduced => "Correct the task's metadata.",
    }
}
