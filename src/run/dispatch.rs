//! Two pools, one for sandboxes and one for the judge. Jobs share nothing but the store: each
//! reports to the dispatcher, which starts whatever follows from it.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use anyhow::Result;
use rayon::{Scope, ThreadPoolBuilder};

use super::Auditor;
use super::case::{Case, Stage};
use super::controls::{self, Controlled};
use super::plan::{Plan, PlannedBenchmark, PlannedTask};
use crate::model::{BenchmarkRecord, TrialRecord};

enum Job<'a> {
    Control(&'a PlannedBenchmark, &'a PlannedTask),
    Advance(Box<Case<'a>>, Stage),
}

enum Done<'a> {
    Controlled(&'a str, Box<Controlled<'a>>),
    Advanced { case: Box<Case<'a>>, stage: Stage, next: Option<Stage> },
}

type Sender<'a> = mpsc::Sender<std::thread::Result<Done<'a>>>;

pub fn run<'a>(auditor: &'a Auditor<'a>, plan: &'a Plan) -> Result<Vec<BenchmarkRecord>> {
    let slots = auditor.settings.jobs.unwrap_or_else(|| plan.fitting_jobs());
    auditor.lab.observer.expect(plan.steps());
    let sandbox_pool = ThreadPoolBuilder::new().num_threads(slots).build()?;
    let judge_pool = ThreadPoolBuilder::new().num_threads(auditor.settings.judge.jobs).build()?;
    let mut ledger =
        Ledger { auditor, records: plan.benchmarks.iter().map(|benchmark| benchmark.record.clone()).collect() };
    // Jobs that follow from others go to the front, so that tasks finish one after another and the
    // judge has work from the start.
    let mut waiting: VecDeque<_> = plan.tasks().map(|(benchmark, task)| Job::Control(benchmark, task)).collect();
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
                match done.unwrap_or_else(|panic| panic::resume_unwind(panic)) {
                    Done::Controlled(benchmark, controlled) => {
                        let Controlled { record, cases, excluded } = *controlled;
                        in_sandboxes -= 1;
                        ledger.enter(benchmark, |records| records.tasks.push(record));
                        excluded.into_iter().for_each(|trial| ledger.enter_trial(benchmark, trial));
                        cases
                            .into_iter()
                            .rev()
                            .for_each(|case| waiting.push_front(Job::Advance(case.into(), Stage::Verify)));
                    }
                    Done::Advanced { case, stage, next } => {
                        *(if stage == Stage::Judge { &mut with_judge } else { &mut in_sandboxes }) -= 1;
                        match next {
                            Some(Stage::Judge) => {
                                with_judge += 1;
                                spawn(judges, auditor, Job::Advance(case, Stage::Judge), &sender);
                            }
                            Some(stage) => waiting.push_front(Job::Advance(case, stage)),
                            None => ledger.enter_trial(case.ground.benchmark, case.record),
                        }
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
    };
    let sender = sender.clone();
    // A job that died in silence would leave the dispatcher waiting for ever.
    pool.spawn(move |_| drop(sender.send(panic::catch_unwind(AssertUnwindSafe(work)))));
}

/// The records so far.
struct Ledger<'a> {
    auditor: &'a Auditor<'a>,
    records: Vec<BenchmarkRecord>,
}

impl Ledger<'_> {
    fn enter(&mut self, benchmark: &str, entry: impl FnOnce(&mut BenchmarkRecord)) {
        if let Some(record) = self.records.iter_mut().find(|record| record.name == benchmark) {
            entry(record);
        }
        self.auditor.lab.advance();
    }

    fn enter_trial(&mut self, benchmark: &str, trial: TrialRecord) {
        self.enter(benchmark, |records| records.trials.push(trial));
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
