//! Writes the library's `tracing` events to standard error, and to `debug.log` in the output folder.

use std::collections::HashSet;
use std::fmt::Debug;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use parking_lot::Mutex;
use rustix::fs::OFlags;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id};
use tracing::{Dispatch, Event, Level, Metadata};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::progress::ProgressDisplay;
use crate::store::Store;
use crate::util::text::{Secrets, escape_controls, escape_line};

#[derive(Clone)]
pub struct Logs {
    /// The least urgent level that standard error shows.
    shown: LevelFilter,
    pub progress: Arc<ProgressDisplay>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    secrets: Secrets,
    /// Many tasks give the same note, and the terminal shows it once.
    notes: HashSet<String>,
    out: Option<PathBuf>,
    file: Option<File>,
    /// Lines wait here until `out` has a store, so that a command with unusable input leaves no folder behind.
    unwritten: String,
}

/// The task or candidate that a span is about.
struct Subject(String);

impl Logs {
    /// `verbosity` counts the `-v` flags. Without any, `VAUDIT_LOG` may name a level.
    pub fn new(verbosity: u8) -> Result<Self> {
        let shown = match (verbosity, std::env::var("VAUDIT_LOG").ok().filter(|level| !level.is_empty())) {
            (0, Some(level)) => level.parse().ok().context("VAUDIT_LOG must be error, warn, info, debug or trace")?,
            (0, None) => LevelFilter::INFO,
            (1, _) => LevelFilter::DEBUG,
            _ => LevelFilter::TRACE,
        };
        let state = State { secrets: Secrets::of_environment([]), ..State::default() };
        Ok(Self { shown: shown.max(LevelFilter::ERROR), progress: Arc::default(), state: Arc::new(state.into()) })
    }

    pub fn dispatch(&self) -> Dispatch {
        Registry::default().with(self.clone()).into()
    }

    /// Starts the log file if there is an output folder, and hides these values besides the environment's keys.
    pub fn start_file(&self, out: Option<&Path>, secrets: impl IntoIterator<Item = String>) {
        let mut state = self.state.lock();
        (state.out, state.file, state.secrets) = (out.map(Path::to_owned), None, Secrets::of_environment(secrets));
    }
}

impl State {
    /// A log that cannot be written is no reason to stop the work.
    fn append(&mut self, line: &str) {
        let Some(out) = &self.out else { return };
        self.unwritten += line;
        if self.file.is_none() && Store::is_in(out) {
            // A link could lead to the store or to an input.
            let no_link = OFlags::NOFOLLOW.bits().cast_signed();
            self.file =
                File::options().append(true).create(true).custom_flags(no_link).open(out.join("debug.log")).ok();
        }
        if let Some(file) = &mut self.file {
            let _ = file.write_all(std::mem::take(&mut self.unwritten).as_bytes());
        }
    }
}

impl Layer<Registry> for Logs {
    /// Other crates' events are left out, because those of an HTTP client can hold keys.
    fn enabled(&self, metadata: &Metadata, _: Context<Registry>) -> bool {
        metadata.target().starts_with("vaudit") && *metadata.level() <= self.shown.max(LevelFilter::DEBUG)
    }

    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<Registry>) {
        attributes.record(&mut |_: &Field, value: &dyn Debug| {
            context.span(id).iter().for_each(|span| drop(span.extensions_mut().replace(Subject(format!("{value:?}")))));
        });
    }

    fn on_event(&self, event: &Event, context: Context<Registry>) {
        let (level, mut message) = (*event.metadata().level(), String::new());
        event.record(&mut |_: &Field, value: &dyn Debug| message += &format!("{value:?}"));
        let spans = context.event_scope(event).into_iter().flat_map(|scope| scope.from_root());
        let subject: String =
            spans.filter_map(|span| Some(format!("{}: ", span.extensions().get::<Subject>()?.0))).collect();

        let mut state = self.state.lock();
        let message = state.secrets.hide(&message);
        let line = escape_line(&format!("{subject}{message}"));
        state.append(&format!("{:.3} {level:5} {line}\n", jiff::Timestamp::now()));
        let shown = match level {
            _ if level > self.shown => return,
            Level::ERROR => format!("error: {}", escape_controls(&message)),
            Level::WARN => format!("warning: {line}"),
            Level::INFO if state.notes.insert(message.clone()) => format!("note: {}", escape_line(&message)),
            Level::INFO => return,
            _ => format!("{}: {line}", level.as_str().to_lowercase()),
        };
        self.progress.print_above(&shown);
    }
}
