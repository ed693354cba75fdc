//! Schedules the work of every command. Each open task has a thread that proposes candidates and reads their results.
//! The candidates themselves run on two pools that all tasks share: one for sandboxes and one for the judge.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tracing::{Dispatch, Span, dispatcher, info_span};

use super::{RunContext, SandboxSet};
use crate::error::Result;
use crate::model::{Candidate, Excluded, Exclusion, Submission, Task};

/// A candidate on its way through the pipeline, with what its command has learnt about it.
#[derive(Clone)]
pub struct Case<R> {
    pub candidate: Candidate,
    pub record: R,
    /// Why the work on it ended early.
    pub excluded: Option<Excluded>,
}

impl<R> Case<R> {
    pub fn new(candidate: Candidate, record: R) -> Self {
        Self { candidate, record, excluded: None }
    }
}

/// The stage decides which pool works on a case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Verify,
    Judge,
}

/// A guess at the size of a task's work, so that the time left can be told from the start.
#[derive(Clone, Copy, Default)]
pub struct Steps {
    pub preparation: usize,
    pub candidates: usize,
}

/// A task that waits for its turn, with the input for the work on it.
pub struct TaskWork<'a, T> {
    pub task: &'a Task,
    /// Its images are fetched into these. With `None`, nothing is fetched.
    pub sandboxes: Option<&'a SandboxSet>,
    pub steps: Steps,
    pub input: T,
}

pub struct Scheduler<'a> {
    context: &'a RunContext<'a>,
    sandboxes: ThreadPool,
    judges: ThreadPool,
    /// How many jobs use a sandbox or wait for one. A task's own thread counts, except while it waits for its cases.
    demand: Mutex<usize>,
    demand_fell: Condvar,
}

impl<'a> Scheduler<'a> {
    pub fn new(context: &'a RunContext, judge_jobs: usize) -> anyhow::Result<Self> {
        let pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build();
        let (sandboxes, judges) = (pool(context.slots.size)?, pool(judge_jobs)?);
        Ok(Self { context, sandboxes, judges, demand: Mutex::new(0), demand_fell: Condvar::new() })
    }

    /// Calls `work` for each task, and gives the results in the order of `tasks`.
    ///
    /// A task opens only when a sandbox would otherwise stand idle. So tasks finish one after another, the judge
    /// has work from the start, and few copies of repositories exist at a time.
    pub fn each_task<T: Send, O: Send>(
        &self,
        tasks: Vec<TaskWork<T>>,
        work: impl Fn(T, &mut Queue) -> O + Sync,
    ) -> Vec<O> {
        let (progress, threads) = (self.context.progress, tasks.len());
        progress.expect(tasks.iter().map(|it| (it.steps.preparation + it.steps.candidates) as isize).sum());
        let mut results: Vec<_> = tasks.iter().map(|_| None).collect();
        let mut waiting: Vec<_> = tasks.into_iter().zip(&mut results).collect();
        // Long tasks go first, so that none is left to run alone at the end.
        waiting.sort_by_cached_key(|(it, _)| Reverse(self.expected_time(it.task, it.steps)));
        let (waiting, logs) = (Mutex::new(VecDeque::from(waiting)), dispatcher::get_default(Dispatch::clone));
        let take_tasks = |fetches: Sender<_>| {
            loop {
                let (demand, mut rest) = (self.wait_for_idle_sandbox(), waiting.lock());
                let Some((TaskWork { task, steps, input, .. }, result)) = rest.pop_front() else { return };
                rest.front().into_iter().for_each(|(next, _)| _ = fetches.send((next.task, next.sandboxes)));
                drop(rest);
                progress.start(&task.id, "controls");
                let mut queue = Queue { scheduler: self, task: &task.id, steps, demand: Some(demand) };
                *result = Some(info_span!("task", id = %task.id).in_scope(|| work(input, &mut queue)));
                queue.count(0);
            }
        };
        // This many open tasks keep both pools busy, even if each has a single candidate.
        let threads = threads.min(2 * (self.context.slots.size + self.judges.current_num_threads()));
        std::thread::scope(|scope| {
            let (fetches, next_tasks) = mpsc::channel();
            for fetches in std::iter::repeat_n(fetches, threads) {
                scope.spawn(|| dispatcher::with_default(&logs, || take_tasks(fetches)));
            }
            // This thread fetches the next task's images while the open tasks run.
            for (task, sandboxes) in next_tasks {
                sandboxes.into_iter().for_each(|set: &SandboxSet| set.prefetch(task, self.context.cancel));
            }
        });
        results.into_iter().flatten().collect()
    }

    /// Until a task has run once in this folder, only its time limit tells its length.
    fn expected_time(&self, task: &Task, steps: Steps) -> Duration {
        let run = self.context.measured_time(task).unwrap_or(task.verifier().timeout);
        run.saturating_mul((steps.preparation + steps.candidates).try_into().unwrap_or(u32::MAX))
    }

