use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;

use super::*;
use crate::error::Error;
use crate::input::tasks;
use crate::model::{Exclusion, Submission};
use crate::runner::Slots;
use crate::store::Store;

fn any_task() -> Task {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1/tasks");
    tasks::find(folder.as_ref(), &Default::default()).unwrap()[0].load(&Default::default()).unwrap()
}

/// Calls `work` for three tasks, each with its number and with cases that have these ids and an empty record.
fn schedule<O: Send>(
    slots: usize,
    ids: &[&str],
    work: impl Fn(usize, &mut Queue, &mut [Case<String>]) -> O + Sync,
) -> Vec<O> {
    let task = any_task();
    let (store, cancel) = (Store::temporary().unwrap(), Default::default());
    let context = RunContext::new(&store, &cancel, Slots::fixed(slots));
    let steps = |candidates| Steps { preparation: 1, candidates };
    let tasks = (0..3).map(|input| TaskWork { task: &task, sandboxes: None, steps: steps(input), input }).collect();
    Scheduler::new(&context, 1).unwrap().each_task(tasks, |number, queue| {
        let case = |id: &&str| Case::new(Candidate::trial(id, Submission::NOTHING), String::new());
        work(number, queue, &mut Vec::from_iter(ids.iter().map(case)))
    })
}

#[test]
fn one_sandbox_finishes_the_largest_task_before_it_opens_the_next() {
    let order = Mutex::new(String::new());
    let results = schedule(1, &["a", "b"], |number, queue, cases| {
        *order.lock() += &format!(" {number}");
        queue.run(cases, |case, _| {
            *order.lock() += &case.candidate.id;
            Ok(None)
        });
        number
    });
    assert_eq!((results, order.into_inner()), (vec![0, 1, 2], " 2ab 1ab 0ab".into()));
}

#[test]
fn a_case_goes_between_the_pools_until_it_is_done_or_fails() {
    let results = schedule(2, &["done", "fails"], |_, queue, cases| {
        queue.run(cases, |Case { candidate, record, .. }, stage| {
            record.push(if stage == Stage::Verify { 'v' } else { 'j' });
            match record.as_str() {
                "v" => Ok(Some(Stage::Judge)),
                _ if candidate.id == "fails" => Err(Error::new("down")),
                stages => Ok((stages == "vj").then_some(Stage::Verify)),
            }
        });
        Vec::from_iter(cases.iter().map(|case| (case.record.clone(), case.excluded.as_ref().map(|why| why.cause))))
    });
    assert_eq!(results, vec![[("vjv".to_owned(), None), ("vj".to_owned(), Some(Exclusion::Pending))]; 3]);
}

#[test]
fn the_next_task_is_verified_while_the_judge_is_busy() {
    // This would never end if the first task had to finish before the second opened.
    let both = Barrier::new(2);
    let met = schedule(1, &["a"], |number, queue, cases| {
        queue.run(cases, |case, stage| {
            if matches!((number, stage), (2, Stage::Judge) | (1, Stage::Verify)) {
                case.record = format!("{}", both.wait().is_leader());
            }
            Ok((stage == Stage::Verify).then_some(Stage::Judge))
        });
        !cases[0].record.is_empty()
    });
    assert_eq!(met, [false, true, true]);
}

#[test]
fn a_question_for_the_judge_does_not_wait_for_a_sandbox() {
    // The second task holds the only sandbox from the first task's first question until its second.
    let both = Barrier::new(2);
    let meet = || both.wait().is_leader();
    let answers = schedule(1, &["a"], |number, queue, cases| match number {
        2 => ["first", "second"].iter().filter(|name| queue.ask(name, || Ok(meet())).is_ok()).count(),
        1 => {
            queue.run(cases, |_, _| {
                (0..2).for_each(|_| _ = meet());
                Ok(None)
            });
            0
        }
        _ => 0,
    });
    assert_eq!(answers, [0, 0, 2]);
}

#[test]
fn a_panic_in_a_job_ends_the_work_and_hangs_nothing() {
    let work = || schedule(1, &["a", "b"], |_, queue, cases| queue.run(cases, |_, _| panic!("a check has a bug")));
    assert!(catch_unwind(AssertUnwindSafe(work)).is_err());
}

#[test]
fn a_measured_time_counts_for_more_than_a_time_limit() {
    let tasks = ["quick", "slow", "new"].map(|id| {
        let mut task = any_task();
        task.id = id.into();
        task
    });
    let (store, cancel, order) = (Store::temporary().unwrap(), Default::default(), Mutex::new(Vec::new()));
    let context = RunContext::new(&store, &cancel, Slots::fixed(1));
    tasks.iter().zip([0.1, 0.2]).for_each(|(task, seconds)| context.note_time(task, seconds).unwrap());
    let steps = Steps { preparation: 1, candidates: 0 };
    let work = tasks.iter().map(|task| TaskWork { task, sandboxes: None, steps, input: task.id.as_str() });
    Scheduler::new(&context, 1).unwrap().each_task(work.collect(), |id, _| order.lock().push(id));
    assert_eq!(order.into_inner(), ["new", "slow", "quick"]);
}
