//! Shows progress as a bar on a terminal, and as a line now and then anywhere else.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::tell;
use crate::runner::Progress;
use crate::util::text::escape_line;

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct ProgressDisplay {
    bar: ProgressBar,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    steps: usize,
    done: usize,
    computed: usize,
    /// The steps that took work. Those that were found in the store say nothing about the time left.
    worked: usize,
    last_line: Option<Instant>,
}

impl Default for ProgressDisplay {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{spinner} [{bar:16}] {pos}/{len} steps{prefix}; {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        Self { bar: ProgressBar::new(0).with_style(style), counts: Mutex::default() }
    }
}

impl ProgressDisplay {
    pub fn print_above(&self, message: &str) {
        // Suspending a bar draws it, which must not happen before the work has started.
        if self.bar.length() == Some(0) { tell(message) } else { self.bar.suspend(|| tell(message)) }
    }

    /// Clears the bar. Later work starts a new one.
    pub fn finish(&self) {
        *self.counts.lock() = Counts::default();
        self.bar.finish_and_clear();
    }
}

impl Progress for ProgressDisplay {
    fn expect(&self, steps: isize) {
        let mut counts = self.counts.lock();
        if counts.steps == 0 && steps > 0 {
            self.bar.reset();
            self.bar.enable_steady_tick(Duration::from_millis(200));
        }
        counts.steps = counts.steps.saturating_add_signed(steps);
        self.bar.set_length(counts.steps as u64);
    }

    fn start(&self, task: &str, work: &str) {
        self.bar.set_message(escape_line(&format!("{task}: {work}")));
    }

    fn advance(&self, steps: usize, computed: usize) {
        let mut counts = self.counts.lock();
        let worked = std::mem::replace(&mut counts.computed, computed) != computed;
        counts.done += steps;
        counts.worked += if worked { steps } else { 0 };
        self.bar.inc(steps as u64);
        if !worked || counts.done == counts.steps {
            return;
        }
        let left = self.bar.elapsed().mul_f64(counts.steps.saturating_sub(counts.done) as f64 / counts.worked as f64);
        let estimate = format!(", about {} left", HumanDuration(left));
        if self.bar.is_hidden() && counts.last_line.is_none_or(|then| then.elapsed() >= LINE_INTERVAL) {
            counts.last_line = Some(Instant::now());
            tell(&format!("{}/{} steps{estimate}; {}", counts.done, counts.steps, self.bar.message()));
        }
        self.bar.set_prefix(estimate);
    }
}
