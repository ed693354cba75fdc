//! Two pools, one for sandboxes and one for the judge. Jobs share nothing but the store: each
//! reports to the dispatcher, which starts whatever follows from it.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use anyhow::Result;
use rayon::{Scope, ThreadPoolBuilder};

use super::case::{Case, Stage};
use super::controls::{self, Controlled};
use super::plan::{Plan, PlannedBenchmark, PlannedTask};
use super::{Auditor, witnesses};
use crate::model::BenchmarkRecord;

enum Job<'a> {
    Control(&'a PlannedBenchmark, &'a PlannedTask),
    Advance(Box<Case<'a>>, Stage),
    HearWitnesses(Vec<Case<'a>>),
}

enum Done<'a> {
    Controlled(&'a str, Box<Controlled<'a>>),
    Advanced { case: Box<Case<'a>>, stage: Stage, next: Option<Stage> },
    Heard(Vec<Case<'a>>),
}

type Sender<'a> = mpsc::Sender<std::thread::Result<Done<'a>>>;

pub fn run<'a>(auditor: &'a Auditor<'a>, plan: &'a Plan) -> Result<Vec<BenchmarkRecord>> {
    let slots = auditor.context.slots.size;
    auditor.context.observer.expect(plan.steps() as isize);
    let sandbox_pool = ThreadPoolBuilder::new().num_threads(slots).build()?;
    let judge_pool = ThreadPoolBuilder::new().num_threads(auditor.settings.judge.jobs).build()?;
    let records = plan.benchmarks.iter().map(|benchmark| benchmark.record.clone()).collect();
    let mut ledger = Ledger { auditor, records, open_tasks: HashMap::new() };
    // Long tasks go first, so that none is left to run alone at the end. Until a task has run, its
    // time limit is all that tells its length.
    let mut tasks: Vec<_> = plan.tasks().collect();
    tasks.sort_by_key(|(_, planned)| Reverse((planned.task.verifier.timeout, planned.trials.len())));
    let mut waiting: VecDeque<_> = tasks.into_iter().map(|(benchmark, task)| Job::Control(benchmark, task)).collect();
    let (sender, receiver) = mpsc::channel();

    sandbox_pool.in_place_scope(|sandboxes| {
        judge_pool.in_place_scope(|judges| {
            let (mut in_sandboxes, mut with_judge) = (0, 0);
            loop {
                while in_sandboxes < slots
                    && let Some(job) = waiting.pop_front()
                {
                    in_sandboxes += 1;
                    spawn(sandboxes, auditor, job, &sender);
                }
                let Some(done) = (in_sandboxes + with_judge > 0).then(|| receiver.recv().ok()).flatten() else { break };
                let done = done.unwrap_or_else(|panic| panic::resume_unwind(panic));
                let was_judged = matches!(done, Done::Advanced { stage: Stage::Judge, .. });
                *(if was_judged { &mut with_judge } else { &mut in_sandboxes }) -= 1;
                for job in ledger.enter(done).into_iter().rev() {
                    if matches!(job, Job::Advance(_, Stage::Judge)) {
                        with_judge += 1;
                        spawn(judges, auditor, job, &sender);
                    } else {
                        // At the front, so that tasks finish one after another and the judge has work from the start.
                        waiting.push_front(job);
                    }
                }
            }
        });
    });
    Ok(ledger.close())
}

fn spawn<'a: 's, 's>(pool: &Scope<'s>, auditor: &'a Auditor<'a>, job: Job<'a>, sender: &Sender<'a>) {
    let work = move || match job {
        Job::Control(benchmark, task) => {
            Done::Controlled(&benchmark.record.name, controls::control(auditor, benchmark, task).into())
        }
        Job::Advance(mut case, stage) => Done::Advanced { next: case.advance(stage), case, stage },
        Job::HearWitnesses(mut cases) => {
            witnesses::hear(&mut cases);
            Done::Heard(cases)
        }
    };
    let sender = sender.clone();
    // A job that died in silence would leave the dispatcher waiting for ever.
    pool.spawn(move |_| drop(sender.send(panic::catch_unwind(AssertUnwindSafe(work)))));
}

/// The records so far.
struct Ledger<'a> {
    auditor: &'a Auditor<'a>,
    records: Vec<BenchmarkRecord>,
    /// By benchmark and task: how many cases it has, and those that are finished.
    open_tasks: HashMap<(&'a str, &'a str), (usize, Vec<Case<'a>>)>,
}

impl<'a> Ledger<'a> {
    /// Gives the jobs that follow.
    fn enter(&mut self, done: Done<'a>) -> Vec<Job<'a>> {
        let context = self.auditor.context;
        match done {
            Done::Controlled(benchmark, controlled) => {
                let Controlled { record, cases, excluded } = *controlled;
                context.advance(1 + excluded.len());
                if let Some(records) = self.benchmark(benchmark) {
                    records.tasks.push(record);
                    records.trials.extend(excluded);
                }
                self.open_tasks.extend(
                    cases.first().map(|case| ((benchmark, case.ground.task.id.as_str()), (cases.len(), Vec::new()))),
                );
                cases.into_iter().map(|case| Job::Advance(case.into(), Stage::Verify)).collect()
            }
            Done::Advanced { case, next: Some(stage), .. } => vec![Job::Advance(case, stage)],
            Done::Advanced { case, next: None, .. } => {
                context.advance(1);
                let (all, finished) = self.open_tasks.entry((case.ground.benchmark, &case.ground.task.id)).or_default();
                finished.push(*case);
                let cases = if finished.len() < *all { Vec::new() } else { std::mem::take(finished) };
                if witnesses::are_due(&cases) {
                    vec![Job::HearWitnesses(cases)]
                } else {
                    self.enter(Done::Heard(cases))
                }
            }
            Done::Heard(cases) => {
                for case in cases {
                    if let Some(records) = self.benchmark(case.ground.benchmark) {
                        records.trials.push(case.record);
                    }
                }
                Vec::new()
            }
        }
    }

    fn benchmark(&mut self, name: &str) -> Option<&mut BenchmarkRecord> {
        self.records.iter_mut().find(|record| record.name == name)
    }

    /// In an order that does not depend on which job finished first.
    fn close(mut self) -> Vec<BenchmarkRecord> {
        for record in &mut self.records {
            record.tasks.sort_by(|a, b| a.id.cmp(&b.id));
            record.trials.sort_by(|a, b| (&a.task, &a.id).cmp(&(&b.task, &b.id)));
        }
        self.records
    }
}
