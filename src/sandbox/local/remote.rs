//! Decides where a task's `repository_url` may lead: to another machine, or to a repository among the inputs.

use std::net::UdpSocket;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::util::files;
use crate::util::text::pattern;

/// Gives the arguments by which `git clone` reaches the repository at `url`, and no other.
pub fn clone_arguments(url: &str, inputs: &[PathBuf]) -> Result<Vec<String>> {
    let refusal = || {
        let advice = "put the repository in DIR/<task> and pass --workspaces DIR";
        format!("repository_url `{}` leads out of the inputs, to this machine; {advice}", without_login(url))
    };
    if pattern!("^(https?|git)://").is_match(url) {
        return Ok(vec!["--".into(), url.into()]);
    }
    if let Some(host) = ssh_host(url) {
        // Over ssh, the user's own key would open any path. Only an address of this machine can be bound.
        ensure!(UdpSocket::bind((host, 0)).is_err(), refusal());
        return Ok(vec!["--".into(), url.into()]);
    }
    let path = Path::new(url.strip_prefix("file://").unwrap_or(url));
    let git_folder = Some(path.join(".git")).filter(|inner| inner.exists()).unwrap_or(path.to_owned());
    let git_folder = git_folder.canonicalize().unwrap_or_default();
    ensure!(files::is_within(&git_folder, inputs) && is_self_contained(&git_folder), refusal());
    // Without `--strict`, git would also try similar paths, which may be links.
    let url = format!("file://{}", git_folder.to_string_lossy().replace('%', "%25"));
    Ok(vec!["--upload-pack=git upload-pack --strict".into(), "--".into(), url])
}

/// Drops the user and the password from every URL in `text`, since messages are stored and shown.
pub fn without_login(text: &str) -> String {
    pattern!(r"://[^/\s]*@").replace_all(text, "://").into_owned()
}

/// Gives the host of `ssh://user@host/path` or of `user@host:path`.
fn ssh_host(url: &str) -> Option<&str> {
    pattern!(URL = r"^(?:git\+)?ssh://(?:[^/]*@)?(\[[^/\]]+\]|[\w.-]+)[:/]");
    pattern!(SHORT = r"^(?:[^/:]*@)?(\[[^/\]]+\]|[\w.-]+):(?:[^:/]|/[^/])");
    Some(URL.captures(url).or_else(|| SHORT.captures(url))?.get(1)?.as_str().trim_matches(['[', ']']))
}

/// A repository can borrow another's objects through a link, or through a file that names a folder.
fn is_self_contained(git_folder: &Path) -> bool {
    let borrows = ["commondir", "objects/info/alternates"].iter().any(|name| git_folder.join(name).exists());
    let stays_inside = |entry: DirEntry| !entry.path_is_symlink() || entry.path().starts_with(git_folder.join("hooks"));
    git_folder.is_dir() && !borrows && WalkDir::new(git_folder).into_iter().all(|entry| entry.is_ok_and(stays_inside))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_followed_only_to_a_whole_repository_among_the_inputs() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        for file in ["private/.git/HEAD", "in/own/.git/HEAD", "in/file/.git", "in/borrows/objects/info/alternates"] {
            files::write(&path(file), "").unwrap();
        }
        std::fs::create_dir(path("in/objects-linked")).unwrap();
        for link in ["in/link", "in/objects-linked/objects"] {
            std::os::unix::fs::symlink(path("private"), path(link)).unwrap();
        }
        for scheme in ["", "file://"] {
            let allows = |name| clone_arguments(&format!("{scheme}{}", path(name).display()), &[path("in")]).is_ok();
            assert!(allows("in/own"));
            for name in ["private", "in/../private", "in/link", "in/file", "in/borrows", "in/objects-linked"] {
                assert!(!allows(name), "{scheme}{name}");
            }
        }
    }

    #[test]
    fn urls_are_told_from_paths_and_lose_their_login() {
        let urls = ["git@host:o/r", "ssh://git@host:22/r", "ssh://[::1]/r", "/a:b", "file:///r", "ext::sh"];
        assert_eq!(urls.map(ssh_host), [Some("host"), Some("host"), Some("::1"), None, None, None]);
        assert_eq!(without_login("see https://me:p@ss@host/a@b"), "see https://host/a@b");
    }
}
