//! Repairs what an audit or a check found, and proves each repair on the real mended verifier.

mod draft;
mod edits;
mod effect;
mod goals;
mod history;
mod known;
mod left;
mod model;
mod proof;
mod task;
mod verifier;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

pub use draft::Draft;
pub use history::History;

use crate::config::CheckSettings;
use crate::input::tasks::TaskEntry;
use crate::judge::Panel;
use crate::model::{Exclusion, Finding, Task};
use crate::runner::{RunContext, SandboxSet, Scheduler, Steps, TaskWork};
use crate::summary::{Left, MendSummary, MendedTask};
use crate::util::text::count;
use history::TaskHistory;
use task::TaskMender;
use verifier::DraftRunner;

/// A task that has findings and can be edited.
pub struct Mendable<'a> {
    pub task: Task,
    draft: Draft<'a>,
    history: TaskHistory,
}

/// Gives the tasks that can be mended, and leaves the findings of the others with the cause.
pub fn plan<'a>(
    history: &History,
    entries: &'a [TaskEntry],
    settings: &CheckSettings,
) -> Result<(Vec<Mendable<'a>>, Vec<Left>)> {
    let is_chosen = |finding: &&Finding| settings.task_filter.admits(Some(&finding.task));
    let (findings, mut tasks) = (history.findings.iter().filter(is_chosen).collect_vec(), Vec::new());
    let is_at_hand = |finding: &&Finding| entries.iter().any(|entry| entry.id == finding.task);
    ensure!(
        findings.is_empty() || findings.iter().any(is_at_hand),
        "--tasks holds none of the tasks that have findings; name those that were audited or checked"
    );
    let mut left = Vec::new();
    for id in findings.iter().map(|finding| &finding.task).unique().sorted() {
        let entry = entries.iter().find(|entry| entry.id == *id).ok_or("The task is not under --tasks".to_owned());
        let loaded =
            entry.and_then(|entry| Ok((entry, entry.load(&settings.sandbox.variables).map_err(|it| it.to_string())?)));
        let cause = match loaded {
            Err(cause) => cause,
            Ok((entry, task)) => match (history.of(&task)?, Draft::new(entry, &task)) {
                (None, _) => "The task has changed since it was audited or checked; do that again first".into(),
                (_, Err(why)) => format!("No mend is safe here: {why:#}"),
                (Some(history), Ok(draft)) => {
                    tasks.push(Mendable { task, draft, history });
                    continue;
                }
            },
        };
        left.extend(findings.iter().filter(|finding| finding.task == *id).map(|finding| Left::of(finding, &cause)));
    }
    Ok((tasks, left))
}

pub struct Mender<'a> {
    pub history: &'a History,
    pub settings: &'a CheckSettings,
    pub sandboxes: &'a SandboxSet,
    pub context: &'a RunContext<'a>,
    pub panel: Option<&'a Panel>,
    pub judge_jobs: usize,
}

impl Mender<'_> {
    /// Adds the results to `summary`, and gives the tasks that have a proved mend.
    pub fn run<'d>(&self, tasks: &[Mendable<'d>], summary: &mut MendSummary) -> Result<Vec<Draft<'d>>> {
        let Self { settings, sandboxes, context, panel, .. } = *self;
        let steps = |task: &Mendable| Steps { preparation: 1, candidates: task.history.known.len() };
        let work = tasks.iter().map(|input| TaskWork {
            task: &input.task,
            sandboxes: Some(sandboxes),
            steps: steps(input),
            input,
        });
        let results = Scheduler::new(context, self.judge_jobs)?.each_task(
            work.collect(),
            |Mendable { draft, history, .. }, queue| {
                let drafts = DraftRunner { context, sandboxes, settings, harness: history.harness };
                TaskMender { drafts, panel, history }.mend(draft, queue)
            },
        );
        for (Mendable { task, history, .. }, result) in tasks.iter().zip(&results) {
            let mut row = MendedTask { task: task.id.clone(), ..MendedTask::default() };
            match result {
                Err(why) if why.cause == Exclusion::Pending => row.pending = Some(why.detail.clone()),
                Err(why) => summary.left.extend(history.findings.iter().map(|finding| Left::of(finding, &why.detail))),
                Ok(mended) => {
                    summary.mends.extend(mended.mends.iter().cloned());
                    summary.left.extend(chain(mended.left.iter().cloned(), left::without_goal(history, mended)));
                    summary.prompt_proposals.extend(mended.proposals.iter().dedup().cloned());
                    row.proof.clone_from(&mended.proof);
                    let lost =
                        (history.lost_trials > 0 && row.proof.is_some()).then(|| count(history.lost_trials, "trial"));
                    row.notes
                        .extend(lost.map(|lost| format!("{lost} left only files or a trajectory, and took no part")));
                }
            }
            summary.tasks.push(row);
        }
        let proved = results.iter().flatten().filter(|mended| mended.proof.is_some()).collect_vec();
        summary.left.extend(left::watched(self.history, &settings.task_filter, &proved));
        summary.effects = effect::of(self.history, &proved);
        summary.finished = summary.tasks.iter().all(|task| task.pending.is_none());
        summary.left.sort_by(|a, b| a.task.cmp(&b.task));
        Ok(proved.into_iter().map(|mended| mended.draft.clone()).collect())
    }
}
