//! Reads files about many trials: predictions, summaries, and lists of results.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::fragment::{FragmentSource, SourceKind, TrialFragment};
use super::matching::TaskNames;
use super::walk::Walk;
use crate::input::table::Word;
use crate::input::table::records::{self, Content, ID, Record};
use crate::input::tasks;
use crate::model::{Grade, PatchSource};
use crate::util::files;

/// The lists of ids in SWE-bench's and SWE-smith's summaries of a run, and in the leaderboard's `results.json`.
const SUMMARY_LISTS: [(&str, Grade); 7] = [
    ("resolved_ids", Grade::Pass),
    ("resolved", Grade::Pass),
    ("ids_resolved", Grade::Pass),
    ("ids_unresolved", Grade::Fail),
    ("unresolved_ids", Grade::Fail),
    ("empty_patch_ids", Grade::Fail),
    ("error_ids", Grade::Error),
];

/// Reads a file that the user named, which must hold trials.
pub fn read_named(path: &Path, names: &TaskNames) -> Result<Vec<TrialFragment>> {
    let fragments = fragments(path, records::read(path)?, names, true)?;
    let advice = format!("predictions have {ID} and model_patch, results have {ID} and resolved");
    ensure!(!fragments.is_empty(), "{} holds no trial; {advice}, and rows of tasks go to --tasks", path.display());
    Ok(fragments)
}

/// Reads a file that was found in a folder. It may hold anything, but if it looks like a list of
/// trials, it must be readable.
pub fn read_found(path: &Path, walk: &mut Walk) -> Result<Vec<TrialFragment>> {
    let Some(bytes) = walk.or_note(files::read(path), "any trials in it are not counted") else {
        return Ok(Vec::new());
    };
    let name = files::name(path);
    let looks_like_trials = || {
        ["eval_results.", "preds.", "all_preds.", "predictions."].iter().any(|start| name.starts_with(start))
            || files::read(path).is_ok_and(|bytes| records::mentions(&bytes, &[ID, "resolved_ids", "ids_resolved"]))
    };
    match records::parse(path, bytes) {
        Ok((_, content)) => fragments(path, content, &walk.names, name.starts_with("eval_results.")),
        Err(error) if looks_like_trials() => Err(error),
        Err(_) => Ok(Vec::new()),
    }
}

/// With `holds_results`, the caller knows that an object of plain values maps task ids to results.
fn fragments(path: &Path, content: Content, names: &TaskNames, holds_results: bool) -> Result<Vec<TrialFragment>> {
    let is_trial = |value: &Value| ["model_patch", ID, "resolved"].iter().any(|key| value.get(key).is_some());
    let records = match content {
        Content::Object(object) if is_summary(&object) => return summary(path, &object),
        Content::Object(object) if object.has("resolved") && files::name(path) == "report.json" => {
            return Ok(vec![super::instance::report(path)?]);
        }
        Content::Object(object) if !object.fields.iter().any(|(_, value)| value.is_object()) => {
            let is_result = |(key, value): &(String, Value)| value.is_boolean() && names.entry(key).is_some();
            let holds_results = holds_results || object.fields.iter().any(is_result);
            return if holds_results { by_id(path, &object) } else { Ok(Vec::new()) };
        }
        Content::Object(object) if !object.fields.iter().any(|(_, value)| is_trial(value)) => return Ok(Vec::new()),
        content => content.into_records()?,
    };
    let any = |holds: &dyn Fn(&Record) -> bool| records.iter().any(|record| record.has(ID) && holds(record));
    let kind = if any(&|record| patch_field(record).is_some()) {
        SourceKind::Predictions
    } else if any(&|record| record.has("resolved")) {
        SourceKind::Results
    } else {
        return Ok(Vec::new());
    };
    let source = FragmentSource::new(kind, path);
    records.iter().map(|record| row(source.clone(), path, record)).collect()
}

/// Finds the field with a trial's patch. In the row of a task, `patch` is the reference instead.
fn patch_field(record: &Record) -> Option<&'static str> {
    let plain = record.has("patch") && !tasks::is_task(record);
    record.has("model_patch").then_some("model_patch").or(plain.then_some("patch"))
}

pub fn row(source: FragmentSource, path: &Path, record: &Record) -> Result<TrialFragment> {
    let mut fragment = TrialFragment::new(source, path, record.place.clone(), record.id()?);
    if fragment.source.kind == SourceKind::Predictions {
        let Some(field) = patch_field(record) else { bail!("{}: model_patch is missing", record.place) };
        fragment.set_patch(PatchSource::Bytes(record.text(field)?.as_bytes().into()))?;
    }
    let (model, prefix) = (record.word("model_name_or_path")?.or(record.word("model")?), record.word("prefix")?);
    fragment.set_model(model.or(prefix).unwrap_or_default());
    fragment.label = prefix.map(str::to_owned).or(fragment.model.clone());
    fragment.grade = grade(record, "resolved", record.get("resolved")?)?;
    Ok(fragment)
}

/// Returns `None` for a result that was left blank.
pub fn grade(record: &Record, name: &str, value: &Value) -> Result<Option<Grade>> {
    let word = Word::new(&value.as_str().map_or(value.to_string(), str::to_owned));
    if ["", "null"].contains(&word.as_str()) {
        return Ok(None);
    }
    word.grade().map(Some).ok_or_else(|| record.wrong(name, value, "true or false"))
}

/// Reads SWE-Bench Pro's `eval_results.json`.
fn by_id(path: &Path, object: &Record) -> Result<Vec<TrialFragment>> {
    let source = FragmentSource::new(SourceKind::Results, path);
    let fragment = |(id, value): &(String, Value)| {
        let fragment = TrialFragment::new(source.clone(), path, format!("{}, key {id}", object.place), id.trim());
        Ok(TrialFragment { grade: grade(object, id, value)?, ..fragment })
    };
    object.fields.iter().map(fragment).collect()
}

fn is_summary(object: &Record) -> bool {
    object.has("resolved_ids") || object.has("ids_resolved") || object.get("resolved").is_ok_and(Value::is_array)
}

fn summary(path: &Path, object: &Record) -> Result<Vec<TrialFragment>> {
    let run = Some(files::name(&path.with_extension(""))).filter(|name| name.contains('.'));
    let source = FragmentSource { run: run.clone(), ..FragmentSource::new(SourceKind::Summary, path) };
    let mut fragments = Vec::new();
    // Beside `resolved_ids`, `resolved` can be a count.
    let is_listed = |list: &str| !object.get(list).is_ok_and(|ids| ids.is_null() || ids.is_number());
    for (list, grade) in SUMMARY_LISTS.into_iter().filter(|(list, _)| is_listed(list)) {
        for id in object.list(list)? {
            let fragment = TrialFragment::new(source.clone(), path, format!("{}, {list}", object.place), id.trim());
            fragments.push(TrialFragment { grade: Some(grade), label: run.clone(), ..fragment });
        }
    }
    Ok(fragments)
}
