//! Shares the machine among sandboxes, so that our own load turns no pass into a timeout.

use std::array;

use itertools::izip;
use parking_lot::{Condvar, Mutex};

use super::SandboxSet;
use super::series::Sharing;
use crate::model::{Limits, Task};
use crate::util::host::{self, Capacity};

/// A number of places for sandboxes, and a share of the cores and of the memory. The shares are in whole millionths,
/// so that giving them back is exact.
type Share = [u64; 3];
const WHOLE: u64 = 1_000_000;

pub struct Slots {
    /// The most sandboxes that can run at once.
    pub size: usize,
    /// This is `None` when only the number of sandboxes counts.
    machine: Option<Capacity>,
    /// Whether the sandboxes run on a cluster, which is not worth emptying for one run.
    is_remote: bool,
    state: Mutex<Occupancy>,
    changed: Condvar,
}

#[derive(Default)]
struct Occupancy {
    used: Share,
    /// Turns go in order of arrival, so that small tasks cannot keep a large one waiting.
    tickets: u64,
    served: u64,
}

pub struct Slot<'a> {
    slots: &'a Slots,
    share: Share,
    ticket: u64,
    /// Whether no other slot was in use when this one was taken.
    started_alone: bool,
    sharing: Sharing,
}

impl Slots {
    /// Allows this many sandboxes at once, whatever they ask for.
    pub fn fixed(size: usize) -> Self {
        Self { size, machine: None, is_remote: false, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Allows `jobs` at once, or else as many of these tasks as the cores and memory behind the sandboxes hold.
    pub fn new<'a>(jobs: Option<usize>, sets: &[&SandboxSet], tasks: impl Iterator<Item = &'a Task>) -> Self {
        let preferred = || sets.iter().filter_map(|set| set.sandboxes.first());
        let remote_jobs = preferred().map(|sandbox| sandbox.remote_jobs()).min().flatten();
        let capacity = preferred().find_map(|sandbox| sandbox.capacity()).unwrap_or_else(host::capacity);
        let slots = jobs.or(remote_jobs).map_or_else(|| Self::on(capacity, tasks.map(limits)), Self::fixed);
        Self { is_remote: remote_jobs.is_some(), ..slots }
    }

    fn on(capacity: Capacity, limits: impl Iterator<Item = Limits>) -> Self {
        let slots = Self { machine: Some(capacity), ..Self::fixed(1) };
        let fitting = limits.map(|limits| slots.share(limits)).map(|[_, cpu, memory]| WHOLE / cpu.max(memory).max(1));
        Self { size: fitting.max().unwrap_or(1) as usize, ..slots }
    }

    /// A task that asks for more than there is gets the whole machine.
    fn share(&self, limits: Limits) -> Share {
        let Some(Capacity { cores, memory_mb }) = self.machine else { return [1, 0, 0] };
        let memory = limits.memory_mb.zip(memory_mb).map_or(0.0, |(wanted, all)| wanted as f64 / all);
        let millionths = |share: f64| (share.min(1.0) * WHOLE as f64) as u64;
        [1, millionths(limits.cpus.unwrap_or(1.0).max(1.0) / cores), millionths(memory)]
    }

    fn all(&self) -> Share {
        [self.size as u64, WHOLE, WHOLE]
    }

    /// Tells whether each run of the task gets the same cores, whatever else runs. That takes a limit that is enforced.
    pub(super) fn keeps_cores_for(&self, task: &Task, is_enforced: bool) -> bool {
        self.size == 1 || is_enforced && limits(task).cpus.is_some() && self.machine.is_some()
    }

    pub(super) fn take(&self, task: &Task, sharing: Sharing) -> Slot<'_> {
        self.take_for(limits(task), sharing)
    }

    fn take_for(&self, limits: Limits, sharing: Sharing) -> Slot<'_> {
        let share = if sharing == Sharing::Alone && !self.is_remote { self.all() } else { self.share(limits) };
        let mut state = self.state.lock();
        let ticket = state.tickets;
        state.tickets += 1;
        let must_wait = |state: &mut Occupancy| state.served != ticket || !self.has_room(state, share);
        self.changed.wait_while(&mut state, must_wait);
        let started_alone = state.used == Share::default();
        state.served += 1;
        state.used = array::from_fn(|part| state.used[part] + share[part]);
        self.changed.notify_all();
        Slot { slots: self, share, ticket, started_alone, sharing }
    }

    fn has_room(&self, state: &Occupancy, share: Share) -> bool {
        izip!(state.used, share, self.all()).all(|(used, wanted, all)| wanted <= all - used)
    }
}

impl Slot<'_> {
    /// Tells whether another slot has been in use beside this one. On a cluster, asking to be alone counts as being so.
    pub fn was_shared(&self) -> bool {
        let is_latest = self.slots.state.lock().served == self.ticket + 1;
        self.sharing == Sharing::Allowed && !(self.started_alone && is_latest)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut state = self.slots.state.lock();
        state.used = array::from_fn(|part| state.used[part] - self.share[part]);
        self.slots.changed.notify_all();
    }
}

fn limits(task: &Task) -> Limits {
    task.verifier_environment().limits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_share_the_cores_and_the_memory_and_a_giant_runs_alone() {
        let asks = |cpus, memory_mb| Limits { cpus: Some(cpus), memory_mb: Some(memory_mb), ..Limits::default() };
        let (small, wide, hungry, giant) = (asks(0.5, 100), asks(4.0, 100), asks(1.0, 6000), asks(64.0, 1 << 20));
        let slots =
            Slots::on(Capacity { cores: 6.0, memory_mb: Some(8000.0) }, [small, wide, hungry, giant].into_iter());
        let fit =
            || [small, wide, hungry, giant].map(|limits| slots.has_room(&slots.state.lock(), slots.share(limits)));
        assert_eq!((slots.size, fit()), (6, [true; 4]));
        let first = slots.take_for(hungry, Sharing::Allowed);
        assert_eq!(fit(), [true, true, false, false]);
        let second = slots.take_for(wide, Sharing::Allowed);
        assert_eq!(fit(), [true, false, false, false]);
        drop((first, second));
        assert_eq!(fit(), [true; 4]);
    }

    #[test]
    fn a_slot_knows_whether_another_was_in_use_at_any_moment() {
        let slots = Slots::fixed(2);
        let take = || slots.take_for(Limits::default(), Sharing::Allowed);
        let first = take();
        assert!(!first.was_shared());
        assert!(take().was_shared() && first.was_shared());
        drop(first);
        assert!(!take().was_shared());
    }

    #[test]
    fn a_run_alone_takes_the_whole_machine_but_not_a_whole_cluster() {
        for is_remote in [false, true] {
            let slots = Slots { is_remote, ..Slots::fixed(3) };
            let _beside = is_remote.then(|| slots.take_for(Limits::default(), Sharing::Allowed));
            let alone = slots.take_for(Limits::default(), Sharing::Alone);
            assert!(!alone.was_shared());
            assert_eq!(slots.has_room(&slots.state.lock(), slots.share(Limits::default())), is_remote);
        }
    }
}
