use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::Exit;
use super::output::{Format, Output};
use crate::model::{AuditRecord, CheckRecord, Standard};
use crate::report::{self, EvidenceScope};
use crate::store::{FolderPart, Store};
use crate::summary::{CheckSummary, Summary};
use crate::util::files;

const EXAMPLES: &str = "The format is Markdown unless another is asked for.

Examples:
  vaudit report vaudit-demo -o report.html
  vaudit report before after -o report.tex --charts figures
  vaudit report vaudit-demo --format csv
  vaudit report vaudit-demo --public -o public.md";

/// Render stored audits side by side, or one stored check
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Report {
    /// Audit folders. Where benchmarks share a name, each gets its folder's added
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// What to report, of a folder that holds both [default: the audit]
    #[arg(long)]
    part: Option<FolderPart>,
    /// Which faults make a passing submission incorrect [default: as each audit was run]
    #[arg(long)]
    standard: Option<Standard>,
    #[command(flatten)]
    output: Output,
    /// In CSV, a row for each rate instead of each trial
    #[arg(long)]
    rates: bool,
    /// In HTML, the prompt, patch and log of every row, and not only of disagreements and findings
    #[arg(long)]
    all_evidence: bool,
    /// Leave out every prompt, patch, test, log and script, and all that the judge wrote, so that it can be published
    #[arg(long, conflicts_with = "all_evidence")]
    public: bool,
}

impl Report {
    pub fn execute(self) -> Result<Exit> {
        let format = self.format()?;
        let stores = self.folders.iter().map(|folder| Store::open(folder)).collect::<Result<Vec<_>>>()?;
        files::require_distinct(&self.folders)?;
        let mut audits = Vec::new();
        for (store, folder) in stores.iter().zip(&self.folders) {
            let name = folder.to_string_lossy();
            match self.part.map_or_else(|| store.main_part(), Ok)? {
                FolderPart::Audit => audits.push((store, store.audit()?, name)),
                FolderPart::Check if self.folders.len() == 1 => {
                    return self.check(store, &store.check()?, &name, format);
                }
                FolderPart::Check => bail!(
                    "{name} holds a check, which has no rates to set beside others; report it by itself. \
                     For several batches in one report, give them all to one `vaudit check`"
                ),
            }
        }
        if let Some(standard) = self.standard {
            audits.iter_mut().for_each(|(_, audit, _)| audit.apply(standard));
        }
        self.audits(&Vec::from_iter(audits.iter().map(|(store, audit, name)| (*store, audit, name.as_ref()))), format)
    }

    fn format(&self) -> Result<Format> {
        let format = self.output.format()?.unwrap_or(Format::Md);
        ensure!(
            !self.rates || format == Format::Csv,
            "--rates is for CSV, as the other formats have the rates anyway; add --format csv"
        );
        ensure!(!self.all_evidence || format == Format::Html, "--all-evidence is for HTML; add --format html");
        Ok(format)
    }

    fn audits(&self, audits: &[(&Store, &AuditRecord, &str)], format: Format) -> Result<Exit> {
        let named: Vec<_> = audits.iter().map(|&(_, audit, folder)| (audit, folder)).collect();
        let mut summary = Summary::side_by_side(&named).context("name an audit folder")?;
        if self.public {
            summary.make_public();
        }
        let cases = self.evidence(format).map(|scope| report::trial_cases(&summary, audits, scope)).transpose()?;
        let table = if self.rates { report::rates_csv } else { report::trials_csv };
        let inputs = audits.iter().map(|(store, ..)| store.inputs()).collect::<Result<Vec<_>>>()?.concat();
        self.output.write(Some(format), &summary, &report::with_trials(&summary, cases), table, &inputs)?;
        Ok(Exit::Finished)
    }

    fn check(&self, store: &Store, check: &CheckRecord, folder: &str, format: Format) -> Result<Exit> {
        ensure!(!self.rates, "{folder} holds a check, which has no rates; leave out --rates");
        let mut summary = CheckSummary::of(check, Some(folder));
        if self.public {
            summary.make_public();
        }
        let cases =
            self.evidence(format).map(|scope| report::experiment_cases(store, check, folder, scope)).transpose()?;
        let page = report::with_experiments(&summary, cases);
        self.output.write(Some(format), &summary, &page, report::findings_csv, &store.inputs()?)?;
        Ok(Exit::Finished)
    }

    /// Only a private HTML page lists cases, whose evidence comes from the store and not from the summary.
    fn evidence(&self, format: Format) -> Option<EvidenceScope> {
        let scope = if self.all_evidence { EvidenceScope::All } else { EvidenceScope::Notable };
        (format == Format::Html && !self.public).then_some(scope)
    }
}
