use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::model::Protocol;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/swebench");

fn row(name: &str) -> Value {
    serde_json::from_slice(&fs::read(Path::new(FIXTURES).join(name)).unwrap()).unwrap()
}

fn with(mut row: Value, field: &str, value: Value) -> Value {
    row[field] = value;
    row
}

fn first(path: &Path) -> Result<Task> {
    Ok(find(path, &RowOptions::default())?[0].load(&BTreeMap::new())?)
}

fn load(rows: &[Value]) -> Result<Task> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("rows.json"), json!(rows).to_string())?;
    first(folder.path())
}

#[test]
fn a_row_is_the_same_task_as_jsonl_as_parquet_and_as_a_folder() {
    let task = first(&Path::new(FIXTURES).join("rows.jsonl")).unwrap();
    assert_eq!(task.verifier().tests.0.keys().collect::<Vec<_>>(), ["eval.sh", "test.patch"]);
    assert_eq!(task.verifier().required_tests, ["test_answer (tests)", "test_exists (tests)"]);
    assert_eq!(first(&Path::new(FIXTURES).join("rows.parquet")).unwrap().digest(), task.digest());
    assert_eq!(find(Path::new(FIXTURES), &RowOptions::default()).unwrap().len(), 1);

    let (root, row) = (tempfile::tempdir().unwrap(), row("rows.jsonl"));
    let text = |field: &str| row[field].as_str().unwrap().to_owned();
    let yaml = ["repo", "version", "base_commit", "image", "log_parser", "eval_type"];
    let folder = root.path().join(&task.id);
    fs::create_dir(&folder).unwrap();
    for (name, content) in [
        ("task.yaml", yaml.map(|field| format!("{field}: {}\n", text(field))).concat()),
        (
            "tests.json",
            format!(r#"{{"FAIL_TO_PASS": {}, "PASS_TO_PASS": {}}}"#, text("FAIL_TO_PASS"), text("PASS_TO_PASS")),
        ),
        ("gold.patch", text("patch")),
        ("test.patch", text("test_patch")),
        ("eval.sh", text("eval_script")),
        ("problem_statement.md", text("problem_statement")),
    ] {
        fs::write(folder.join(name), content).unwrap();
    }
    assert_eq!(first(root.path()).unwrap().digest(), task.digest());
    fs::remove_file(folder.join("eval.sh")).unwrap();
    assert!(first(root.path()).unwrap_err().to_string().contains("eval.sh"));
    fs::write(folder.join("task.yaml"), "[".repeat(60_000)).unwrap();
    assert!(first(root.path()).unwrap_err().to_string().contains("task.yaml is over the limit"));
}

#[test]
fn task_folders_hide_the_rows_beside_them_and_each_format_is_counted() {
    let root = tempfile::tempdir().unwrap();
    let found = || describe(&find(root.path(), &RowOptions::default()).unwrap());
    fs::write(root.path().join("rows.json"), json!([row("rows.jsonl"), row("pro/rows.jsonl")]).to_string()).unwrap();
    assert_eq!(found(), "1 SWE-Bench Pro task in JSON, 1 SWE-bench task in JSON");
    for (folder, file) in [("a", "task.toml"), ("b", "gold.patch")] {
        files::write(&root.path().join(folder).join(file), "").unwrap();
    }
    assert_eq!(found(), "1 Harbor task, 1 SWE-bench task folder");
}

#[test]
fn images_have_their_published_names() {
    let image = |row: Value| load(&[row]).unwrap().environment.image.name.unwrap();
    let old = with(with(row("rows.jsonl"), "image", Value::Null), "instance_id", json!("A__b-1"));
    assert_eq!(image(old), "swebench/sweb.eval.x86_64.a_1776_b-1:latest");
    let old = with(row("pro/rows.jsonl"), "dockerhub_tag", json!(""));
    let old = with(with(old, "repo", json!("element-hq/element-web")), "instance_id", json!("instance_E__e-1-vnan"));
    assert_eq!(image(old), "jefzda/sweap-images:element-hq.element-E__e-1");
}

#[test]
fn a_pro_row_has_its_whole_prompt_and_loads_without_its_scripts() {
    let task = first(&Path::new(FIXTURES).join("pro/rows.jsonl")).unwrap();
    assert!(task.prompt().ends_with("Requirements:\n- The file ends with a newline.\n\nNew interfaces introduced:\nNo new interfaces are introduced."));
    assert_eq!(task.verifier().tests.0.keys().collect::<Vec<_>>(), ["parser.py", "run_script.sh", "test.patch"]);
    let Protocol::Pro(pro) = load(&[row("pro/rows.jsonl")]).unwrap().verifier().protocol.clone() else { panic!() };
    assert!(pro.lacking.unwrap().contains("--pro-scripts"));
}

#[test]
fn a_swesmith_row_has_its_patch_reversed_as_the_reference() {
    let mut row = with(row("smith/rows.jsonl"), "image_name", json!("swesmith.x86_64.mewwts__addict.75284f95"));
    row.as_object_mut().unwrap().remove("problem_statement");
    let task = load(std::slice::from_ref(&row)).unwrap();
    assert!(task.reference().patch().unwrap().ends_with(b"@@\n-0\n+42\n"));
    assert_eq!(task.environment.image.name.unwrap(), "swebench/swesmith.x86_64.mewwts_1776_addict.75284f95");
    let error = load(&[with(row, "patch", json!("nonsense"))]).unwrap_err().to_string();
    assert!(error.contains("row 1: cannot reverse patch: it changes no file"), "{error}");
}

#[test]
fn a_bad_row_is_named_with_its_value() {
    for (field, value, expected) in [
        ("FAIL_TO_PASS", json!("['a' 'b']"), r#"row 1: FAIL_TO_PASS is "['a' 'b']""#),
        ("PASS_TO_PASS", Value::Null, "row 1: PASS_TO_PASS is null"),
        ("repo", json!("../x"), r#"repo is "../x""#),
        ("base_commit", json!("main; reboot"), "a commit's hash"),
        ("patch", json!(" "), "patch is missing or empty"),
        ("image_assets", json!(r#"{"test_patch": [{"path": "a.png"}]}"#), "needs image_assets"),
    ] {
        let error = load(&[with(row("rows.jsonl"), field, value)]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let twice = load(&[row("rows.jsonl"), with(row("rows.jsonl"), "PASS_TO_PASS", json!([]))]).unwrap_err();
    assert!(twice.to_string().contains("row 2 are different tasks with the id acme__answer-1"), "{twice}");
}
