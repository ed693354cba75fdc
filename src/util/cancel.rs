//! Carries a request to stop, which all long work checks, and the clock by which that work waits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::util::clock;

/// How often a wait checks whether it should end.
pub const POLL: Duration = Duration::from_millis(20);

#[derive(Debug, thiserror::Error)]
#[error("stopped before it finished")]
pub struct Cancelled;

#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    deadline: Option<Instant>,
    /// Tests set this. A sleep is then only recorded here, and moves the clock forward.
    simulated_sleeps: Option<Arc<Mutex<Vec<Duration>>>>,
}

impl Cancel {
    /// Returns the flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.flag)
    }

    /// Returns a copy that also cancels itself after `time`.
    pub fn within(&self, time: Duration) -> Self {
        Self { deadline: self.now().checked_add(time), ..self.clone() }
    }

    pub fn now(&self) -> Instant {
        clock::now() + self.simulated_sleeps.as_ref().map_or(Duration::ZERO, |sleeps| sleeps.lock().iter().sum())
    }

    pub fn cancel(&self) {
        self.flag.store(true, Ordering::SeqCst);
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        let late = self.deadline.is_some_and(|deadline| self.now() >= deadline);
        if late || self.flag.load(Ordering::SeqCst) { Err(Cancelled) } else { Ok(()) }
    }

    pub fn sleep(&self, time: Duration) -> Result<(), Cancelled> {
        let start = self.now();
        self.simulated_sleeps.iter().for_each(|sleeps| sleeps.lock().push(time));
        while let Some(left) = time.checked_sub(self.now() - start).filter(|left| !left.is_zero()) {
            self.check()?;
            std::thread::sleep(left.min(POLL));
        }
        self.check()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Cancel {
        /// Its sleeps take no real time.
        pub fn simulated() -> Self {
            Self { simulated_sleeps: Some(Arc::default()), ..Self::default() }
        }

        /// Returns the sleeps that were asked of a simulated clock.
        pub fn waits(&self) -> Vec<Duration> {
            self.simulated_sleeps.as_ref().unwrap().lock().clone()
        }
    }

    #[test]
    fn a_deadline_follows_the_clock_and_binds_only_its_own_copy() {
        let (cancel, hour) = (Cancel::simulated(), Duration::from_secs(3600));
        let limited = cancel.within(hour * 3);
        assert_eq!([hour; 3].map(|time| limited.sleep(time).is_ok()), [true, true, false]);
        assert!(cancel.check().is_ok());
    }
}
