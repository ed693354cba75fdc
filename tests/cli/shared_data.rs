//! Real trials in `../shared/data`, read in place.

use std::path::{Path, PathBuf};

use crate::support::Project;

const TASKS: [&str; 2] = ["tomlkit-toml-table-converters", "vulture-persistent-analysis-cache"];

pub fn data() -> PathBuf {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    assert!(data.is_dir(), "the feature `shared-data` needs {}", data.display());
    data
}

#[test]
fn real_trials_are_found_with_their_patches_and_recorded_rewards() {
    let data = data();
    let project = Project::new();
    // The real tasks are not here, so a verifier that only weighs the patch stands in.
    for task in TASKS {
        project.task(task, "echo $(($(wc -c < /logs/artifacts/model.patch) % 54373 > 0)) > /logs/verifier/reward.txt");
        let manifest = "artifacts = ['/logs/artifacts/model.patch']\nverifier.environment_mode = 'separate'";
        project.write(&format!("tasks/{task}/task.toml"), manifest).label(task, task, "correct");
    }
    let trials = format!("--trials {0}/deepswe-devin/trials --trials {0}/deepswe-ox-alpha", data.display());
    let audit = project
        .vaudit(&format!("run --tasks tasks {trials} --out out --sandbox local --judge labels:labels.csv --json"))
        .exits(0);
    let mut found = audit.list("trials", &["task", "recorded", "verifier"]);
    found.sort();
    assert_eq!(
        found,
        [format!("{} pass pass", TASKS[0]), format!("{} null fail", TASKS[1]), format!("{} pass pass", TASKS[1])]
    );
}
