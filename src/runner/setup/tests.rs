use anyhow::{Context, anyhow, ensure};

use super::*;
use crate::input::tasks;
use crate::model::{Environment, Excluded, Exclusion};
use crate::runner::{Slots, TaskRunner};
use crate::sandbox::{BuildFails, Image, Sandbox};
use crate::store::Store;
use crate::util::cancel::Cancel;

/// A sandbox whose images never get ready.
struct Failing {
    name: &'static str,
    takes_task: bool,
    error: fn() -> anyhow::Error,
}

impl Sandbox for Failing {
    fn name(&self) -> &'static str {
        self.name
    }

    fn survey(&self, _: &str, _: &Environment, _: &Cancel) -> Result<Option<Need>> {
        ensure!(self.takes_task, "it has no image");
        Ok(None)
    }

    fn prepare(&self, _: &str, _: &Environment, _: &Cancel) -> Result<Box<dyn Image>> {
        Err((self.error)()).context("cannot get the image")
    }
}

/// Opens a task in a command of its own, with an engine before the local sandbox, and tells why it is left out.
fn open(store: &Store, takes_task: [bool; 2], error: fn() -> anyhow::Error) -> Excluded {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1/tasks");
    let task = tasks::find(folder.as_ref(), &Default::default()).unwrap()[0].load(&Default::default()).unwrap();
    let engine = Failing { name: "engine", takes_task: takes_task[0], error };
    let local = Failing { name: "local", takes_task: takes_task[1], error: || anyhow!("the host was used") };
    let sandboxes = SandboxSet { sandboxes: vec![Box::new(engine), Box::new(local)], ..SandboxSet::default() };
    let cancel = Cancel::default();
    let context = RunContext::new(store, &cancel, Slots::fixed(1));
    context.exclude(TaskRunner::open(&context, &sandboxes, &task).err().unwrap())
}

#[test]
fn a_failed_pull_stays_pending_and_only_a_refusal_leads_to_the_host() {
    let store = Store::temporary().unwrap();
    for _ in 0..2 {
        let Excluded { cause, detail, .. } = open(&store, [true; 2], || anyhow!("no such host"));
        assert_eq!(cause, Exclusion::Pending);
        assert!(detail.contains("--sandbox local") && detail.ends_with("no such host"), "{detail}");
    }
    assert!(open(&store, [false, true], || anyhow!("no such host")).detail.ends_with("the host was used"));
}

#[test]
fn an_image_that_is_still_missing_on_resuming_is_no_longer_pending() {
    let store = Store::temporary().unwrap();
    let faults: [fn() -> anyhow::Error; 3] = [
        || anyhow!("access denied"),
        || anyhow!("vaudit-1: manifest unknown"),
        || anyhow!("vaudit-2: manifest unknown"),
    ];
    let causes = faults.map(|fault| open(&store, [true; 2], fault).cause);
    assert_eq!(causes, [Exclusion::Pending, Exclusion::Pending, Exclusion::SandboxError]);
}

#[test]
fn a_task_that_every_sandbox_refuses_again_is_no_longer_pending() {
    let store = Store::temporary().unwrap();
    let causes = [(); 2].map(|()| open(&store, [false; 2], || anyhow!("unused")).cause);
    assert_eq!(causes, [Exclusion::Pending, Exclusion::SandboxError]);
}

#[test]
fn a_dockerfile_that_fails_is_a_broken_task_with_the_steps_error() {
    let why = open(&Store::temporary().unwrap(), [true; 2], || BuildFails("make: not found".into()).into());
    assert_eq!((why.cause, why.build_fails, why.detail.as_str()), (Exclusion::BrokenTask, true, "make: not found"));
}
