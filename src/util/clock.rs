//! Keeps a clock that stands still while vaudit is suspended, as by Ctrl-Z or a sleeping laptop.

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const TICK: Duration = Duration::from_millis(100);
/// A process cannot catch SIGSTOP. But a thread reads the clock at every tick, so a gap this long shows a suspension.
const LONGEST_GAP: Duration = Duration::from_millis(500);

static CLOCK: LazyLock<Option<Mutex<Clock>>> = LazyLock::new(|| {
    let ticking = thread::Builder::new().spawn(|| {
        loop {
            thread::sleep(TICK);
            now();
        }
    });
    // Without that thread every wait would look like a suspension, so the system's clock has to do.
    ticking.ok().map(|_| Mutex::new(Clock::new(Instant::now())))
});

/// Gives the time without the suspensions so far. Compare it only with other readings of this clock.
pub fn now() -> Instant {
    CLOCK.as_ref().map_or_else(Instant::now, |clock| clock.lock().read(Instant::now()))
}

pub fn since(start: Instant) -> Duration {
    now() - start
}

struct Clock {
    /// The system's time at the last reading.
    read_at: Instant,
    time: Instant,
}

impl Clock {
    fn new(system_time: Instant) -> Self {
        Self { read_at: system_time, time: system_time }
    }

    fn read(&mut self, system_time: Instant) -> Instant {
        let gap = system_time - std::mem::replace(&mut self.read_at, system_time);
        self.time += if gap > LONGEST_GAP { TICK } else { gap };
        self.time
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suspension_counts_as_one_tick() {
        let start = Instant::now();
        let mut clock = Clock::new(start);
        let readings = [100, 350, 60_350, 60_400].map(|at| clock.read(start + Duration::from_millis(at)) - start);
        assert_eq!(readings.map(|time| time.as_millis()), [100, 350, 450, 500]);
    }
}
