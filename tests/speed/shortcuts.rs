//! Compares a default check of real tasks with the same check under `--cold`.

use std::path::Path;

use crate::support::Project;
use crate::{seconds, show};

/// `VAUDIT_BATCHES` names folders of tasks, in the form of `PATH`. Each is checked in Docker.
pub fn check() {
    let batches = std::env::var_os("VAUDIT_BATCHES").expect("set VAUDIT_BATCHES to the folders to check");
    for batch in std::env::split_paths(&batches).map(|path| std::path::absolute(path).unwrap()) {
        // This builds the images, so that neither check pays for that.
        check_batch(&batch, "--only names");
        let [(quick, found), (cold, found_cold)] = ["", "--cold"].map(|option| check_batch(&batch, option));
        show(&format!("a check of {} against --cold", batch.display()), quick, cold);
        assert_eq!(found, found_cold);
        println!("  with the same {} findings and counts", found.len());
    }
}

/// Gives the seconds, and what was found. It prints where the time went.
fn check_batch(batch: &Path, option: &str) -> (f64, Vec<String>) {
    let (project, mut found) = (Project::new(), Vec::new());
    let time = seconds(|| {
        let check = project.vaudit(&format!("check {batch:?} --sandbox docker --out out --json {option}"));
        assert!(check.code <= 1, "{}", check.stderr);
        found = check.list("findings", &["task", "kind", "severity", "diff"]);
        found.extend(check.list("tasks", &["task", "status", "mutants", "rewrites", "collisions", "probes"]));
    });
    let store = rusqlite::Connection::open(project.path("out/audit.sqlite")).unwrap();
    let query = "SELECT format('  %d times %s, %d s', count(*), kind, sum(value ->> 'seconds')) FROM results \
                 WHERE kind LIKE '%run' GROUP BY kind";
    println!("check {option}: {time:.0} s, with {} builds and other scripts", project.stored("errand"));
    let mut query = store.prepare(query).unwrap();
    query.query_map([], |row| row.get::<_, String>(0)).unwrap().for_each(|line| println!("{}", line.unwrap()));
    (time, found)
}
