//! Reads and writes files on the host, with limits because most inputs are untrusted.

use std::collections::HashSet;
use std::fs::{Metadata, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::model::Digest;
use crate::util::text;

const MAX_FILE_BYTES: u64 = 256 << 20;
/// The kernel follows no more links than this.
pub const MAX_LINKS: usize = 40;

/// Reads a regular file of bounded size; a pipe or a device could block for ever.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() <= MAX_FILE_BYTES, "it is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    read(path).map(|bytes| text::decode(&bytes))
}

/// Replaces a file in one step, so that a failure leaves the earlier one whole, and makes its folder if necessary.
/// A link at `path` is replaced, and what it leads to is left alone.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    make_folder_of(path)?;
    let write = || {
        let folder = folder_of(path);
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Some(earlier) = path.symlink_metadata().ok().filter(Metadata::is_file) {
            // Some file systems keep no permissions.
            let _ = file.as_file().set_permissions(earlier.permissions());
        }
        file.as_file_mut().write_all(content.as_ref())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn make_folder_of(path: &Path) -> Result<()> {
    std::fs::create_dir_all(folder_of(path)).with_context(|| format!("cannot write {}", path.display()))
}

/// Returns the folder that `path` lies in, which for a bare name is `.`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Tells whether two paths lead to one existing file or folder, through whatever links and mounts.
pub fn are_same(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()));
    identity(a).is_some_and(|a| Some(a) == identity(b))
}

/// Tells whether the existing `path` is one of `roots` or lies under one, once its links are followed.
pub fn is_within(path: &Path, roots: &[PathBuf]) -> bool {
    let is_root = |step: &Path| roots.iter().any(|root| are_same(step, root));
    path.canonicalize().is_ok_and(|real| real.ancestors().any(is_root))
}

/// Returns the folder for vaudit's cache, which lasts between commands.
pub fn cache() -> Result<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(folder.context("there is no folder for a cache; set XDG_CACHE_HOME")?.join("vaudit"))
}

/// Resolves `path`, refusing links that leave `root`, which would hand a host file to a sandbox or a judge.
pub fn inside(root: &Path, path: &Path) -> Result<PathBuf> {
    let real = resolve(path)?;
    let is_inside = real.starts_with(resolve(root)?);
    ensure!(is_inside, "{} is a link that leaves {}; put the file itself there", path.display(), root.display());
    Ok(real)
}

fn resolve(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot read {}", path.display()))
}

/// Gives the links on the way to `path` and the place where the way ends, all as real paths. Nothing need be there.
pub fn follow(path: &Path) -> (Vec<PathBuf>, PathBuf) {
    fn walk(path: &Path, real: &mut PathBuf, links: &mut Vec<PathBuf>) {
        for part in path.components().filter(|part| *part != Component::CurDir) {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if let Some(target) = real.read_link().ok().filter(|_| links.len() < MAX_LINKS) {
                links.push(real.clone());
                real.pop();
                walk(&target, real, links);
            }
        }
    }
    let (mut links, mut real) = (Vec::new(), std::env::current_dir().unwrap_or_default());
    walk(path, &mut real, &mut links);
    (links, real)
}

/// Gives the way from one real path to another.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect()
}

/// Hashes the names, modes and contents under `folder`, without following links.
pub fn digest_folder(folder: &Path) -> Result<Digest> {
    let walk = || {
        let mut parts = Vec::new();
        for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
            let entry = entry?;
            let name = entry.path().strip_prefix(folder)?;
            let in_git = |part: &str| name.iter().skip_while(|step| *step != ".git").any(|step| step == part);
            // Git's index is skipped, because even `git status` rewrites it.
            if in_git("index") {
                continue;
            }
            let (kind, content) = if entry.file_type().is_symlink() {
                ("link", entry.path().read_link()?.into_os_string().into_encoded_bytes())
            } else if entry.file_type().is_file() && !in_git("objects") {
                (if is_executable(&entry.metadata()?) { "program" } else { "file" }, std::fs::read(entry.path())?)
            } else {
                // Git's objects are not read, because they are large and their names already hash their content.
                ("other", Vec::new())
            };
            parts.push(Digest::of_parts([name.as_os_str().as_encoded_bytes(), kind.as_bytes(), &content]));
        }
        anyhow::Ok(Digest::of_parts(parts))
    };
    walk().with_context(|| format!("cannot read {}", folder.display()))
}

/// Lists the entries of `folder` in order of name, without hidden ones.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>();
    let paths = list().with_context(|| format!("cannot list {}", folder.display()))?;
    Ok(paths.into_iter().filter(|path| !name(path).starts_with('.')).sorted().collect())
}

/// Returns the last part of a path, which for `.` is the folder's own name.
pub fn name(path: &Path) -> String {
    let last = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
    last(path).or_else(|| last(&path.canonicalize().ok()?)).unwrap_or_default()
}

/// Makes a file's name of untrusted text. A name that had to change gets a digest, so that it stays distinct.
pub fn safe_name(text: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "-_. ".contains(c);
    let name: String =
        text.trim_start_matches('.').chars().take(60).map(|c| if is_safe(c) { c } else { '-' }).collect();
    let is_short_and_plain = text.len() <= 200 && !text.starts_with('.') && text.chars().all(is_safe);
    if is_short_and_plain && !text.is_empty() { text.into() } else { format!("{name}-{:.8}", Digest::of(text)) }
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}

/// Returns a folder's name, or a file's without its extension.
pub fn stem(path: &Path) -> String {
    name(&if path.is_dir() { path.to_owned() } else { path.with_extension("") })
}

/// Returns a short name for a path: its [`stem`], or the whole path if another of `all` has the same stem.
pub fn label<'a>(path: &Path, all: impl IntoIterator<Item = &'a Path>) -> String {
    let short = stem(path);
    let is_shared = all.into_iter().any(|other| other != path && stem(other) == short);
    if is_shared { path.display().to_string() } else { short }
}

/// Refuses an input that is named twice, because it would count twice.
pub fn require_distinct(paths: &[PathBuf]) -> Result<()> {
    let mut seen = HashSet::new();
    for path in paths {
        ensure!(seen.insert(resolve(path)?), "{} is named twice; name it once", path.display());
    }
    Ok(())
}
