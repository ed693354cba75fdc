//! Removes the files that give a task's answer away.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::{Edit, Edits, repository};
use crate::checks::leaks::GIT_HISTORY;
use crate::mend::draft::Draft;
use crate::mend::verifier::Verifier;
use crate::model::Finding;
use crate::sandbox::Origin;
use crate::util::text::{self, shell_word};

pub const DOCKERFILE: &str = "environment/Dockerfile";
/// This leaves only the commit that is checked out, with its ancestors.
const FORGET_OTHER_COMMITS: &str = "git for-each-ref --format='%(refname)' --no-merged HEAD | xargs -rn1 git update-ref -d \\\n    \
    && git reflog expire --expire=now --all && git gc --quiet --prune=now";

pub fn remove<'a>(leaks: &[Finding], draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    let (mut draft, top) = (draft.clone(), shell_word(&repository(verifier)?));
    let places = leaks.iter().flat_map(|leak| &leak.subjects).unique().collect_vec();
    for &place in &places {
        let bundled = format!("environment/repo/{place}");
        if draft.read(&bundled).is_some() {
            draft.remove(&bundled)?;
            continue;
        }
        let command = if place == GIT_HISTORY {
            FORGET_OTHER_COMMITS.into()
        } else {
            format!("rm -f -- {}", shell_word(&text::escape_line(place)))
        };
        let dockerfile = built_dockerfile(&draft, verifier)?;
        draft.write(DOCKERFILE, format!("{}\nRUN cd {top} && {command}\n", dockerfile.trim_end()))?;
    }
    let names =
        places.iter().map(|place| if *place == GIT_HISTORY { "the other commits" } else { place }).collect_vec();
    Ok(vec![Edit {
        name: "remove_leak",
        summary: format!("The agent no longer gets {}.", text::some_of(&names)),
        draft,
    }])
}

/// Gives the agent's Dockerfile, if a change to it would be built and run.
pub fn built_dockerfile(draft: &Draft, verifier: &Verifier) -> Result<String> {
    ensure!(verifier.runner.setup.origin == Origin::Task, "the local sandbox builds no image; use --sandbox docker");
    let is_built = verifier.runner.task.environment.image.name.is_none();
    ensure!(is_built, "the task names a prebuilt docker_image, so a change to its Dockerfile would not run");
    draft.read(DOCKERFILE).context("the task has no Dockerfile")
}
