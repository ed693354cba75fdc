//! Runs `vaudit review`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};

use super::context::cancel_on_signals;
use super::destination::Destination;
use super::{Exit, print, print_summary, tell};
use crate::report;
use crate::review::{Assignment, ReviewServer, ReviewSession};
use crate::summary::Summary;
use crate::util::files;
use crate::util::text::count;

const EXAMPLES: &str = "Examples:
  vaudit review vaudit-demo --queue random
  vaudit review vaudit-demo
  vaudit review vaudit-demo --queue random --export labels.csv
  vaudit review vaudit-demo --import labels.csv

Do the random queue first: reading the flagged cases gives its verdicts away.";

/// Decide about trials yourself, on a local page or in a spreadsheet
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Review {
    /// The audit folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, default_value = "flagged", conflicts_with = "import")]
    queue: QueueArg,
    /// Trials in the random sample from each of a benchmark's four cells
    #[arg(long, value_name = "N", default_value_t = 25, value_parser = clap::value_parser!(u32).range(1..))]
    per_cell: u32,
    /// Saved with each decision [default: your user name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    reviewer: Option<String>,
    /// Serve on this port of 127.0.0.1 [default: a free one]
    #[arg(long, conflicts_with_all = ["export", "import"])]
    port: Option<u16>,
    /// Write the queue to a new CSV file, with a `human` column to fill in
    #[arg(long, value_name = "FILE", conflicts_with = "import", help_heading = "Spreadsheets")]
    export: Option<PathBuf>,
    /// Save the labels in a table of task, trial and human
    #[arg(long, value_name = "FILE", help_heading = "Spreadsheets")]
    import: Option<PathBuf>,
    /// The imported file is a random sample of your own, so all its labels correct the rates
    #[arg(long, requires = "import", help_heading = "Spreadsheets")]
    random_sample: bool,
    /// Print the audit after the import as one JSON document
    #[arg(long, requires = "import", help_heading = "Spreadsheets")]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum QueueArg {
    /// The contested faults and then the disagreements, with all their evidence
    Flagged,
    /// A sample with both verdicts hidden, which corrects the rates
    Random,
}

impl Review {
    pub fn execute(self) -> Result<Exit> {
        let reviewer =
            self.reviewer.clone().or_else(user_name).context("your user name is unknown; pass --reviewer NAME")?;
        let (is_random, size) = (self.queue == QueueArg::Random, self.per_cell as usize);
        let session = ReviewSession::open(&self.folder, Assignment { reviewer, is_random, size })?;
        match (&self.export, &self.import) {
            (Some(path), _) => export(&session, path),
            (_, Some(path)) => self.import(session, path),
            _ => self.serve(session),
        }?;
        Ok(Exit::Finished)
    }

    fn serve(&self, session: ReviewSession) -> Result<()> {
        let (cancel, server) = (cancel_on_signals()?, ReviewServer::bind(session, self.port.unwrap_or(0))?);
        tell("Open this address. Each decision is saved at once, and Ctrl-C stops the server.");
        print(&format!("{}\n", server.url()))?;
        server.serve(&cancel, |session| session.refresh().and_then(|()| self.save_report(&session.summary())))
    }

    fn import(&self, mut session: ReviewSession, path: &Path) -> Result<()> {
        let imported = session.import(path, self.random_sample)?;
        let (saved, stale) = (count(imported.saved, "label"), count(imported.stale, "label"));
        tell(&format!("{}: saved {saved}; {} known already", path.display(), imported.known));
        if imported.stale > 0 {
            tell(&format!("warning: left out {stale} whose prompt or patch has changed since the export"));
        }
        let summary = session.summary();
        self.save_report(&summary)?;
        print_summary(&summary, self.json, report::brief)
    }

    fn save_report(&self, summary: &Summary) -> Result<()> {
        files::write(&self.folder.join("report.md"), report::full(summary).markdown())
    }
}

fn export(session: &ReviewSession, path: &Path) -> Result<()> {
    let (name, destination) = (path.display(), Destination { path, option: "--export", inputs: &[] });
    files::make_folder_of(path)?;
    let is_new = !destination.file().is_some_and(|file| file.exists());
    ensure!(is_new, "{name} exists, and may hold labels; import or remove it, or name another file");
    destination.write(&session.export()?)?;
    tell(&format!(
        "Fill in the human column of {name} from the top, with correct, incorrect or unsure; then --import it."
    ));
    Ok(())
}

/// Takes the name from the environment or else from `/etc/passwd`, since containers often set neither variable.
fn user_name() -> Option<String> {
    let variable = |name| std::env::var(name).ok().filter(|name| !name.is_empty());
    variable("USER").or_else(|| variable("LOGNAME")).or_else(|| {
        let users = files::read_text(Path::new("/etc/passwd")).ok()?;
        let id = rustix::process::getuid().as_raw().to_string();
        users.lines().find(|user| user.split(':').nth(2) == Some(&id))?.split(':').next().map(str::to_owned)
    })
}
