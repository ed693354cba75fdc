//! An engine takes longer to start and to remove a container than a quick verifier takes to run. So both happen in the
//! background, while another container of the image is at work.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;

use super::running::{Container, Launch};
use crate::sandbox::session::{Invocation, Transport};
use crate::sandbox::{Identity, Image, Session};
use crate::util::cancel::{Cancel, Cancelled};
use crate::util::process::Output;

/// A spare container waits this long for its session. Where sessions are further apart, it would save next to nothing.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct ContainerImage {
    launch: Arc<Launch>,
    /// When the last session started, and the container that is meant for the next.
    last: Mutex<Option<(Instant, Option<Spare>)>>,
    removals: Arc<Removals>,
}

impl ContainerImage {
    pub fn new(launch: Launch) -> Self {
        Self { launch: launch.into(), last: Mutex::default(), removals: Arc::default() }
    }

    fn take_spare(&self) -> Option<Spare> {
        self.last.lock().as_mut()?.1.take()
    }

    fn prepare_spare(&self, cancel: &Cancel) {
        let mut last = self.last.lock();
        let (started, spare) = last.take().unzip();
        // An entry point may start services, whose load belongs to their own session.
        let is_wanted = !self.launch.has_entry_point && started.is_some_and(|time| time.elapsed() < PATIENCE);
        let spare = spare.flatten().or_else(|| is_wanted.then(|| Spare::start(&self.launch, cancel))?);
        *last = Some((Instant::now(), spare));
    }
}

impl Image for ContainerImage {
    fn identity(&self) -> &Identity {
        &self.launch.identity
    }

    fn runs_as_root(&self) -> bool {
        self.launch.runs_as_root
    }

    fn start(&self, cancel: &Cancel) -> Result<Session> {
        cancel.check()?;
        let container = self.take_spare().and_then(Spare::claim).map_or_else(|| self.launch.start(cancel), Ok)?;
        self.prepare_spare(cancel);
        Ok(Session::new(InUse { container: Some(container), removals: Arc::clone(&self.removals) }, cancel))
    }
}

impl Drop for ContainerImage {
    fn drop(&mut self) {
        self.take_spare().and_then(Spare::claim);
    }
}

/// A fresh container that no session has asked for yet.
struct Spare {
    /// Dropping this tells the thread to hand the container over.
    claim: Sender<()>,
    thread: JoinHandle<Option<Container>>,
}

impl Spare {
    fn start(launch: &Arc<Launch>, cancel: &Cancel) -> Option<Self> {
        let (launch, cancel, (claim, claimed)) = (Arc::clone(launch), cancel.clone(), mpsc::channel());
        let keep = move || {
            let container = launch.start(&cancel).ok()?;
            (claimed.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout)).then_some(container)
        };
        Some(Self { claim, thread: thread::Builder::new().spawn(keep).ok()? })
    }

    /// After any fault the session starts its own container, which reports a fault that lasts.
    fn claim(self) -> Option<Container> {
        drop(self.claim);
        self.thread.join().ok()?.take_if(|container| container.is_running())
    }
}

/// Dropping this waits until the containers are gone.
#[derive(Default)]
struct Removals(Mutex<Vec<JoinHandle<()>>>);

impl Drop for Removals {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).for_each(|removal| _ = removal.join());
    }
}

struct InUse {
    /// This is taken only when the session is dropped.
    container: Option<Container>,
    removals: Arc<Removals>,
}

impl Transport for InUse {
    fn run(&self, call: Invocation, cancel: &Cancel) -> Result<Output> {
        self.container.as_ref().ok_or(Cancelled)?.run(call, cancel)
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        // One that does not read the pipe runs until it is removed, and so is removed at once.
        if let Some(container) = self.container.take().filter(|container| container.reads_pipe) {
            let mut removals = self.removals.0.lock();
            removals.retain(|removal| !removal.is_finished());
            removals.extend(thread::Builder::new().spawn(|| drop(container)));
        }
    }
}
