//! Removes the files that give a task's answer away.

use itertools::Itertools;

use super::{DOCKERFILE, Edit, Edits, built_dockerfile, repository};
use crate::checks::leaks::GIT_HISTORY;
use crate::mend::draft::Draft;
use crate::mend::verifier::Verifier;
use crate::model::Finding;
use crate::util::text::{self, shell_word};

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
