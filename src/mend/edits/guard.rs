//! Has `test.sh` run the submitted code through a script that keeps it from deciding the reward.

use super::test_script::TestScript;
use super::{Edit, Edits, for_repository, repository};
use crate::mend::draft::{Draft, TEST_SCRIPT};
use crate::mend::verifier::Verifier;
use crate::sandbox::Origin;

/// No image is likely to have a user with this id, so all of its processes are the tests'.
const USER: &str = "61234";
const AS_OTHER_USER: &str =
    "The tests run as a user who cannot write the reward. Afterwards their processes are ended.";
const AS_GRADER: &str = "After the tests, their processes are ended and any reward that they left is cleared. They still \
    run as the grader's user, since they could not be shown to work as another.";

pub fn add<'a>(draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    let (script, repository) = (TestScript::of(draft)?, repository(verifier)?);
    script.first_command()?;
    let mut text = script.text;
    script.commands.iter().rev().for_each(|command| text.insert_str(command.start, "bash /tests/run_guarded.sh "));
    // The local sandbox has only one user.
    let has_users = verifier.runner.setup.origin == Origin::Task && repository != "/";
    let variants = has_users.then_some((USER, AS_OTHER_USER)).into_iter().chain([("", AS_GRADER)]);
    let guard = for_repository(include_str!("run_guarded.sh"), &repository);
    let edit = |(user, summary): (&str, &str)| {
        let mut draft = draft.clone();
        draft.write("tests/run_guarded.sh", guard.replacen("user=\"\"", &format!("user=\"{user}\""), 1))?;
        draft.write(TEST_SCRIPT, &text)?;
        Ok(Edit { name: "guard_reward", summary: summary.into(), draft })
    };
    variants.map(edit).collect()
}
