//! Describes files on their way into a sandbox.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;

use super::Digest;

/// Files by their relative path.
pub type Files = BTreeMap<String, File>;

/// A file of a task or of a submission.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// The file holds these bytes.
    pub bytes: Vec<u8>,
    /// Whether it may be run as a program.
    pub executable: bool,
}

impl File {
    /// Makes a file that is not executable.
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }

    /// Gives the content, unless it is binary or not UTF-8.
    pub(crate) fn text(&self) -> Option<String> {
        String::from_utf8(self.bytes.clone()).ok().filter(|text| !text.contains('\0'))
    }
}

/// A tree of files and links by their relative paths. Files on disk are read only when they are needed, so that
/// many tasks fit in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Folder(pub BTreeMap<OsString, Entry>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    InMemory(File),
    OnDisk {
        path: PathBuf,
        modified: SystemTime,
        executable: bool,
    },
    Link(PathBuf),
    /// A folder needs an entry of its own only if it is empty.
    Folder,
}

impl Entry {
    /// Reads the entry if it is a file. One that has changed since it was listed is an error, because its task's
    /// digest no longer describes it.
    pub fn read(&self) -> io::Result<Option<File>> {
        match self {
            Self::InMemory(file) => Ok(Some(file.clone())),
            Self::OnDisk { path, modified, executable } => {
                let bytes = std::fs::read(path)?;
                if path.metadata()?.modified()? != *modified {
                    return Err(io::Error::other(format!("{} changed while vaudit ran; run it again", path.display())));
                }
                Ok(Some(File { bytes, executable: *executable }))
            }
            Self::Link(_) | Self::Folder => Ok(None),
        }
    }
}

impl Folder {
    pub fn contains(&self, path: &str) -> bool {
        self.0.contains_key(OsStr::new(path))
    }

    /// Reads one file. This and [`Self::files`] serve to look at a task, and pass over a file that cannot be read.
    pub fn get(&self, path: &str) -> Option<File> {
        self.0.get(OsStr::new(path))?.read().ok()?
    }

    /// Reads the files one at a time.
    pub fn files(&self) -> impl Iterator<Item = (String, File)> {
        self.files_where(|_| true)
    }

    /// Reads only the files with a path that is wanted.
    pub fn files_where(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = (String, File)> {
        let entries = self.0.iter().map(|(path, entry)| (path.to_string_lossy().into_owned(), entry));
        entries.filter(move |(path, _)| is_wanted(path)).filter_map(|(path, entry)| Some((path, entry.read().ok()??)))
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.files().any(|(_, file)| String::from_utf8_lossy(&file.bytes).contains(word))
    }

    /// Gives the same tree inside the folder `parent`.
    pub fn under(&self, parent: impl AsRef<Path>) -> Self {
        let moved = |path| parent.as_ref().join(path).into_os_string();
        Self(self.0.iter().map(|(path, entry)| (moved(path), entry.clone())).collect())
    }

    /// Hashes the names, kinds and contents of the entries.
    pub fn digest(&self) -> io::Result<Digest> {
        let parts = self.0.iter().map(|(path, entry)| {
            let (kind, content) = match (entry, entry.read()?) {
                (_, Some(file)) => (if file.executable { "x" } else { "-" }, file.bytes),
                (Entry::Link(target), _) => ("link", target.as_os_str().as_encoded_bytes().into()),
                _ => ("folder", Vec::new()),
            };
            Ok([path.as_encoded_bytes().into(), kind.into(), content])
        });
        parts.process_results(|parts| Digest::of_parts(parts.flatten()))
    }
}

impl From<Files> for Folder {
    fn from(files: Files) -> Self {
        Self(files.into_iter().map(|(path, file)| (path.into(), Entry::InMemory(file))).collect())
    }
}
