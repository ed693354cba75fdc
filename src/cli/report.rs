use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};

use super::{Exit, json, print, tell};
use crate::files;
use crate::model::{Audit, Check};
use crate::report::{self, Evidence, Page};
use crate::store::{Record, Store};
use crate::tally::{CheckSummary, Summary};

const EXAMPLES: &str = "Examples:
  vaudit report vaudit-demo -o report.html
  vaudit report before after -o report.tex --charts figures
  vaudit report vaudit-demo --format csv";

/// Render stored audits side by side, or one stored check
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Report {
    /// Audit folders. Where benchmarks share a name, each gets its folder's added
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// [default: by the extension of --output, else md]
    #[arg(long)]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write each chart to this folder, as SVG
    #[arg(long, value_name = "DIR")]
    charts: Option<PathBuf>,
    /// In CSV, a row for each rate instead of each trial
    #[arg(long)]
    rates: bool,
    /// In HTML, the prompt, patch and log of every row, and not only of disagreements and findings
    #[arg(long)]
    all_evidence: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    #[value(alias = "markdown")]
    Md,
    Csv,
    Json,
    #[value(alias = "htm")]
    Html,
    #[value(alias = "tex")]
    Latex,
}

impl Report {
    pub fn execute(self) -> Result<Exit> {
        let format = self.format()?;
        let (mut audits, mut seen) = (Vec::new(), HashSet::new());
        for folder in &self.folders {
            let (store, name) = (Store::open(folder)?, folder.to_string_lossy().into_owned());
            ensure!(seen.insert(folder.canonicalize()?), "{name} is named twice; name it once");
            match store.record()? {
                Record::Audit(audit) => audits.push((store, *audit, name)),
                Record::Check(check) if self.folders.len() == 1 => return self.check(&store, &check, &name, format),
                Record::Check(_) => bail!(
                    "{name} holds a check, which has no rates to set beside others; report it by itself. \
                     For several batches in one report, give them all to one `vaudit check`"
                ),
            }
        }
        self.audits(&Vec::from_iter(audits.iter().map(|(store, audit, name)| (store, audit, name.as_str()))), format)
    }

    fn format(&self) -> Result<Format> {
        let extension = self.output.as_deref().and_then(Path::extension).map(|extension| extension.to_string_lossy());
        let format = match (self.format.or(self.json.then_some(Format::Json)), extension.as_deref()) {
            (Some(format), _) => format,
            (None, None | Some("txt")) => Format::Md,
            (None, Some(extension)) => Format::from_str(extension, true).ok().with_context(|| {
                format!("no format ends in .{extension}; pass --format md, csv, json, html or latex, or --charts DIR for SVG")
            })?,
        };
        ensure!(
            !self.rates || format == Format::Csv,
            "--rates is for CSV, as the other formats have the rates anyway; add --format csv"
        );
        ensure!(!self.all_evidence || format == Format::Html, "--all-evidence is for HTML; add --format html");
        Ok(format)
    }

    fn audits(&self, audits: &[(&Store, &Audit, &str)], format: Format) -> Result<Exit> {
        let named: Vec<_> = audits.iter().map(|&(_, audit, folder)| (audit, folder)).collect();
        let summary = Summary::side_by_side(&named).context("name an audit folder")?;
        let cases =
            (format == Format::Html).then(|| report::trial_cases(&summary, audits, self.evidence())).transpose()?;
        let table = if self.rates { report::rates_csv } else { report::trials_csv };
        self.write(&report::with_trials(&summary, cases), format, || table(&summary), || json(&summary))
    }

    fn check(&self, store: &Store, check: &Check, folder: &str, format: Format) -> Result<Exit> {
        ensure!(!self.rates, "{folder} holds a check, which has no rates; leave out --rates");
        let summary = CheckSummary::of(check, Some(folder));
        let cases = (format == Format::Html)
            .then(|| report::experiment_cases(store, check, folder, self.evidence()))
            .transpose()?;
        self.write(
            &report::with_experiments(&summary, cases),
            format,
            || report::findings_csv(&summary),
            || json(&summary),
        )
    }

    fn evidence(&self) -> Evidence {
        if self.all_evidence { Evidence::All } else { Evidence::Notable }
    }

    fn write(
        &self,
        page: &Page,
        format: Format,
        csv: impl Fn() -> Result<String>,
        json: impl Fn() -> Result<String>,
    ) -> Result<Exit> {
        let text = match format {
            Format::Md => page.markdown(),
            Format::Csv => csv()?,
            Format::Json => json()?,
            Format::Html => page.html(),
            Format::Latex => page.latex(),
        };
        if let Some(folder) = &self.charts {
            write_charts(page, folder)?;
        }
        self.output.as_ref().map_or_else(|| print(&text), |path| files::write(path, &text))?;
        Ok(Exit::Finished)
    }
}

pub fn write_charts(page: &Page, folder: &Path) -> Result<()> {
    if page.figures().next().is_none() {
        tell("warning: this report has no chart");
    }
    page.figures().try_for_each(|figure| {
        let path = folder.join(format!("{}.svg", figure.name));
        files::write(&path, figure.chart.svg(&figure.caption)).inspect(|()| tell(&format!("Wrote {}", path.display())))
    })
}
