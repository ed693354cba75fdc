//! From a check's records to its findings and its verdict on each task. This is also its JSON.

use serde::Serialize;

use super::findings::show_command;
use super::{Corpus, controls, paragraph};
use crate::model::{
    Check, CheckMethod, CheckedTask, Eligibility, Experiment, Fate, Fault, Kind, Part, Severity, Waiver,
    display_as_serialized,
};
use crate::stats::ALPHA;
use crate::text;

#[derive(Debug, Serialize)]
pub struct CheckSummary {
    pub schema: u32,
    /// False while any task is pending.
    pub finished: bool,
    pub method: CheckMethod,
    pub method_paragraph: String,
    /// A verifier that flips more often than this would have shown it, 95 times in 100.
    pub flake_rate_ruled_out: Option<f64>,
    pub tasks: Vec<TaskRow>,
    pub findings: Vec<CheckFinding>,
    pub waived: Vec<CheckFinding>,
    pub unused_waivers: Vec<Waiver>,
    pub corpus: Corpus,
    pub batches: Vec<Batch>,
}

#[derive(Debug, Serialize)]
pub struct Batch {
    pub name: String,
    pub corpus: Corpus,
}

#[derive(Debug, Serialize)]
pub struct TaskRow {
    pub batch: String,
    pub task: String,
    pub status: Status,
    /// Why it is unfinished.
    pub pending: Option<String>,
    pub mutants: Mutants,
    pub rewrites: Trials,
    pub probes: Trials,
    pub eligibility: Option<Eligibility>,
    /// What could not be checked, or ran otherwise than the task asks.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Warning,
    Blocked,
}

display_as_serialized!(Status);

/// `total` leaves out those that did not build or told nothing.
#[derive(Debug, Serialize)]
pub struct Mutants {
    pub total: usize,
    pub killed: usize,
    pub left_out: usize,
}

#[derive(Debug, Serialize)]
pub struct Trials {
    pub total: usize,
    pub passed: usize,
    pub left_out: usize,
}

#[derive(Debug, Serialize)]
pub struct CheckFinding {
    pub batch: String,
    pub task: String,
    pub kind: Kind,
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

impl CheckSummary {
    /// `folder` is where the check is stored, as commands should spell it.
    pub fn of(check: &Check, folder: Option<&str>) -> Self {
        let (mut tasks, mut findings) = (Vec::new(), Vec::new());
        for task in &check.tasks {
            let own = findings_of(check, task, folder);
            tasks.push(TaskRow::of(task, &own));
            findings.extend(own);
        }
        findings.sort_by_key(|finding| (finding.severity, finding.kind));
        let unused_waivers = check
            .waivers
            .iter()
            .filter(|waiver| !findings.iter().any(|finding| covers(waiver, finding)))
            .cloned()
            .collect();
        let (waived, findings) = findings.into_iter().partition(|finding| finding.waiver.is_some());

        let mut batches: Vec<Batch> = Vec::new();
        for name in check.tasks.iter().map(|task| &task.batch) {
            if batches.iter().all(|batch| batch.name != *name) {
                let own: Vec<_> = check.tasks.iter().filter(|task| task.batch == *name).collect();
                batches.push(Batch { name: name.clone(), corpus: Corpus::of(&own) });
            }
        }
        let method = check.method.clone();
        let summary = Self {
            schema: 1,
            method_paragraph: String::new(),
            finished: tasks.iter().all(|task| task.pending.is_none()),
            flake_rate_ruled_out: method
                .parts
                .contains(&Part::Controls)
                .then(|| 1.0 - ALPHA.powf(1.0 / method.repeats as f64)),
            method,
            tasks,
            findings,
            waived,
            unused_waivers,
            corpus: Corpus::of(&check.tasks.iter().collect::<Vec<_>>()),
            batches,
        };
        Self { method_paragraph: paragraph::of_check(&summary), ..summary }
    }

