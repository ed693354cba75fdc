use std::sync::{Condvar, Mutex, PoisonError};

/// Rations sandboxes among verifiers and the judge's commands, so that neither slows the other's.
pub struct Slots {
    pub size: usize,
    taken: Mutex<usize>,
    freed: Condvar,
}

pub struct Slot<'a>(&'a Slots);

impl Slots {
    pub fn new(size: usize) -> Self {
        Self { size, taken: Mutex::new(0), freed: Condvar::new() }
    }

    pub(super) fn take(&self) -> Slot<'_> {
        let taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        *self.freed.wait_while(taken, |taken| *taken >= self.size).unwrap_or_else(PoisonError::into_inner) += 1;
        Slot(self)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.taken.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        self.0.freed.notify_one();
    }
}
