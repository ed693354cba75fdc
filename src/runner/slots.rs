//! Rations the machine among sandboxes, so that our own load turns no pass into a timeout.

use parking_lot::{Condvar, Mutex};

use crate::model::{Limits, Task};
use crate::util::host;

/// Of the machine, in whole millionths so that giving back is exact.
type Share = [u64; 2];
const WHOLE: u64 = 1_000_000;

pub struct Slots {
    /// The most sandboxes that can run at once.
    pub size: usize,
    /// Cores and megabytes. `None` when only the number of sandboxes counts.
    machine: Option<(f64, Option<f64>)>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    running: usize,
    used: Share,
    /// Turns go in order of arrival, so that small tasks cannot keep a large one waiting.
    tickets: u64,
    served: u64,
}

pub struct Slot<'a>(&'a Slots, Share);

impl Slots {
    /// This many at once, whatever they ask for.
    pub fn fixed(size: usize) -> Self {
        Self { size, machine: None, state: Mutex::default(), changed: Condvar::new() }
    }

    /// `jobs` at once, or else as many of these tasks as this machine's cores and memory hold.
    pub fn new<'a>(jobs: Option<usize>, tasks: impl Iterator<Item = &'a Task>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        let memory_mb = host::memory_kilobytes().map(|kilobytes| kilobytes as f64 / 1024.0);
        jobs.map_or_else(|| Self::on(cores, memory_mb, tasks.map(limits)), Self::fixed)
    }

    fn on(cores: f64, memory_mb: Option<f64>, limits: impl Iterator<Item = Limits>) -> Self {
        let slots = Self { machine: Some((cores, memory_mb)), ..Self::fixed(1) };
        let fitting = limits.map(|limits| slots.share(limits)).map(|[cpu, memory]| WHOLE / cpu.max(memory).max(1));
        Self { size: fitting.max().unwrap_or(1) as usize, ..slots }
    }

    /// A task that asks for more than there is gets the whole machine.
    fn share(&self, limits: Limits) -> Share {
        let Some((cores, memory_mb)) = self.machine else { return [0; 2] };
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
        let must_wait = |state: &mut State| state.served != ticket || !self.has_room(state, share);
        self.changed.wait_while(&mut state, must_wait);
        state.served += 1;
        state.running += 1;
        state.used = [0, 1].map(|part| state.used[part] + share[part]);
        self.changed.notify_all();
        Slot(self, share)
    }

    fn has_room(&self, state: &State, share: Share) -> bool {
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
        let slots = Slots::on(6.0, Some(8000.0), [small, wide, hungry, giant].into_iter());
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
