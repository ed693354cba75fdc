//! What the kernel says of this machine.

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

pub fn memory_kilobytes() -> Option<u64> {
    kernel_figure("/proc/meminfo", "MemTotal:")
}

/// The number after `key` in one of the lists under `/proc`.
pub fn kernel_figure(path: &str, key: &str) -> Option<u64> {
    let text = std::fs::read_to_string(path).ok()?;
    text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok())
}
