use std::path::PathBuf;

/// What tasks given as SWE-bench or SWE-Bench Pro rows need besides.
#[derive(Clone, Debug, Default)]
pub struct RowOptions {
    pub swebench_python: Option<PathBuf>,
    pub pro_scripts: Option<PathBuf>,
}
