use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;

/// Each task's prompt is its path, so no two are the same.
fn tree(tasks: &[&str], others: &[&str]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for task in tasks {
        for (file, text) in
            [("task.toml", ""), ("instruction.md", task), ("tests/test.sh", ""), ("solution/solve.sh", "")]
        {
            files::write(&root.path().join(task).join(file), text).unwrap();
        }
    }
    others.iter().for_each(|file| files::write(&root.path().join(file), "").unwrap());
    root
}

fn found(root: &Path) -> Result<Vec<String>> {
    let entries = find(root, &RowOptions::default())?;
    Ok(entries
        .iter()
        .map(|entry| format!("{} {}", entry.id, entry.folder.strip_prefix(root).unwrap().display()))
        .collect())
}

#[test]
fn tasks_are_found_at_any_depth_but_not_inside_tasks() {
    let tasks = ["a", "web/b", "x/y/z/c", "a/environment/inner", "web/b/tests/inner", ".git/hidden"];
    let root = tree(&tasks, &["web/broken/instruction.md", "web/broken/inner/task.toml", "workspaces/a/tests/test.sh"]);
    symlink("..", root.path().join("web/loop")).unwrap();
    symlink("absent", root.path().join("web/dangling")).unwrap();
    assert_eq!(found(root.path()).unwrap(), ["a a", "b web/b", "broken web/broken", "c x/y/z/c"]);
    assert_eq!(found(&root.path().join("x/")).unwrap(), ["c y/z/c"]);
}

#[test]
fn different_tasks_with_one_name_are_refused_unless_one_is_at_the_top() {
    let error = found(tree(&["old/t", "new/t"], &[]).path()).unwrap_err().to_string();
    assert!(error.contains("new/t and ") && error.contains("old/t are different tasks with the id t"), "{error}");
    assert_eq!(found(tree(&["t", "old/t", "new/t"], &[]).path()).unwrap(), ["t t"]);

    let root = tree(&["all/t"], &[]);
    symlink("all", root.path().join("easy")).unwrap();
    assert_eq!(found(root.path()).unwrap(), ["t all/t"]);
}

#[test]
fn rows_hide_the_tasks_that_lie_deeper() {
    let root = tree(&["out/tasks/t"], &[]);
    files::write(&root.path().join("rows.jsonl"), r#"{"instance_id": "r", "base_commit": "0"}"#).unwrap();
    assert_eq!(found(root.path()).unwrap(), ["r rows.jsonl"]);
}

#[test]
fn terminal_bench_1_is_sent_to_harbors_migration() {
    let root = tree(&["tasks/t/inner/u"], &[]);
    for (task, file) in itertools::iproduct!(["adapters/template", "tasks/s", "tasks/t"], ["task.yaml", "run-tests.sh"])
    {
        files::write(&root.path().join(task).join(file), "").unwrap();
    }
    for (given, input) in [("", "tasks"), ("tasks", "tasks"), ("tasks/t", "tasks/t")] {
        let error = found(&root.path().join(given)).unwrap_err().to_string();
        let command = format!("`harbor task migrate --input {} --output DIR --cpus", root.path().join(input).display());
        assert!(error.contains(&command), "{error}");
    }
}
