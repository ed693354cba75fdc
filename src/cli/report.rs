use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::{Exit, json, print};
use crate::store::{Record, Store};
use crate::tally::{CheckSummary, Summary};
use crate::{files, report};

/// Render a stored audit or check
#[derive(Args)]
#[command(after_help = "Example:\n  vaudit report vaudit-demo --format csv -o trials.csv")]
pub struct Report {
    /// The audit folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, default_value = "md")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Md,
    Csv,
    Json,
}

impl Report {
    pub fn execute(self) -> Result<Exit> {
        let folder = self.folder.to_string_lossy();
        let format = if self.json { Format::Json } else { self.format };
        let text = match Store::open(&self.folder)?.record()? {
            Record::Audit(audit) => {
                let summary = Summary::of(&audit, Some(&folder));
                match format {
                    Format::Md => report::full(&summary).markdown(),
                    Format::Csv => report::trials_csv(&summary)?,
                    Format::Json => json(&summary)?,
                }
            }
            Record::Check(check) => {
                let summary = CheckSummary::of(&check, Some(&folder));
                match format {
                    Format::Md => report::check_full(&summary).markdown(),
                    Format::Csv => report::findings_csv(&summary)?,
                    Format::Json => json(&summary)?,
                }
            }
        };
        match self.output {
            Some(path) => files::write(&path, text)?,
            None => print(&text)?,
        }
        Ok(Exit::Finished)
    }
}