    fn wait_for_idle_sandbox(&self) -> Demand<'_> {
        let mut demand = self.demand.lock();
        self.demand_fell.wait_while(&mut demand, |demand| *demand >= self.context.slots.size);
        *demand += 1;
        Demand(self)
    }

    fn add_demand(&self) -> Demand<'_> {
        *self.demand.lock() += 1;
        Demand(self)
    }
}

/// One job that counts in [`Scheduler::demand`] until it is dropped.
struct Demand<'a>(&'a Scheduler<'a>);

impl Drop for Demand<'_> {
    fn drop(&mut self) {
        *self.0.demand.lock() -= 1;
        self.0.demand_fell.notify_one();
    }
}

/// Takes the candidates of one task.
pub struct Queue<'a> {
    scheduler: &'a Scheduler<'a>,
    task: &'a str,
    /// The part of the guess that no real count has replaced yet.
    steps: Steps,
    demand: Option<Demand<'a>>,
}

/// One stage of one case. Every job holds a sender, so the channel closes when the last case is done.
struct Job<'a, R> {
    case: &'a mut Case<R>,
    stage: Stage,
    sender: Sender<Self>,
    _demand: Option<Demand<'a>>,
}

impl Queue<'_> {
    /// Takes each case through its stages, starting with [`Stage::Verify`], and returns when all are done.
    /// `advance` does one stage and names the next. If it fails, the case is excluded.
    pub fn run<R: Send>(
        &mut self,
        cases: &mut [Case<R>],
        advance: impl Fn(&mut Case<R>, Stage) -> Result<Option<Stage>> + Sync,
    ) {
        self.run_from(Stage::Verify, cases, advance);
    }

    /// Does the same from any stage. A case that starts with the judge need not wait for a sandbox.
    pub fn run_from<R: Send>(
        &mut self,
        first: Stage,
        cases: &mut [Case<R>],
        advance: impl Fn(&mut Case<R>, Stage) -> Result<Option<Stage>> + Sync,
    ) {
        self.count(cases.len());
        let Self { scheduler, task, .. } = *self;
        let (context, logs, span) = (scheduler.context, dispatcher::get_default(Dispatch::clone), Span::current());
        let (sender, receiver) = mpsc::channel();
        cases.iter_mut().for_each(|case| Job::send(scheduler, case, first, &sender));
        drop((sender, self.demand.take()));

        let work = |case: &mut Case<R>, stage| {
            let _span = info_span!(parent: &span, "candidate", id = %case.candidate.id).entered();
            context.progress.start(task, &case.candidate.id);
            let next = advance(case, stage).map_err(|error| case.excluded = Some(context.exclude(error)));
            let next = next.ok().flatten();
            if next.is_none() {
                context.progress.advance(1, context.store.computed());
            }
            next
        };
        // Only this thread waits, and it belongs to no pool. A waiting worker would steal jobs past the pool's limit.
        scheduler.sandboxes.in_place_scope(|sandboxes| {
            scheduler.judges.in_place_scope(|judges| {
                for Job { case, stage, sender, _demand } in receiver {
                    let (work, logs) = (&work, &logs);
                    let job = move || {
                        let _demand = _demand;
                        if let Some(next) = dispatcher::with_default(logs, || work(case, stage)) {
                            Job::send(scheduler, case, next, &sender);
                        }
                    };
                    match stage {
                        Stage::Verify => sandboxes.spawn(move |_| job()),
                        Stage::Judge => judges.spawn(move |_| job()),
                    }
                }
            });
        });
        self.demand = Some(scheduler.add_demand());
    }

    /// Does one piece of work in the judge's pool, and waits for it.
    pub fn ask<T: Send>(&mut self, name: &str, work: impl Fn() -> anyhow::Result<T> + Sync) -> Result<T, Excluded> {
        let mut cases = [Case::new(Candidate::control(name, Submission::NOTHING), None)];
        self.run_from(Stage::Judge, &mut cases, |case, _| {
            case.record = Some(work()?);
            Ok(None)
        });
        let [Case { record, excluded, .. }] = cases;
        record.ok_or_else(|| excluded.unwrap_or(Exclusion::Pending.because("the work was not done")))
    }

    /// Ends the task's preparation, and replaces the guess at its candidates with their number.
    fn count(&mut self, candidates: usize) {
        let (guess, context) = (std::mem::take(&mut self.steps), self.scheduler.context);
        context.progress.expect(candidates as isize - guess.candidates as isize);
        if guess.preparation > 0 {
            context.progress.advance(guess.preparation, context.store.computed());
        }
    }
}

impl<'a, R> Job<'a, R> {
    fn send(scheduler: &'a Scheduler, case: &'a mut Case<R>, stage: Stage, sender: &Sender<Self>) {
        let _demand = (stage == Stage::Verify).then(|| scheduler.add_demand());
        // The receiver outlives every sender.
        let _ = sender.send(Self { case, stage, sender: sender.clone(), _demand });
    }
}

#[cfg(test)]
mod tests;
