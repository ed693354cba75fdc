pub fn memory_kilobytes() -> Option<u64> {
    super::read_figure("/proc/meminfo", "MemTotal:")
}

/// Names the place where this process's id is valid: the machine, and the PID namespace on it.
pub fn machine_identity() -> String {
    let machine = ["/etc/machine-id", "/proc/sys/kernel/hostname"].map(|path| std::fs::read(path).unwrap_or_default());
    format!("{machine:?}{:?}", std::fs::read_link("/proc/self/ns/pid").unwrap_or_default())
}