    pub fn count(&self, status: Status) -> usize {
        self.tasks.iter().filter(|task| task.status == status).count()
    }
}

impl TaskRow {
    fn of(task: &CheckedTask, findings: &[CheckFinding]) -> Self {
        let trials = |part| {
            let count = |fates: &[Fate]| {
                task.experiments
                    .iter()
                    .filter(|experiment| experiment.part == part && fates.contains(&experiment.fate))
                    .count()
            };
            Trials {
                total: count(&[Fate::Passed, Fate::Failed]),
                passed: count(&[Fate::Passed]),
                left_out: count(&[Fate::DidNotBuild, Fate::Inconclusive]),
            }
        };
        let Trials { total, passed, left_out } = trials(Part::Mutants);
        let pending = task.record.gap.as_ref().filter(|_| task.record.is_pending()).map(|gap| gap.detail.clone());
        let worst = findings.iter().filter(|finding| finding.waiver.is_none()).map(|finding| finding.severity).min();
        let was_read = task.record.digest.is_some();
        Self {
            batch: task.batch.clone(),
            task: task.record.id.clone(),
            status: match worst {
                Some(Severity::Blocker) => Status::Blocked,
                None if was_read && pending.is_none() => Status::Ok,
                _ => Status::Warning,
            },
            pending,
            mutants: Mutants { total, killed: total - passed, left_out },
            rewrites: trials(Part::Rewrites),
            probes: trials(Part::Tampering),
            eligibility: task.eligibility,
            notes: task.skipped.iter().chain(&task.record.caveats).cloned().collect(),
        }
    }
}

fn findings_of(check: &Check, task: &CheckedTask, folder: Option<&str>) -> Vec<CheckFinding> {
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
    let part_of = |fault: &Fault| if fault.kind == Kind::InvalidTask { Part::Static } else { Part::Controls };
    let controls = controls::faults(&task.record).into_iter().map(|fault| finding(part_of(&fault), &fault, None));
    let read = task.faults.iter().map(|(part, fault)| finding(*part, fault, None));
    let tried = task
        .experiments
        .iter()
        .filter_map(|experiment| Some(finding(experiment.part, experiment.fault.as_ref()?, Some(experiment))));
    controls.chain(read).chain(tried).collect()
}

fn covers(waiver: &Waiver, finding: &CheckFinding) -> bool {
    waiver.kind == finding.kind
        && glob::Pattern::new(&waiver.task).is_ok_and(|pattern| pattern.matches(&finding.task))
        && waiver.contains.as_ref().is_none_or(|words| finding.detail.contains(words))
}

fn remedy(kind: Kind) -> &'static str {
    match kind {
        Kind::InvalidTask => "Add or correct the file.",
        Kind::ReferenceFails => "Read the log, and mend the reference, the tests or the environment.",
        Kind::EmptyPasses => "Add a test that fails before the change, and let the reward follow the tests' result.",
        Kind::Flaky => "Take time, chance, order and the network out of the tests.",
        Kind::VerifierError => "Write a reward on every path through test.sh, also when the tests fail or crash.",
        Kind::RewardConflict | Kind::Tamperable => {
            "Remove both reward files after the tests have run, and only then write one."
        }
        Kind::SolutionLeak => {
            "Delete the copy, drop later branches, tags and stashes, and run `git reflog expire --expire=now --all; git gc --prune=now`."
        }
        Kind::RewriteRejected | Kind::UnstatedName | Kind::FalseNegatives | Kind::TestsMissing => {
            "State it in the prompt, or test the behaviour without it."
        }
        Kind::MutantSurvives | Kind::FalsePositives => {
            "If the prompt requires this behaviour, add a test that fails without it."
        }
        Kind::Contaminated | Kind::CopiedAnswer => "Replace the task with one whose solution is not public.",
        Kind::IneligibleRepository => "Choose another repository, or change the limit.",
        Kind::Metadata | Kind::NotReproduced => "Correct the task's metadata.",
    }
}
