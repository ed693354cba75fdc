//! Files enter and leave a sandbox as tar streams held in memory. Nothing that comes out is
//! unpacked on the host, so its paths and links can reach nothing there.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};
use tar::{Archive, Builder, EntryType, Header};

use crate::model::{Entry, File, Files, Folder};

pub fn pack(folder: &Folder) -> Result<Vec<u8>> {
    let mut builder = Builder::new(Vec::new());
    for (path, entry) in &folder.0 {
        let failure = || format!("cannot pack {}", path.display());
        let File { bytes, executable } =
            entry.read().with_context(failure)?.unwrap_or(File { bytes: Vec::new(), executable: true });
        let mut header = Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(if executable { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        // Build tools must see hidden tests as newer than anything built into the image.
        header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
        header.set_entry_type(match entry {
            Entry::Link(_) => EntryType::Symlink,
            Entry::Folder => EntryType::Directory,
            Entry::InMemory(_) | Entry::OnDisk { .. } => EntryType::Regular,
        });
        let appended = match entry {
            Entry::Link(target) => builder.append_link(&mut header, path, target),
            _ => builder.append_data(&mut header, path, bytes.as_slice()),
        };
        appended.with_context(failure)?;
    }
    Ok(builder.into_inner()?)
}

/// Lists the folders and links of an archive in order, with `None` in place of each other entry.
pub fn outline(archive: &[u8]) -> Result<Vec<(PathBuf, Option<Entry>)>> {
    let describe = |entry: std::io::Result<tar::Entry<_>>| {
        let entry = entry.context("the sandbox sent a broken archive")?;
        let kind = match entry.header().entry_type() {
            EntryType::Directory => Some(Entry::Folder),
            EntryType::Symlink => entry.link_name()?.map(|target| Entry::Link(target.into())),
            _ => None,
        };
        Ok((entry.path()?.into(), kind))
    };
    Archive::new(archive).entries()?.map(describe).collect()
}

/// Reads the regular files of an archive.
pub fn unpack(archive: &[u8]) -> Result<Files> {
    let mut files = Files::new();
    for entry in Archive::new(archive).entries()? {
        let mut entry = entry.context("the sandbox sent a broken archive")?;
        if entry.header().entry_type() == EntryType::Regular {
            let path = entry.path()?.to_string_lossy().trim_start_matches("./").trim_start_matches('/').to_owned();
            let executable = entry.header().mode()? & 0o100 != 0;
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.insert(path, File { bytes, executable });
        }
    }
    Ok(files)
}
