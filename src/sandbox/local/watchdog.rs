//! Keeps the host safe from a sandbox that eats memory or forks without end. Bubblewrap has no
//! limits of its own, so this checks the processes at intervals, through Linux's `/proc`.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use crate::util::host;
use crate::util::process::Guard;

const MAX_PROCESSES: usize = 2048;

#[derive(Clone, Copy)]
pub struct Watchdog {
    max_kilobytes: u64,
}

impl Watchdog {
    /// The limit is well above the task's own, since host programs may need more than the image's did.
    pub fn new(task_memory_mb: Option<u64>) -> Self {
        let half_the_host = host::memory_kilobytes().unwrap_or(0) / 2;
        let twice_the_task = task_memory_mb.map(|megabytes| megabytes.max(512).saturating_mul(2048));
        Self { max_kilobytes: twice_the_task.unwrap_or(half_the_host) }
    }
}

impl Guard for Watchdog {
    fn reason_to_kill(&self, root: u32) -> Option<String> {
        let processes = descendants(root);
        if processes.len() > MAX_PROCESSES {
            return Some(format!("it started more than {MAX_PROCESSES} processes"));
        }
        // Resident sizes are quick to read, and count shared pages many times; proportional ones do not.
        let largest_if_over = |file: &str, key: &str| {
            let size = |pid: &u32| host::read_figure(&format!("/proc/{pid}/{file}"), key).unwrap_or(0);
            let sizes: Vec<_> = processes.iter().map(|pid| (size(pid), *pid)).collect();
            let total: u64 = sizes.iter().map(|(size, _)| size).sum();
            sizes.into_iter().max().filter(|_| total > self.max_kilobytes)
        };
        largest_if_over("status", "RssAnon:")?;
        let (_, largest) = largest_if_over("smaps_rollup", "Pss_Anon:")?;
        // Only the largest process is killed, as in a container, so that the verifier can still give its result.
        let _ = kill_process(Pid::from_raw(largest.try_into().ok()?)?, Signal::KILL);
        None
    }
}

/// The list includes orphans, since the sandbox's first process adopts them.
fn descendants(root: u32) -> Vec<u32> {
    let (mut found, mut next) = (vec![root], 0);
    while let Some(pid) = found.get(next).filter(|_| found.len() <= MAX_PROCESSES) {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        for children in threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))) {
            found.extend(children.split_whitespace().flat_map(str::parse::<u32>));
        }
        next += 1;
    }
    found
}
