//! Opens the output folder of an audit, a check or a calibration, and saves the result there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::calibration::cache;
use crate::error::{Error, Result};
use crate::model::Finding;
use crate::report;
use crate::runner::{Progress, RunContext, Slots};
use crate::store::{FolderPart, Store};
use crate::summary::CheckSummary;
use crate::util::cancel::Cancel;
use crate::util::files;

/// Commands write these to their output folder, beside the store.
const OWN_FILES: [&str; 5] = ["report.md", "check.md", "debug.log", "witnesses", cache::FILE_NAME];

/// Follows the work, and may stop it. By default nobody does.
#[derive(Default)]
pub struct Supervisor {
    pub progress: Option<Arc<dyn Progress>>,
    pub cancel: Cancel,
}

impl Supervisor {
    pub(super) fn context<'a>(&'a self, store: &'a Store, slots: Slots) -> RunContext<'a> {
        RunContext { progress: self.progress.as_deref().unwrap_or(&()), ..RunContext::new(store, &self.cancel, slots) }
    }
}

/// A command's result. There is one even after a fault, since the finished part is worth showing.
pub struct Ended<T> {
    pub summary: T,
    /// The file in the output folder that has the full report, if it could be written.
    pub report_file: Option<PathBuf>,
    /// The fault that stopped the work early, or kept its result from being saved.
    pub fault: Option<Error>,
}

impl<T> Ended<T> {
    /// Calls `save` if there is an output folder. It gives the name of the report that it wrote there.
    pub(super) fn new(
        summary: T,
        context: RunContext,
        out: Option<&Path>,
        save: impl FnOnce(&T, &Path) -> anyhow::Result<&'static str>,
    ) -> Self {
        let saved = out.map(|out| save(&summary, out).map(|name| out.join(name))).transpose();
        let report_file = saved.as_ref().ok().cloned().flatten();
        Self { summary, report_file, fault: context.fatal.into_inner().or(saved.err().map(Error::from)) }
    }

    pub(super) fn into_result(self) -> Result<T> {
        self.fault.map_or(Ok(self.summary), Err)
    }
}

/// Without a folder, results are kept only until the command ends.
pub(super) fn open_store(out: Option<&Path>, command: &str, inputs: &[PathBuf]) -> anyhow::Result<Store> {
    out.iter().try_for_each(|out| require_no_input_in(out, inputs))?;
    let store = out.map_or_else(Store::temporary, Store::create)?;
    store.reserve_for(command)?;
    store.add_inputs(inputs)?;
    Ok(store)
}

/// The output folder may lie among the inputs. If it has no store yet, the files that it has are not ours.
fn require_no_input_in(out: &Path, inputs: &[PathBuf]) -> anyhow::Result<()> {
    for path in OWN_FILES.map(|name| out.join(name)) {
        let is_named = path.is_file() && inputs.iter().any(|input| files::are_same(input, &path));
        let is_input = is_named || !Store::is_in(out) && files::is_within(&path, inputs);
        anyhow::ensure!(!is_input, "{} is an input, and would be replaced; choose another --out", path.display());
    }
    Ok(())
}

pub(super) fn write_witnesses(out: &Path, findings: &[Finding]) -> anyhow::Result<()> {
    for witness in findings.iter().flat_map(|finding| &finding.evidence.witnesses) {
        files::write(&out.join(&witness.file), &witness.script)?;
        witness.merged.iter().try_for_each(|merged| files::write(&out.join(&merged.file), &merged.script))?;
    }
    Ok(())
}

pub(super) fn write_report(out: &Path, name: &'static str, page: &report::Page) -> anyhow::Result<&'static str> {
    files::write(&out.join(name), page.markdown()).map(|()| name)
}

/// `report.md` is the audit's if the folder has one, and the check's report then goes beside it.
pub(super) fn write_check_report(store: &Store, out: &Path, summary: &CheckSummary) -> anyhow::Result<&'static str> {
    let name = if store.holds(FolderPart::Audit)? { "check.md" } else { "report.md" };
    write_report(out, name, &report::check_full(summary))
}
