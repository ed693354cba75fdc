//! A container ends with its owner. Only one that was made and never started can be left behind.

use std::path::Path;

use super::{Engine, QUERY_TIMEOUT};
use crate::util::cancel::Cancel;
use crate::util::process;

/// Removes our idle containers whose owners have gone. A failure leaves them for the next time.
pub fn remove(engine: &Engine, cancel: &Cancel) {
    let list = [
        "ps",
        "--all",
        "--filter=label=vaudit",
        "--filter=status=created",
        "--filter=status=exited",
        "--format={{.Names}}",
    ];
    let names = process::ask(engine.command().args(list), QUERY_TIMEOUT, cancel).unwrap_or_default();
    let owner = |name: &str| name.strip_prefix("vaudit-")?.split_once('-')?.0.parse::<u32>().ok();
    let orphans: Vec<_> = names
        .lines()
        .filter(|name| owner(name).is_some_and(|pid| !Path::new(&format!("/proc/{pid}")).exists()))
        .collect();
    if !orphans.is_empty() {
        let _ = process::ask(engine.command().args(["rm", "--volumes"]).args(orphans), QUERY_TIMEOUT, cancel);
    }
}
