//! Writes to a path that the user named, unless that would destroy a store or an input.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rustix::fs::{Access, access};

use crate::store::Store;
use crate::util::files;

/// A file's format is told from at most this many bytes of its first two lines.
const OPENING_BYTES: usize = 60;

pub struct Destination<'a> {
    pub path: &'a Path,
    /// The option that named the path.
    pub option: &'static str,
    /// The files and folders that the result was made from.
    pub inputs: &'a [PathBuf],
}

impl Destination<'_> {
    pub fn write(&self, content: &str) -> Result<()> {
        // Until the folders exist, a path with `..` in it leads nowhere, and so cannot be checked.
        files::make_folder_of(self.path)?;
        self.check(content)?;
        match self.file() {
            Some(file) => files::write(&file, content),
            None => {
                let stream = File::options().append(true).open(self.path);
                let written = stream.and_then(|mut stream| stream.write_all(content.as_bytes()));
                written.with_context(|| format!("cannot write {}", self.path.display()))
            }
        }
    }

    /// Fails if content that starts with `opening` may not go here. Reports are often kept beside the inputs, so
    /// a file in a folder of inputs may be replaced if it starts alike, and so is an earlier report.
    pub fn check(&self, opening: &str) -> Result<()> {
        let (name, option, file) = (self.path.display(), self.option, self.file());
        let real = self.path.canonicalize().ok().or(file.clone());
        ensure!(!real.is_some_and(|real| Store::owns(&real)), "{name} belongs to a store; choose another {option}");
        let Some(file) = file.filter(|file| file.exists()) else { return Ok(()) };
        let is_input = self.inputs.iter().any(|input| files::are_same(input, &file));
        ensure!(!is_input, "{name} is an input; choose another {option}");
        ensure!(
            !self.lies_among_inputs(&file) || starts_alike(&file, opening),
            "{name} lies among the inputs, and is no earlier report; choose another {option}, or remove the file"
        );
        // Renaming a new file over it would not ask for this permission.
        access(&file, Access::WRITE_OK).with_context(|| format!("cannot write {name}"))
    }

    /// Follows the path's links to the regular file that it names or would make. This gives `None` for a stream:
    /// a pipe, a device, or an open descriptor such as `/dev/stdout`.
    pub fn file(&self) -> Option<PathBuf> {
        let mut path = self.path.to_owned();
        for _ in 0..files::MAX_LINKS {
            let Ok(folder) = files::folder_of(&path).canonicalize() else { return Some(path) };
            if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
                return None;
            }
            let Ok(target) = path.read_link() else {
                let is_stream = path.metadata().is_ok_and(|metadata| !metadata.is_file());
                return path.file_name().filter(|_| !is_stream).map(|name| folder.join(name));
            };
            path = folder.join(target);
        }
        None
    }

    /// A folder of inputs also holds what its links lead to. An audit folder holds only results, wherever it lies.
    fn lies_among_inputs(&self, file: &Path) -> bool {
        let entries = self.inputs.iter().flat_map(|input| files::list(input).unwrap_or_default());
        let inputs = entries.filter(|entry| entry.is_symlink()).chain(self.inputs.iter().cloned()).collect_vec();
        let spelled = std::path::absolute(self.path).unwrap_or_default();
        [file, &spelled].iter().any(|path| {
            let steps = path.ancestors().take_while(|step| !step.ends_with("..") && !Store::is_in(step));
            steps.cartesian_product(&inputs).any(|(step, input)| files::are_same(step, input))
        })
    }
}

/// Digits are left out of the comparison, because figures change from one report to the next.
fn starts_alike(file: &Path, content: &str) -> bool {
    let opening = |bytes: &[u8]| {
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').take(2).flatten().copied();
        lines.filter(|byte| !byte.is_ascii_digit()).take(OPENING_BYTES).collect_vec()
    };
    let mut earlier = Vec::new();
    let read = File::open(file).and_then(|file| file.take(1024).read_to_end(&mut earlier));
    read.is_ok() && opening(&earlier) == opening(content.as_bytes())
}
