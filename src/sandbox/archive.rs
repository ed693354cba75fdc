//! Files enter and leave a sandbox as tar streams held in memory. Nothing that comes out is
//! unpacked on the host, so its paths and links can reach nothing there.

use std::io::Read;

use anyhow::{Context, Result};
use tar::{Archive, Builder, EntryType, Header};

use crate::model::{File, Files};

pub fn pack(files: &Files) -> Result<Vec<u8>> {
    let mut builder = Builder::new(Vec::new());
    for (path, file) in files {
        let mut header = Header::new_gnu();
        header.set_size(file.bytes.len() as u64);
        header.set_mode(if file.executable { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        // Build tools must see hidden tests as newer than anything built into the image.
        header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
        builder.append_data(&mut header, path, file.bytes.as_slice()).with_context(|| format!("cannot pack {path}"))?;
    }
    Ok(builder.into_inner()?)
}

/// Reads the regular files of an archive.
pub fn unpack(archive: &[u8]) -> Result<Files> {
    let mut files = Files::new();
    for entry in Archive::new(archive).entries()? {
        let mut entry = entry.context("the sandbox sent a broken archive")?;
        if entry.header().entry_type() == EntryType::Regular {
            let path = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
            let executable = entry.header().mode()? & 0o100 != 0;
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.insert(path, File { bytes, executable });
        }
    }
    Ok(files)
}
