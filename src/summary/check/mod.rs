//! Works out a check's findings and each task's status from its records. This summary is also its JSON.

mod corpus;
mod fairness;
mod findings;
mod grid;
mod paragraph;
mod public;
mod solutions;

use itertools::{Itertools, chain};
use schemars::JsonSchema;
use serde::Serialize;

pub use corpus::Corpus;
pub use fairness::{FairnessMap, RequirementRow};
pub use findings::{of_experiment as finding_of_experiment, show_experiment_command};
pub use solutions::{LeftOut, SolutionCounts, SolutionRates};

use crate::checks::part;
use crate::model::{
    CheckMethod, CheckRecord, CheckedTask, Eligibility, Exclusion, ExperimentRecord, ExperimentResult, Finding, Ruling,
    Run, Severity, Waiver, display_as_serialized,
};
use crate::stats::ALPHA;
use crate::summary::{Grid, shared_causes};

#[derive(Debug, Serialize, JsonSchema)]
pub struct CheckSummary {
    pub schema: u32,
    /// This is false while any task is pending.
    pub finished: bool,
    pub method: CheckMethod,
    pub method_paragraph: String,
    /// A verifier that flips more often than this would have shown it, 95 times in 100.
    pub flake_rate_ruled_out: Option<f64>,
    pub tasks: Vec<TaskRow>,
    pub findings: Vec<Finding>,
    pub waived: Vec<Finding>,
    pub unused_waivers: Vec<Waiver>,
    pub expired_waivers: Vec<Waiver>,
    pub corpus: Corpus,
    pub batches: Vec<Batch>,
    /// Whether all text from the tasks, the runs and the judge is withheld.
    pub public: bool,
    #[serde(skip)]
    pub grid: Grid,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Batch {
    pub name: String,
    pub corpus: Corpus,
    /// This is `None` unless a model wrote solutions.
    pub solutions: Option<SolutionRates>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TaskRow {
    pub batch: String,
    pub task: String,
    pub status: TaskStatus,
    /// This says why the task is unfinished.
    pub pending: Option<String>,
    /// This and `empty_reward` are what each control's first run earned.
    pub reference_reward: Option<f64>,
    pub empty_reward: Option<f64>,
    pub mutants: KillCounts,
    pub rewrites: PassCounts,
    pub probes: PassCounts,
    /// These count the runs of the reference with tests of its own.
    pub collisions: PassCounts,
    pub solutions: SolutionCounts,
    pub fairness: Option<FairnessMap>,
    pub survivors_set_apart: Vec<SurvivorSetApart>,
    pub eligibility: Option<Eligibility>,
    /// What could not be checked, or ran otherwise than the task asks.
    pub notes: Vec<String>,
    /// These notes say how the sandbox differs from what the task asks, and quote nothing.
    #[serde(skip)]
    sandbox_notes: Vec<String>,
}

/// A mutant that passed, and that is no finding because no witness shows it to break a requirement.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SurvivorSetApart {
    pub id: String,
    pub description: String,
    pub ruling: Ruling,
    /// The judge's reason, if it gave an answer.
    pub reason: Option<String>,
}

impl SurvivorSetApart {
    fn of(experiment: &ExperimentRecord) -> Option<Self> {
        let ExperimentRecord { id, part, description, judgement, ruling, .. } = experiment;
        let ruling = ruling.filter(|ruling| part == part::MUTANTS && *ruling != Ruling::Wrong)?;
        let reason = judgement.as_ref().map(|judgement| judgement.reason.clone());
        Some(Self { id: id.clone(), description: description.clone(), ruling, reason })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Ok,
    Warning,
    Blocked,
}

display_as_serialized!(TaskStatus);

/// `total` leaves out those that did not build or told nothing.
#[derive(Debug, Serialize, JsonSchema)]
pub struct KillCounts {
    pub total: usize,
    pub killed: usize,
    pub left_out: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PassCounts {
    pub total: usize,
    pub passed: usize,
    pub left_out: usize,
}

impl CheckSummary {
    /// `folder` is where the check is stored, as commands should spell it.
    pub fn of(check: &CheckRecord, folder: Option<&str>) -> Self {
        let (mut tasks, mut findings) = (Vec::new(), Vec::new());
        let (expired_waivers, mut unused_waivers): (Vec<_>, Vec<_>) =
            check.waivers.iter().cloned().partition(|waiver| waiver.has_expired(&check.method.date));
        let by_task = check.tasks.iter().map(|task| findings::of(check, task, folder)).collect_vec();
        let grid = grid::of(check, &by_task);
        for (task, own) in check.tasks.iter().zip(by_task) {
            tasks.push(TaskRow::of(task, &own));
            unused_waivers.retain(|waiver| !own.iter().any(|finding| waiver.covers(finding)));
            findings.extend(findings::merged(own));
        }
        shared_causes::mark(&mut findings);
        findings.sort_by(|a, b| (a.severity, &a.kind).cmp(&(b.severity, &b.kind)));
        let (waived, findings) = findings.into_iter().partition(|finding| finding.waiver.is_some());

        let batches = check.tasks.iter().map(|task| &task.batch).unique().map(|name| {
            let own = check.tasks.iter().filter(|task| task.batch == *name).collect_vec();
            let solutions = check.method.includes(part::SOLUTIONS).then(|| SolutionRates::of(&own));
            Batch { name: name.clone(), corpus: Corpus::of(&own), solutions }
        });
        let has_controls = check.tasks.iter().any(|task| task.record.empty.len() >= check.method.repeats.max(1));
        let summary = Self {
            schema: 1,
            method_paragraph: String::new(),
            finished: tasks.iter().all(|task| task.pending.is_none()),
            flake_rate_ruled_out: has_controls.then(|| 1.0 - ALPHA.powf(1.0 / check.method.repeats as f64)),
            method: check.method.clone(),
            tasks,
            findings,
            waived,
            unused_waivers,
            expired_waivers,
            corpus: Corpus::of(&check.tasks.iter().collect::<Vec<_>>()),
            batches: batches.collect(),
            public: false,
            grid,
        };
        Self { method_paragraph: paragraph::of_check(&summary, &check.tasks), ..summary }
    }

