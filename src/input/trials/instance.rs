//! The folder that a harness or an agent keeps for one SWE-bench instance.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::folder::own_file;
use super::lists;
use super::matching::TaskNames;
use super::sighting::{Kind, Origin, Sighting};
use crate::input::results::ProOutput;
use crate::input::table::records::{self, Content};
use crate::model::{Grade, PatchSource};
use crate::util::files;

const LOG_FILES: [&str; 3] = ["report.json", "test_output.txt", "run_instance.log"];
const PRO_ENDINGS: [&str; 2] = ["_patch.diff", "_output.json"];

/// `None` when `folder` is not an instance's. Its `children` are in it.
pub fn read(
    folder: &Path,
    children: &[PathBuf],
    names: &TaskNames,
    notes: &mut Vec<String>,
) -> Result<Option<Vec<Sighting>>> {
    let task = files::name(folder);
    let is_scratch =
        |path: &PathBuf| ["workspace", "image_build_dir", "image_assets"].contains(&files::name(path).as_str());
    let looks_like_one = task.contains("__") && children.iter().all(|child| !child.is_dir() || is_scratch(child));
    if names.entry(&task).is_none() && !looks_like_one {
        return Ok(None);
    }
    let own = |name: &str| own_file(folder, &[name]);
    let mut sightings = Vec::new();

    // Without any of its fellows, a `patch.diff` is a plain patch unless it lies among logs.
    let among_logs = || files::name(&folder.join("..")) == "logs" && own("patch.diff").is_some();
    if own_file(folder, &LOG_FILES).is_some() || among_logs() {
        sightings.push(logs(folder, notes)?);
    }
    let file_names: Vec<_> =
        children.iter().map(|child| files::name(child)).filter(|name| own(name).is_some()).collect();
    let is_pro = task.starts_with("instance_") || file_names.iter().any(|name| name.ends_with("_stdout.log"));
    let prefixes = file_names.iter().filter_map(|name| PRO_ENDINGS.iter().find_map(|end| name.strip_suffix(end)));
    for prefix in prefixes.filter(|_| is_pro).collect::<BTreeSet<_>>() {
        sightings.push(pro_output(folder, prefix, names)?);
    }
    for file in file_names.iter().map(|name| folder.join(name)) {
        match trajectory(&file) {
            Some(Ok(sighting)) => sightings.push(sighting),
            Some(Err(error)) => notes.push(format!("{error:#}; it is left out")),
            None if file.extension().is_some_and(|end| end == "pred") => {
                for record in records::read(&file)?.content.into_records()? {
                    sightings.push(lists::row(Origin::new(Kind::Predictions, &folder.join("..")), &file, &record)?);
                }
            }
            None => {}
        }
    }
    Ok(Some(sightings).filter(|sightings| !sightings.is_empty()))
}

fn in_folder(kind: Kind, folder: &Path) -> Sighting {
    Sighting::new(Origin::new(kind, &folder.join("..")), folder, folder.display().to_string(), &files::name(folder))
}

/// A patch that did not apply or ran out of time has no report.
fn logs(folder: &Path, notes: &mut Vec<String>) -> Result<Sighting> {
    let mut sighting = in_folder(Kind::Logs, folder);
    if let Some(path) = own_file(folder, &["report.json"]) {
        match records::read(&path) {
            Ok(document) => (sighting.place, sighting.grade) = verdict(&path, document.content, &sighting.task)?,
            Err(error) => notes.push(format!("{error:#}; the trial is read without it")),
        }
    }
    if let Some(patch) = own_file(folder, &["patch.diff"]) {
        sighting.set_patch(PatchSource::File(patch))?;
    }
    sighting.log = own_file(folder, &["test_output.txt", "run_instance.log"]);

    let above: Vec<_> = sighting.origin.path.ancestors().take(3).map(files::name).collect();
    if let [model, run, top] = above.as_slice()
        && top == "run_evaluation"
    {
        sighting.set_model(&model.replace("__", "/"));
        (sighting.label, sighting.origin.run) = (Some(model.clone()), Some(format!("{model}.{run}")));
    }
    Ok(sighting)
}

