//! Adds `a/` and `b/` to paths that lack them, of which `git apply` would drop the first folder.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::lines::{self, Line, Role};

const NO_FILE: &[u8] = b"/dev/null";

/// What one file's headers show about its paths.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Paths {
    Prefixed,
    Bare,
    /// A plain diff of a file in no folder, which git applies as it is.
    TopLevel,
    /// A plain diff that creates or deletes a file, so there is no second path to compare.
    Unclear,
}

/// Returns `None` if the patch needs no prefixes.
pub fn add(patch: &[u8]) -> Result<Option<Vec<u8>>> {
    let (lines, _) = lines::split(patch);
    let sections = lines.chunk_by(|_, next| next.role != Role::Start).map(|lines| (lines, paths(lines))).collect_vec();
    let has = |wanted| sections.iter().any(|(_, paths)| *paths == Some(wanted));
    // The other files of the patch settle an unclear one, if they agree.
    ensure!(
        !has(Paths::Unclear) || has(Paths::Bare) != has(Paths::Prefixed),
        "it creates or deletes a file whose first folder may be a prefix or part of its path; save it with `git diff`"
    );
    let mut mended = Vec::new();
    for (lines, paths) in &sections {
        let is_bare = paths.is_some_and(|paths| paths != Paths::Prefixed);
        for line in *lines {
            mended.extend(is_bare.then(|| prefixed(line, lines)).flatten().as_deref().unwrap_or(line.bytes));
        }
    }
    Ok(has(Paths::Bare).then_some(mended))
}

fn header<'a>(section: &[Line<'a>], name: &str) -> Option<&'a [u8]> {
    section.iter().find_map(|line| line.header(name))
}

fn paths(section: &[Line]) -> Option<Paths> {
    if header(section, "diff --git ").is_some() {
        return Some(if bare_git_paths(section).is_some() { Paths::Bare } else { Paths::Prefixed });
    }
    // A tab sets the file's time apart from its path.
    let path = |name| header(section, name)?.split(|&byte| byte == b'\t').next();
    let (old, new) = (path("--- ")?, path("+++ ")?);
    let path = if new == NO_FILE { old } else { new };
    let path = path.strip_prefix(b"\"").unwrap_or(path);
    Some(if ["a/", "b/", "./", "../", "/"].iter().any(|prefix| path.starts_with(prefix.as_bytes())) {
        Paths::Prefixed
    } else if !path.contains(&b'/') {
        Paths::TopLevel
    } else if old == new {
        Paths::Bare
    } else if old == NO_FILE || new == NO_FILE {
        Paths::Unclear
    } else {
        Paths::Prefixed
    })
}

/// Git gives the two sides different prefixes, so paths are bare if they are equal, or just what a rename states.
fn bare_git_paths<'a>(section: &[Line<'a>]) -> Option<(&'a [u8], &'a [u8])> {
    let both = header(section, "diff --git ").filter(|both| !both.starts_with(b"./"))?;
    let moved = |verb| header(section, &format!("{verb} from ")).zip(header(section, &format!("{verb} to ")));
    let half = &both[..both.len() / 2];
    let (old, new) = moved("rename").or(moved("copy")).unwrap_or((half, half));
    (both == [old, b" ", new].concat()).then_some((old, new))
}

/// Rewrites a line that holds paths.
fn prefixed(line: &Line, section: &[Line]) -> Option<Vec<u8>> {
    let with = |prefix: &str, path: &[u8]| {
        let (quote, path) = path.split_at(usize::from(path.starts_with(b"\"")));
        [quote, prefix.as_bytes(), path].concat()
    };
    if line.header("diff --git ").is_some() {
        let (old, new) = bare_git_paths(section)?;
        return Some([b"diff --git ", &with("a/", old)[..], b" ", &with("b/", new), b"\n"].concat());
    }
    [("--- ", "a/"), ("+++ ", "b/")].into_iter().find_map(|(name, prefix)| {
        let path = line.header(name).filter(|path| !path.starts_with(NO_FILE))?;
        Some([name.as_bytes(), &with(prefix, path), b"\n"].concat())
    })
}
