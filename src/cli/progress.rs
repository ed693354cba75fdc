//! A bar on a terminal, and a line now and then anywhere else.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::tell;
use crate::report::inert_line;
use crate::run::Observer;

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    steps: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    done: usize,
    /// Steps that took work. Those found in the store say nothing about the time left.
    worked: usize,
    last_line: Option<Instant>,
    said: HashSet<String>,
}

impl Progress {
    pub fn new(steps: usize) -> Self {
        let style = ProgressStyle::with_template("{spinner} [{bar:30}] {pos}/{len} controls and trials{msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        Self { bar: ProgressBar::new(steps as u64).with_style(style), steps, state: Mutex::default() }
    }

    pub fn start(&self) {
        self.bar.enable_steady_tick(Duration::from_millis(200));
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

    fn advance(&self, worked: bool) {
        let mut state = self.state();
        state.done += 1;
        state.worked += usize::from(worked);
        self.bar.inc(1);
        if !worked || state.done == self.steps {
            return;
        }
        let left = self.bar.elapsed().mul_f64(self.steps.saturating_sub(state.done) as f64 / state.worked as f64);
        let estimate = format!(", about {} left", HumanDuration(left));
        if self.bar.is_hidden() && state.last_line.is_none_or(|then| then.elapsed() >= LINE_INTERVAL) {
            state.last_line = Some(Instant::now());
            tell(&format!("{}/{} controls and trials{estimate}", state.done, self.steps));
        }
        self.bar.set_message(estimate);
    }
}
