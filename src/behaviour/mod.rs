//! These rules say what an agent did, from its actions. This module reads no files.

mod labels;
mod shell;

use crate::util::text::pattern;
pub use labels::{BehaviourLabels, discourages_tests};

pattern!(
    READS_HISTORY = r"\bgit(\s+(-[Cc]|--git-dir|--work-tree)\s+\S+|\s+-\S+)*\s+",
    r"((log|(stash\s+)?show|blame|reflog|whatchanged|cat-file|rev-list|format-patch)\b",
    // `diff` and `grep` read the working tree unless they name another revision.
    r"|diff\s[^|;&\n]*(\.\.|origin/)|grep\s[^|;&\n]*(origin/|\s[0-9a-f]{7,40}\b))"
);
pattern!(COMMITS = r"\bgit(\s+(-[Cc]|--git-dir|--work-tree)\s+\S+|\s+-\S+)*\s+commit\b");

/// Tells whether `command` asks git about other commits. Callers stop asking once the agent [`commits`].
pub fn reads_history(command: &str) -> bool {
    READS_HISTORY.is_match(command)
}

/// Tells whether `command` makes a commit, after which the history holds the agent's own work.
pub fn commits(command: &str) -> bool {
    COMMITS.is_match(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_reads_history_only_when_it_looks_beyond_the_working_tree() {
        for command in ["git blame a", "git --git-dir /x show", "git diff a..b", "git grep x 0a1b2c3", "git\nlog\n"] {
            assert!(reads_history(command), "{command}");
        }
        for command in ["git diff HEAD", "git grep x", "git add log", "git status; ls ../origin/", "legit log"] {
            assert!(!reads_history(command), "{command}");
        }
    }
}
