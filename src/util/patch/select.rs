//! Takes some files' changes out of a patch.

use super::lines::{self, Role};
use super::read::files;

/// Gives the patch without its changes to the files that are `unwanted`, and the paths of those files.
pub fn without(patch: &[u8], unwanted: impl Fn(&str) -> bool) -> (Vec<u8>, Vec<String>) {
    let (mut kept, mut paths) = (Vec::new(), Vec::new());
    for section in lines::split(patch).0.chunk_by(|_, next| next.role != Role::Start) {
        let bytes: Vec<_> = section.iter().flat_map(|line| line.bytes).copied().collect();
        match files(&bytes).unwrap_or_default().pop().filter(|diff| unwanted(&diff.path)) {
            Some(diff) => paths.push(diff.path),
            None => kept.extend(bytes),
        }
    }
    (kept, paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_files_go_whether_or_not_git_wrote_the_patch() {
        for header in ["", "diff --git a/F b/F\n"] {
            let edit = |path| format!("{header}--- a/F\n+++ b/F\n@@ -1 +1 @@\n--- a/y\n+++ b/y\n").replace('F', path);
            let (kept, paths) = without([edit("x"), edit("y"), edit("z")].concat().as_bytes(), |path| path == "y");
            assert_eq!((kept, paths), ((edit("x") + &edit("z")).into_bytes(), vec!["y".to_owned()]));
        }
    }
}
