//! Lists a folder that is to be copied into a sandbox as it is.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;

use crate::model::{Entry, Folder};
use crate::util::files;

const IGNORE_FILE: &str = ".harborignore";
const MAX_BYTES: u64 = 1 << 30;
/// A chain of links that is longer than this is taken to be a loop.
const MAX_LINKS: usize = 8;

/// Lists a folder of a task, without what its `.harborignore` files exclude.
///
/// A link stays a link if it points within the folder, or at nothing on this machine. One that points elsewhere in
/// `root` is replaced by its target, which the sandbox would otherwise lack. Any other link is refused.
pub fn of_task(root: &Path, folder: &Path) -> Result<Folder> {
    let mut listing = Listing { root: Some(root), ..Listing::default() };
    listing.add(folder, Path::new(""), 0).map(|()| listing.folder)
}

/// Lists a file or folder that an agent left, under the path `name`. No link is followed.
pub fn of_artifact(path: &Path, name: &Path) -> Result<Folder> {
    let mut listing = Listing::default();
    if path.is_dir() {
        listing.folder.0.insert(name.into(), Entry::Folder);
    }
    listing.add(path, name, 0).map(|()| listing.folder)
}

/// Tells whether a link at the relative path `link` points within the folder that this path starts from.
pub fn stays_within(link: &Path, target: &Path) -> bool {
    let go = |depth: usize, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    };
    link.parent().is_some_and(|parent| parent.components().chain(target.components()).try_fold(0, go).is_some())
}

#[derive(Default)]
struct Listing<'a> {
    /// This is the root of the tasks, if the folder is a task's.
    root: Option<&'a Path>,
    folder: Folder,
    bytes: u64,
}

impl Listing<'_> {
    /// Adds the file or folder `start` under the path `name`. It was reached through so many `links`.
    fn add(&mut self, start: &Path, name: &Path, links: usize) -> Result<()> {
        ensure!(links <= MAX_LINKS, "the links to {} form a loop; remove one", start.display());
        let mut walk = WalkBuilder::new(start);
        walk.standard_filters(false);
        if self.root.is_some() {
            walk.add_custom_ignore_filename(IGNORE_FILE).filter_entry(|entry| entry.file_name() != IGNORE_FILE);
        }
        for entry in walk.build() {
            let path = entry.with_context(|| format!("cannot read {}", start.display()))?.into_path();
            let name = name.iter().chain(path.strip_prefix(start)?).collect();
            let follows_links = path == start;
            self.add_entry(&path, name, follows_links, links)?;
        }
        Ok(())
    }

    fn add_entry(&mut self, path: &Path, name: PathBuf, follows_links: bool, links: usize) -> Result<()> {
        let unreadable = || format!("cannot read {}", path.display());
        let metadata =
            if follows_links { path.metadata() } else { path.symlink_metadata() }.with_context(unreadable)?;
        let entry = if metadata.is_symlink() {
            let target = path.read_link().with_context(unreadable)?;
            if let Some(root) = self.root.filter(|_| path.exists() && (links > 0 || !stays_within(&name, &target))) {
                return self.add(&files::inside(root, path)?, &name, links + 1);
            }
            Entry::Link(target)
        } else if metadata.is_dir() {
            if name == Path::new("") || path.read_dir().with_context(unreadable)?.next().is_some() {
                return Ok(());
            }
            Entry::Folder
        } else {
            ensure!(metadata.is_file(), "{}: it is not a regular file", unreadable());
            self.bytes += metadata.len();
            ensure!(self.bytes <= MAX_BYTES, "{} brings its folder over the limit of 1 GiB", path.display());
            let executable = files::is_executable(&metadata);
            Entry::OnDisk { path: std::path::absolute(path)?, modified: metadata.modified()?, executable }
        };
        self.folder.0.insert(name.into(), entry);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// Runs the script in a new folder, and lists the `tests` that it makes.
    fn listed(script: &str) -> (tempfile::TempDir, Result<Folder>) {
        let root = tempfile::tempdir().unwrap();
        let script = format!("mkdir tests; cd tests; {script}");
        assert!(Command::new("bash").args(["-ec", &script]).current_dir(&root).status().unwrap().success());
        let folder = of_task(root.path(), &root.path().join("tests"));
        (root, folder)
    }

    fn kinds(script: &str) -> Vec<String> {
        let describe = |(path, entry): (std::ffi::OsString, _)| match entry {
            Entry::Link(target) => format!("{} -> {}", path.display(), target.display()),
            Entry::Folder => format!("{}/", path.display()),
            _ => path.display().to_string(),
        };
        listed(script).1.unwrap().0.into_iter().map(describe).collect()
    }

    #[test]
    fn empty_folders_and_links_stay_and_a_link_to_shared_files_is_followed() {
        let script =
            "mkdir empty ../shared; touch a ../shared/b; ln -s a near; ln -s /in/the/image far; ln -s ../shared";
        assert_eq!(kinds(script), ["a", "empty/", "far -> /in/the/image", "near -> a", "shared/b"]);
    }

    #[test]
    fn ignore_files_work_as_gits_do() {
        let script =
            "mkdir sub; touch a.log b sub/{c,d}.log; echo '*.log' >.harborignore; echo '!d.log' >sub/.harborignore";
        assert_eq!(
            kinds(&format!("{script}; echo b | tee .gitignore >../.harborignore")),
            [".gitignore", "b", "sub/d.log"]
        );
    }

    #[test]
    fn loops_and_pipes_are_refused() {
        assert!(listed("ln -s .. up").1.unwrap_err().to_string().contains("form a loop"));
        assert!(listed("mkfifo pipe").1.unwrap_err().to_string().contains("not a regular file"));
    }

    #[test]
    fn a_file_stays_on_disk_and_may_not_change() {
        let (root, folder) = listed("echo old >a; touch -t 200001010000 a");
        let folder = folder.unwrap();
        assert_eq!(folder.get("a").unwrap().bytes, b"old\n");
        std::fs::write(root.path().join("tests/a"), "new").unwrap();
        assert!(folder.digest().unwrap_err().to_string().contains("changed while vaudit ran"));
    }
}
