//! Keeps the host safe from a sandbox that eats memory or forks without end. Bubblewrap has no
//! limits of its own, so this looks at the processes now and then.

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
    /// Well above the task's own limit, since host programs may need more than the image's did.
    pub fn new(task_memory_mb: Option<u64>) -> Self {
        let half_the_host = host::memory_kilobytes().unwrap_or(0) / 2;
        Self {
            max_kilobytes: task_memory_mb.map_or(half_the_host, |megabytes| megabytes.max(512).saturating_mul(2048)),
        }
    }
}

impl Guard for Watchdog {
    fn objection(&self, root: u32) -> Option<String> {
        let processes = descendants(root);
        if processes.len() > MAX_PROCESSES {
            return Some(format!("it started more than {MAX_PROCESSES} processes"));
        }
        // Resident sizes are quick to read, and count shared pages many times; proportional ones do not.
        let is_over = |file: &str, key: &str| {
            let sizes: Vec<_> = processes
                .iter()
                .map(|pid| (host::kernel_figure(&format!("/proc/{pid}/{file}"), key).unwrap_or(0), *pid))
                .collect();
            (sizes.iter().map(|(size, _)| size).sum::<u64>() > self.max_kilobytes)
                .then(|| sizes.into_iter().max())
                .flatten()
        };
        let (_, largest) = is_over("status", "RssAnon:").and_then(|_| is_over("smaps_rollup", "Pss_Anon:"))?;
        // As the kernel does in a container, so that the verifier lives to give its verdict.
        let _ = kill_process(Pid::from_raw(largest.try_into().ok()?)?, Signal::KILL);
        None
    }
}

/// Orphans are among them, since they fall to the sandbox's first process.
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
