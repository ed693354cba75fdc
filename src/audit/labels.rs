//! Matches a table of labels with an audit's trials.

use std::path::Path;

use anyhow::Result;

use super::Plan;
use crate::input::labels::Labels;
use crate::input::trial_names::TrialNames;

impl Plan {
    /// Labels that match no trial are noted in the report. Those of trials outside the sample are no mistake.
    pub fn read_labels(&mut self, path: &Path) -> Result<Labels> {
        let trials = self.found.iter().map(|names| names.each_ref().map(String::as_str));
        let labels = Labels::read(path, &TrialNames::new(trials))?;
        if let Some((unused, benchmark)) = labels.unused.as_ref().zip(self.benchmarks.first_mut()) {
            tracing::warn!("{unused}");
            benchmark.record.notes.push(unused.clone());
        }
        Ok(labels)
    }
}
