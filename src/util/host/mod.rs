//! Facts about this machine. What differs between operating systems is in `linux.rs` and `other.rs`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod platform;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use crate::model::Digest;
pub use platform::memory_kilobytes;

/// What a machine has to share among sandboxes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capacity {
    pub cores: f64,
    pub memory_mb: Option<f64>,
}

pub fn capacity() -> Capacity {
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
    Capacity { cores, memory_mb: memory_kilobytes().map(|kilobytes| kilobytes as f64 / 1024.0) }
}

/// Names the place where this process's id is valid, in a form that fits the label of a container or a Job.
pub fn label() -> String {
    format!("{:.16}", Digest::of(platform::machine_identity()))
}

/// Tells whether no process on this machine has this id.
pub fn has_ended(process: u32) -> bool {
    process.try_into().ok().and_then(Pid::from_raw).is_none_or(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}

/// Reads the number after `key` in a file that has one key on each line.
pub fn read_figure(path: &str, key: &str) -> Option<u64> {
    let text = std::fs::read_to_string(path).ok()?;
    text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok())
}
