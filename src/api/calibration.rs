//! Runs a calibration from start to end. Only the command line offers this.

use tracing::warn;

use super::folder::{self, Ended, Supervisor};
use super::inputs;
use crate::calibration::{Calibrator, cache};
use crate::config::CheckSettings;
use crate::error::Result;
use crate::gate::{self, Gate};
use crate::summary::CalibrationSummary;
use crate::util::{files, text};
use crate::{checks, report};

pub fn calibrate(
    calibrator: &Calibrator,
    settings: CheckSettings,
    supervisor: &Supervisor,
) -> Result<Ended<CalibrationSummary>> {
    let mut settings = calibrator.adjust(settings);
    settings.sandbox.inputs = inputs::of_check(&settings);
    let (gate, mut tasks) = Gate::open(&settings, checks::BUILT_IN.to_vec(), &supervisor.cancel)?;
    gate::announce(&tasks);
    let store = folder::open_store(settings.out.as_deref(), "calibrate", &settings.sandbox.inputs)?;
    let context = supervisor.context(&store, gate.slots(&tasks));
    let summary = calibrator.run(&gate, &mut tasks, &context)?;
    let document = text::json(&summary)?;
    if summary.finished
        && let Err(error) =
            cache::path_of(&summary.accuracy.fingerprint).and_then(|path| files::write(&path, &document))
    {
        warn!("{error:#}; pass --calibration to have reports quote this");
    }
    Ok(Ended::new(summary, context, settings.out.as_deref(), |summary, out| {
        files::write(&out.join(cache::FILE_NAME), &document)?;
        folder::write_report(out, "report.md", &report::calibration(summary))
    }))
}
