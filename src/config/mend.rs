//! Holds the settings of a mend.

use std::path::PathBuf;

use super::{CheckSettings, JudgeSettings};

pub struct MendSettings {
    /// The folder with the audit or the check, or both.
    pub folder: PathBuf,
    pub out: PathBuf,
    /// These say where the tasks are and how they run. `repeats` and `mutants` are those of each proof.
    pub tasks: CheckSettings,
    /// The seed of the fresh mutants. By default it is the one after the check's.
    pub seed: Option<u64>,
    pub judge: Option<JudgeSettings>,
}