/// A flat report that was named by itself, which only its folder ties to a task.
pub fn report(path: &Path) -> Result<Sighting> {
    let sighting = in_folder(Kind::Logs, &Path::new(".").join(path).with_file_name(""));
    let (place, grade) = verdict(path, records::read(path)?.content, &sighting.task)?;
    Ok(Sighting { place, grade, ..sighting })
}

/// The harness keys a report by its task, and the leaderboard's copies are flat.
fn verdict(path: &Path, content: Content, task: &str) -> Result<(String, Option<Grade>)> {
    let records = match content {
        Content::Object(flat) if flat.has("resolved") => vec![flat],
        keyed => keyed.into_records()?,
    };
    let [record] = records.as_slice() else {
        bail!("{} holds {} reports; it must hold one, for {task}", path.display(), records.len())
    };
    if let Some(id) = record.word(records::ID)?.filter(|id| *id != task) {
        bail!("{} is the report of {id} in the folder of {task}; move it, or rename the folder", path.display());
    }
    let grade = lists::grade(record, "resolved", record.get("resolved")?)?;
    Ok((record.place.clone(), Some(grade.with_context(|| format!("{}: resolved is missing", record.place))?)))
}

fn pro_output(folder: &Path, prefix: &str, names: &TaskNames) -> Result<Sighting> {
    let own = |end: &str| own_file(folder, &[&format!("{prefix}{end}")]);
    let mut sighting = in_folder(Kind::ProOutputs, folder);
    sighting.set_model(prefix);
    sighting.label = sighting.model.clone();
    sighting.log = own("_stdout.log");
    if let Some(patch) = own("_patch.diff") {
        sighting.set_patch(PatchSource::File(patch))?;
    }
    if let Some((path, required)) =
        own("_output.json").zip(names.entry(&sighting.task).and_then(|task| task.pro_tests()))
    {
        sighting.grade = ProOutput::parse(&files::read(&path)?).map(|output| Grade::of(output.passes(&required)));
        sighting.place = path.display().to_string();
    }
    Ok(sighting)
}

/// Only the parts that are read, since the messages can be long and need not be valid text.
#[derive(Deserialize)]
struct Trajectory {
    instance_id: Option<String>,
    trajectory_format: Option<String>,
    #[serde(default)]
    info: Value,
}

/// `None` when `path` is not named like a trajectory of mini-swe-agent or SWE-agent.
pub fn trajectory(path: &Path) -> Option<Result<Sighting>> {
    let name = files::name(path);
    let stem = [".traj.json", ".traj"].into_iter().find_map(|ending| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        end.eq_ignore_ascii_case(ending).then_some(stem)
    })?;
    let read = || {
        let Trajectory { instance_id, trajectory_format, info } = serde_json::from_str(&files::read_text(path)?)
            .with_context(|| format!("{} is not a valid trajectory", path.display()))?;
        let task = instance_id.as_deref().unwrap_or(stem);
        let folder = Path::new(".").join(path).with_file_name("");
        let run = if files::name(&folder) == task { folder.join("..") } else { folder };
        let mut sighting = Sighting::new(Origin::new(Kind::Trajectories, &run), path, path.display().to_string(), task);
        sighting.set_model(info["config"]["model"]["model_name"].as_str().unwrap_or_default());
        sighting.agent =
            trajectory_format.filter(|format| format.starts_with("mini-swe-agent")).map(|_| "mini-swe-agent");
        sighting.trajectory = Some(path.to_owned());
        if let Some(patch) = info["submission"].as_str() {
            sighting.set_patch(PatchSource::Bytes(patch.as_bytes().into()))?;
        }
        Ok(sighting)
    };
    Some(read())
}
