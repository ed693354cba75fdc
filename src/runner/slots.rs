//! Shares the machine among sandboxes, so that our own load turns no pass into a timeout.

use parking_lot::{Condvar, Mutex};

use super::SandboxSet;
use crate::model::{Limits, Task};
use crate::util::host::{self, Capacity};

/// A share of the cores and of the memory, in whole millionths so that giving it back is exact.
type Share = [u64; 2];
const WHOLE: u64 = 1_000_000;

pub struct Slots {
    /// The most sandboxes that can run at once.
    pub size: usize,
    /// This is `None` when only the number of sandboxes counts.
    machine: Option<Capacity>,
    state: Mutex<Occupancy>,
    changed: Condvar,
}

#[derive(Default)]
struct Occupancy {
    running: usize,
    used: Share,
    /// Turns go in order of arrival, so that small tasks cannot keep a large one waiting.
    tickets: u64,
    served: u64,
}

pub struct Slot<'a>(&'a Slots, Share);

impl Slots {
    /// Allows this many sandboxes at once, whatever they ask for.
    pub fn fixed(size: usize) -> Self {
        Self { size, machine: None, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Allows `jobs` at once, or else as many of these tasks as the cores and memory behind the sandboxes hold.
    pub fn new<'a>(jobs: Option<usize>, sets: &[&SandboxSet], tasks: impl Iterator<Item = &'a Task>) -> Self {
        let preferred = || sets.iter().filter_map(|set| set.sandboxes.first());
        let remote_jobs = preferred().map(|sandbox| sandbox.remote_jobs()).min().flatten();
        let capacity = preferred().find_map(|sandbox| sandbox.capacity()).unwrap_or_else(host::capacity);
        jobs.or(remote_jobs).map_or_else(|| Self::on(capacity, tasks.map(limits)), Self::fixed)
    }

    fn on(capacity: Capacity, limits: impl Iterator<Item = Limits>) -> Self {
        let slots = Self { machine: Some(capacity), ..Self::fixed(1) };
        let fitting = limits.map(|limits| slots.share(limits)).map(|[cpu, memory]| WHOLE / cpu.max(memory).max(1));
        Self { size: fitting.max().unwrap_or(1) as usize, ..slots }
    }

    /// A task that asks for more than there is gets the whole machine.
    fn share(&self, limits: Limits) -> Share {
        let Some(Capacity { cores, memory_mb }) = self.machine else { return [0; 2] };
        let memory = limits.memory_mb.zip(memory_mb).map_or(0.0, |(wanted, all)| wanted as f64 / all);
        [limits.cpus.unwrap_or(1.0).max(1.0) / cores, memory].map(|share| (share.min(1.0) * WHOLE as f64) as u64)
    }

    pub(super) fn take(&self, task: &Task) -> Slot<'_> {
        self.take_share(self.share(limits(task)))
    }

    fn take_share(&self, share: Share) -> Slot<'_> {
        let mut state = self.state.lock();
        let ticket = state.tickets;
        state.tickets += 1;
        let must_wait = |state: &mut Occupancy| state.served != ticket || !self.has_room(state, share);
        self.changed.wait_while(&mut state, must_wait);
        state.served += 1;
        state.running += 1;
        state.used = [0, 1].map(|part| state.used[part] + share[part]);
        self.changed.notify_all();
        Slot(self, share)
    }

    fn has_room(&self, state: &Occupancy, share: Share) -> bool {
        state.running < self.size && state.used.iter().zip(share).all(|(used, wanted)| used + wanted <= WHOLE)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.running -= 1;
        state.used = [0, 1].map(|part| state.used[part] - self.1[part]);
        self.0.changed.notify_all();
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
        let first = slots.take_share(slots.share(hungry));
        assert_eq!(fit(), [true, true, false, false]);
        let second = slots.take_share(slots.share(wide));
        assert_eq!(fit(), [true, false, false, false]);
        drop((first, second));
        assert_eq!(fit(), [true; 4]);
    }
}
