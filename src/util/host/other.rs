/// Containers run in a virtual machine here, so the memory that counts is what their engine reports.
pub fn memory_kilobytes() -> Option<u64> {
    None
}

/// Names the place where this process's id is valid.
pub fn machine_identity() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
