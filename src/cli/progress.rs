//! A bar on a terminal, and a line now and then anywhere else.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::tell;
use crate::report::inert_line;
use crate::runner::Observer;

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    /// What the steps are, in the plural.
    noun: &'static str,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    steps: usize,
    done: usize,
    computed: usize,
    /// Steps that took work. Those found in the store say nothing about the time left.
    worked: usize,
    last_line: Option<Instant>,
    said: HashSet<String>,
}

impl Progress {
    pub fn new(noun: &'static str) -> Self {
        let style = ProgressStyle::with_template("{spinner} [{bar:30}] {pos}/{len} {prefix}{msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        Self { bar: ProgressBar::new(0).with_style(style).with_prefix(noun), noun, state: Mutex::default() }
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Progress {
    fn note(&self, message: &str) {
        if self.state.lock().said.insert(message.to_owned()) {
            self.bar.suspend(|| tell(&format!("note: {}", inert_line(message))));
        }
    }

    fn expect(&self, steps: isize) {
        let mut state = self.state.lock();
        state.steps = state.steps.saturating_add_signed(steps);
        self.bar.set_length(state.steps as u64);
        self.bar.enable_steady_tick(Duration::from_millis(200));
    }

    fn advance(&self, steps: usize, computed: usize) {
        let mut state = self.state.lock();
        let worked = std::mem::replace(&mut state.computed, computed) != computed;
        state.done += steps;
        state.worked += if worked { steps } else { 0 };
        self.bar.inc(steps as u64);
        if !worked || state.done == state.steps {
            return;
        }
        let left = self.bar.elapsed().mul_f64(state.steps.saturating_sub(state.done) as f64 / state.worked as f64);
        let estimate = format!(", about {} left", HumanDuration(left));
        if self.bar.is_hidden() && state.last_line.is_none_or(|then| then.elapsed() >= LINE_INTERVAL) {
            state.last_line = Some(Instant::now());
            tell(&format!("{}/{} {}{estimate}", state.done, state.steps, self.noun));
        }
        self.bar.set_message(estimate);
    }
}
