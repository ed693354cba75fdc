//! A bar on a terminal, and a line now and then anywhere else.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::tell;
use crate::lab::Observer;
use crate::report::inert_line;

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

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Progress {
    fn note(&self, message: &str) {
        if self.state().said.insert(message.to_owned()) {
            self.bar.suspend(|| tell(&format!("note: {}", inert_line(message))));
        }
    }

    fn expect(&self, steps: usize) {
        self.state().steps += steps;
        self.bar.inc_length(steps as u64);
        self.bar.enable_steady_tick(Duration::from_millis(200));
    }

    fn advance(&self, computed: usize) {
        let mut state = self.state();
        let worked = std::mem::replace(&mut state.computed, computed) != computed;
        state.done += 1;
        state.worked += usize::from(worked);
        self.bar.inc(1);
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
