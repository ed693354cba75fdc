//! Tools for the unit tests of any module.

use std::cell::RefCell;
use std::fmt::Debug;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

thread_local! {
    static WARNINGS: RefCell<Vec<String>> = RefCell::default();
}

/// Runs `work`, and also returns the warnings that it gave on this thread.
pub fn warnings_of<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    // A subscriber for one thread would miss events, because `tracing` caches for all threads who listens.
    let _ = tracing::subscriber::set_global_default(WarningRecorder);
    tracing::callsite::rebuild_interest_cache();
    WARNINGS.take();
    (work(), WARNINGS.take())
}

struct WarningRecorder;

impl Subscriber for WarningRecorder {
    fn enabled(&self, metadata: &Metadata) -> bool {
        *metadata.level() == Level::WARN
    }

    fn event(&self, event: &Event) {
        event.record(&mut |_: &Field, text: &dyn Debug| WARNINGS.with_borrow_mut(|all| all.push(format!("{text:?}"))));
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
