//! Watches the disk that all local sessions share. A script that ran while it was full has no result, because it may
//! have failed through a neighbour's fault.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::util::files;
use crate::util::process::Output;
use crate::util::text::pattern;

/// With less than this, a test that fails may have failed for lack of room.
const MIN_FREE_BYTES: u64 = 8 << 20;
const MIN_FREE_INODES: u64 = 64;
/// With less than this, the disk can fill and empty between two looks, so a program's complaint is believed.
const LOW_FREE_BYTES: u64 = 256 << 20;
const INTERVAL: Duration = Duration::from_millis(5);

/// The least room that the disk has been seen to have.
pub struct LeastRoom {
    bytes: AtomicU64,
    inodes: AtomicU64,
}

impl LeastRoom {
    pub fn now(scratch: &Path) -> Self {
        let room = Self { bytes: u64::MAX.into(), inodes: u64::MAX.into() };
        room.look(scratch);
        room
    }

    fn look(&self, scratch: &Path) {
        let Ok(disk) = rustix::fs::statvfs(scratch) else { return };
        // A file system that has no limit reports a total of zero.
        let free = |total: u64, free: u64| if total == 0 { u64::MAX } else { free };
        self.bytes.fetch_min(free(disk.f_blocks, disk.f_bavail.saturating_mul(disk.f_frsize)), Ordering::Relaxed);
        self.inodes.fetch_min(free(disk.f_files, disk.f_favail), Ordering::Relaxed);
    }

    pub fn ran_out(&self) -> bool {
        self.bytes.load(Ordering::Relaxed) < MIN_FREE_BYTES || self.inodes.load(Ordering::Relaxed) < MIN_FREE_INODES
    }

    pub fn require(&self, scratch: &Path) -> Result<()> {
        let has_inodes = self.inodes.load(Ordering::Relaxed) >= MIN_FREE_INODES;
        ensure!(!self.ran_out(), full(scratch, if has_inodes { "" } else { " (it has no free inodes)" }));
        Ok(())
    }
}

/// Gives the output of `run`, unless the disk of `scratch` was full at any time while it ran.
pub fn watch(scratch: &Path, run: impl FnOnce(Arc<LeastRoom>) -> Result<Output>) -> Result<Output> {
    let (room, (stop, stopped)) = (&Arc::new(LeastRoom::now(scratch)), mpsc::channel::<()>());
    let output = std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, move || {
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                room.look(scratch);
            }
        })?;
        let _stop = stop;
        run(Arc::clone(room))
    })?;
    room.look(scratch);
    room.require(scratch)?;
    let is_low = room.bytes.load(Ordering::Relaxed) < LOW_FREE_BYTES;
    ensure!(!is_low || !pattern!("(?i)no space left on device").is_match(&output.log()), full(scratch, ""));
    Ok(output)
}

fn full(scratch: &Path, detail: &str) -> String {
    format!("the disk of {} is full{detail}; free some room or set TMPDIR", files::folder_of(scratch).display())
}
