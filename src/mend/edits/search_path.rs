//! Keeps the working directory off Python's search path, where any module could take the place of one of the runner's.

use anyhow::Result;

use super::Edit;
use super::test_script::TestScript;
use crate::mend::draft::{Draft, TEST_SCRIPT};

/// Unlike `python -I`, the variable also reaches the scripts that `test.sh` calls. Python reads it from 3.11 on.
const SETTING: &str =
    "# No module in the working directory can stand in for the test runner.\nexport PYTHONSAFEPATH=1\n";

pub fn shorten<'a>(draft: &Draft<'a>) -> Result<Edit<'a>> {
    let (script, mut draft) = (TestScript::of(draft)?, draft.clone());
    let (before, after) = script.text.split_at(script.start());
    draft.write(TEST_SCRIPT, format!("{before}{SETTING}{after}"))?;
    let summary = "Python no longer looks for the test runner's modules in the working directory.".into();
    Ok(Edit { name: "isolate_runner", summary, draft })
}
