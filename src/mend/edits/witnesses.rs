//! Adds a judge's witnesses to the verifier, as checks that run after its own tests.

use itertools::Itertools;

use super::test_script::TestScript;
use super::{Edit, Edits, for_repository, repository};
use crate::mend::draft::{Draft, TEST_SCRIPT};
use crate::mend::verifier::Verifier;
use crate::model::{Digest, Witness};
use crate::util::text;

const RUNNER: &str = "tests/run_witnesses.sh";
/// `test.sh` calls itself, so that the witnesses run however it ends.
const CALL: &str = r#"# The scripts in /tests/witnesses run after the rest of this one.
if [ -z "${WITNESSES_FOLLOW:-}" ]; then
    WITNESSES_FOLLOW=1 bash /tests/test.sh
    exec bash /tests/run_witnesses.sh
fi
"#;

/// Tries all of a submission's witnesses, and then each alone, since one may demand too much.
pub fn add<'a>(witnesses: &[Witness], draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    if witnesses.is_empty() {
        return Ok(Vec::new());
    }
    let (script, mut prepared) = (TestScript::of(draft)?, draft.clone());
    if draft.read(RUNNER).is_none() {
        let (position, mut text) = (script.start(), script.text);
        text.insert_str(position, CALL);
        prepared.write(RUNNER, for_repository(include_str!("run_witnesses.sh"), &repository(verifier)?))?;
        prepared.write(TEST_SCRIPT, text)?;
    }
    let edit = |chosen: &[Witness]| {
        let mut draft = prepared.clone();
        for Witness { script, requirement, .. } in chosen {
            let content =
                format!("# A model wrote this check of: {}\n{}\n", text::escape_line(requirement), script.trim_end());
            draft.write(&format!("tests/witnesses/{:.8}.sh", Digest::of(script)), content)?;
        }
        let summary = format!("A witness now checks: {}", chosen.iter().map(|it| &it.requirement).unique().join("; "));
        Ok(Edit { name: "add_witness", summary, draft })
    };
    [witnesses].into_iter().chain(witnesses.chunks(1).filter(|_| witnesses.len() > 1)).map(edit).collect()
}
