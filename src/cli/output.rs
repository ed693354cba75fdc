//! Writes a report to the destination and in the format that the flags ask for.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::destination::Destination;
use super::{json, print, tell};
use crate::report::Page;

#[derive(Args)]
pub struct Output {
    /// The format to write [default: by the extension of --output]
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

impl Output {
    /// Gives the requested format, or `None` for plain text.
    pub fn format(&self) -> Result<Option<Format>> {
        let extension = self.output.as_deref().and_then(Path::extension).map(|extension| extension.to_string_lossy());
        let format = self.format.or(self.json.then_some(Format::Json));
        let Some(extension) = extension.filter(|it| format.is_none() && it != "txt") else { return Ok(format) };
        let advice = "pass --format md, csv, json, html or latex, or --charts DIR for SVG";
        Format::from_str(&extension, true).map(Some).map_err(|_| anyhow!("no format ends in .{extension}; {advice}"))
    }

    /// Writes `summary` as JSON or through `csv`, or else renders `page`, which shows the same summary.
    /// None of `inputs` is replaced.
    pub fn write<T: Serialize>(
        &self,
        format: Option<Format>,
        summary: &T,
        page: &Page,
        csv: fn(&T) -> Result<String>,
        inputs: &[PathBuf],
    ) -> Result<()> {
        let text = match format {
            None => page.terminal(),
            Some(Format::Md) => page.markdown(),
            Some(Format::Csv) => csv(summary)?,
            Some(Format::Json) => json(summary)?,
            Some(Format::Html) => page.html(),
            Some(Format::Latex) => page.latex(),
        };
        let destination = self.output.as_deref().map(|path| Destination { path, option: "--output", inputs });
        destination.iter().try_for_each(|destination| destination.check(&text))?;
        self.charts.iter().try_for_each(|folder| write_charts(page, folder, inputs))?;
        let Some(destination) = destination else { return print(&text) };
        destination.write(&text)?;
        destination.file().iter().for_each(|_| tell(&format!("Wrote {}", destination.path.display())));
        Ok(())
    }
}

fn write_charts(page: &Page, folder: &Path, inputs: &[PathBuf]) -> Result<()> {
    if page.figures().next().is_none() {
        tell("warning: this report has no chart");
    }
    for figure in page.figures() {
        let path = &folder.join(format!("{}.svg", figure.name));
        Destination { path, option: "--charts", inputs }.write(&figure.chart.svg(&figure.caption))?;
        tell(&format!("Wrote {}", path.display()));
    }
    Ok(())
}
