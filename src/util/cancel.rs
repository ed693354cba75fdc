//! A request to stop, shared by everything that can take long.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How often a wait looks up to see whether it should end.
pub const POLL: Duration = Duration::from_millis(20);

#[derive(Debug, thiserror::Error)]
#[error("stopped before it finished")]
pub struct Cancelled;

#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Cancel {
    /// The flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.flag)
    }

    /// The same request, which also comes true by itself after `time`.
    pub fn within(&self, time: Duration) -> Self {
        Self { flag: self.flag(), deadline: Instant::now().checked_add(time) }
    }

    pub fn cancel(&self) {
        self.flag.store(true, Ordering::SeqCst);
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        let late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if late || self.flag.load(Ordering::SeqCst) { Err(Cancelled) } else { Ok(()) }
    }

    pub fn sleep(&self, time: Duration) -> Result<(), Cancelled> {
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed()) {
            self.check()?;
            std::thread::sleep(left.min(POLL));
        }
        self.check()
    }
}