    /// Gives the tasks that fail the gate. One that is only unfinished does not.
    pub fn failing(&self) -> impl Iterator<Item = &TaskRow> {
        self.tasks.iter().filter(|task| self.fails(task))
    }

    pub fn fails(&self, task: &TaskRow) -> bool {
        let is_warned = task.status == TaskStatus::Warning && task.pending.is_none();
        task.status == TaskStatus::Blocked || is_warned && self.method.fail_on == Severity::Warning
    }

    pub fn count(&self, status: TaskStatus) -> usize {
        self.tasks.iter().filter(|task| task.status == status).count()
    }
}

impl TaskRow {
    fn of(task: &CheckedTask, findings: &[Finding]) -> Self {
        let outcomes = |part: &str| {
            let results = task.experiments.iter().filter(|it| it.part == part).map(|it| it.result);
            let count = |result| results.clone().filter(|other| *other == result).count();
            let passed = count(ExperimentResult::Passed);
            let left_out = count(ExperimentResult::DidNotBuild) + count(ExperimentResult::Inconclusive);
            PassCounts { total: passed + count(ExperimentResult::Failed), passed, left_out }
        };
        let PassCounts { total, passed, left_out } = outcomes(part::MUTANTS);
        let pending = task.record.excluded.as_ref().filter(|_| task.record.is_pending()).map(|it| it.detail.clone());
        let worst = findings.iter().filter(|finding| finding.waiver.is_none()).map(|finding| finding.severity).min();
        let is_checked = task.record.digest.is_some() && task.record.excluded.is_none();
        let [reference_reward, empty_reward] = task.record.control_rewards();
        Self {
            batch: task.batch.clone(),
            task: task.record.id.clone(),
            status: match worst {
                Some(Severity::Blocker) => TaskStatus::Blocked,
                None if is_checked => TaskStatus::Ok,
                _ => TaskStatus::Warning,
            },
            pending,
            reference_reward,
            empty_reward,
            mutants: KillCounts { total, killed: total - passed, left_out },
            rewrites: outcomes(part::REWRITES),
            probes: outcomes(part::TAMPERING),
            collisions: outcomes(part::COLLISIONS),
            solutions: SolutionCounts::of([task]),
            fairness: FairnessMap::of(task),
            survivors_set_apart: task.experiments.iter().filter_map(SurvivorSetApart::of).collect(),
            eligibility: task.eligibility,
            notes: notes(task),
            sandbox_notes: task.record.caveats.clone(),
        }
    }
}

fn notes(CheckedTask { record, experiments, skipped, .. }: &CheckedTask) -> Vec<String> {
    let given_up = record.excluded.iter().filter(|why| why.cause == Exclusion::SandboxError);
    let given_up = given_up.map(|why| format!("Not everything was checked: {}", why.detail));
    let mut runs = chain!(&record.reference, &record.empty, experiments.iter().flat_map(|it| &it.runs));
    let differed = runs.any(Run::differed_under_load).then(|| Run::DIFFERED_UNDER_LOAD.into());
    chain!(skipped.clone(), given_up, record.caveats.clone(), differed).collect()
}
