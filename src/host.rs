//! What the kernel says of this machine.

pub fn memory_kilobytes() -> Option<u64> {
    kernel_figure("/proc/meminfo", "MemTotal:")
}

/// The number after `key` in one of the lists under `/proc`.
pub fn kernel_figure(path: &str, key: &str) -> Option<u64> {
    let text = std::fs::read_to_string(path).ok()?;
    text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok())
}
