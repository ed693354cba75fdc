//! Reads the files of SWE-bench's tools: the folder that they keep for one instance, and their single files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::fragment::{FragmentSource, SourceKind, TrialFragment};
use super::lists;
use super::matching::TaskNames;
use super::walk::{Visit, Walk, folder_of, own_file};
use crate::input::results::ProOutput;
use crate::input::table::records::{self, Content};
use crate::input::trajectory;
use crate::model::{Grade, PatchSource};
use crate::util::files;
use crate::util::text::pattern;

const LOG_FILES: [&str; 3] = ["report.json", "test_output.txt", "run_instance.log"];
const PRO_ENDINGS: [&str; 2] = ["_patch.diff", "_output.json"];
pattern!(TRAJECTORY_ENDING = r"(?i)\.traj(\.json)?$");

pub fn read_folder(walk: &mut Walk, Visit { path: folder, children, .. }: Visit) -> Result<bool> {
    let (task, start) = (files::name(folder), walk.fragments.len());
    let is_scratch =
        |path: &PathBuf| ["workspace", "image_build_dir", "image_assets"].contains(&files::name(path).as_str());
    let looks_like_one = task.contains("__") && children.iter().all(|child| !child.is_dir() || is_scratch(child));
    if walk.names.entry(&task).is_none() && !looks_like_one {
        return Ok(false);
    }
    let names = children.iter().map(|child| files::name(child));
    let names: Vec<_> = names.filter(|name| own_file(folder, &[name]).is_some()).collect();

    // A `patch.diff` without any log file is a plain patch, unless its folder lies in `logs`.
    let among_logs = || files::name(&folder.join("..")) == "logs" && own_file(folder, &["patch.diff"]).is_some();
    if own_file(folder, &LOG_FILES).is_some() || among_logs() {
        read_logs(walk, folder)?;
    }
    let is_pro = task.starts_with("instance_") || names.iter().any(|name| name.ends_with("_stdout.log"));
    let prefixes = names.iter().filter_map(|name| PRO_ENDINGS.iter().find_map(|end| name.strip_suffix(end)));
    for prefix in prefixes.filter(|_| is_pro).collect::<BTreeSet<_>>() {
        walk.fragments.push(pro_output(folder, prefix, &walk.names)?);
    }
    for (name, file) in names.iter().map(|name| (name, folder.join(name))) {
        if TRAJECTORY_ENDING.is_match(name) {
            let fragment = walk.or_note(from_trajectory(&file), "it is left out");
            walk.fragments.extend(fragment);
        } else if name.ends_with(".pred") {
            let source = FragmentSource::new(SourceKind::Predictions, &folder.join(".."));
            for record in records::read(&file)?.into_records()? {
                walk.fragments.push(lists::row(source.clone(), &file, &record)?);
            }
        }
    }
    Ok(walk.fragments.len() > start)
}

/// A file that the user named must hold trials, so this reader takes every such file and has to come last.
pub fn read_file(walk: &mut Walk, Visit { path, depth, .. }: Visit) -> Result<bool> {
    let is_named = depth == 0;
    if !(is_named || records::may_hold(path)) || !walk.is_new(path) {
        return Ok(false);
    }
    let fragments = match TRAJECTORY_ENDING.is_match(&files::name(path)) {
        true if is_named => vec![from_trajectory(path)?],
        true => Vec::from_iter(walk.or_note(from_trajectory(path), "it is left out")),
        false if is_named => lists::read_named(path, &walk.names)?,
        false => lists::read_found(path, walk)?,
    };
    walk.fragments.extend(fragments);
    Ok(true)
}

fn in_folder(kind: SourceKind, folder: &Path) -> TrialFragment {
    let source = FragmentSource::new(kind, &folder.join(".."));
    TrialFragment::new(source, folder, folder.display().to_string(), &files::name(folder))
}

/// A patch that did not apply or ran out of time has no report.
fn read_logs(walk: &mut Walk, folder: &Path) -> Result<()> {
    let mut fragment = in_folder(SourceKind::Logs, folder);
    if let Some(path) = own_file(folder, &["report.json"])
        && let Some(content) = walk.or_note(records::read(&path), "the trial is read without it")
    {
        (fragment.place, fragment.grade) = verdict(&path, content, &fragment.task)?;
    }
    if let Some(patch) = own_file(folder, &["patch.diff"]) {
        fragment.set_patch(PatchSource::File(patch))?;
    }
    fragment.log = own_file(folder, &["test_output.txt", "run_instance.log"]);

    let above: Vec<_> = fragment.source.path.ancestors().take(3).map(files::name).collect();
    if let [model, run, top] = above.as_slice()
        && top == "run_evaluation"
    {
        fragment.set_model(&model.replace("__", "/"));
        (fragment.label, fragment.source.run) = (Some(model.clone()), Some(format!("{model}.{run}")));
    }
    walk.fragments.push(fragment);
    Ok(())
}

/// Reads a report that the user named and that does not state its task, so its folder's name gives the task.
pub fn report(path: &Path) -> Result<TrialFragment> {
    let fragment = in_folder(SourceKind::Logs, &folder_of(path));
    let (place, grade) = verdict(path, records::read(path)?, &fragment.task)?;
    Ok(TrialFragment { place, grade, ..fragment })
}

/// The harness keys a report by its task, and the leaderboard's copies are flat.
fn verdict(path: &Path, content: Content, task: &str) -> Result<(String, Option<Grade>)> {
    let records = match content {
        Content::Object(flat) if flat.has("resolved") => vec![flat],
        // SWE-smith's report of a timeout has no verdict, and its summary counts that as unresolved.
        Content::Object(flat) if flat.get("timed_out")? == true => return Ok((flat.place, Some(Grade::Fail))),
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

fn pro_output(folder: &Path, prefix: &str, names: &TaskNames) -> Result<TrialFragment> {
    let own = |end: &str| own_file(folder, &[&format!("{prefix}{end}")]);
    let mut fragment = in_folder(SourceKind::ProOutputs, folder);
    fragment.set_model(prefix);
    fragment.label = fragment.model.clone();
    fragment.log = own("_stdout.log");
    if let Some(patch) = own("_patch.diff") {
        fragment.set_patch(PatchSource::File(patch))?;
    }
    let required = names.entry(&fragment.task).and_then(|task| task.required_tests());
    if let Some((path, required)) = own("_output.json").zip(required) {
        fragment.grade = ProOutput::parse(&files::read(&path)?).map(|output| Grade::of(output.passes(&required)));
        fragment.place = path.display().to_string();
    }
    Ok(fragment)
}

fn from_trajectory(path: &Path) -> Result<TrialFragment> {
    let (header, folder) = (trajectory::read_header(path)?, folder_of(path));
    let task = header.task.unwrap_or_else(|| TRAJECTORY_ENDING.replace(&files::name(path), "").into_owned());
    let run = if files::name(&folder) == task { folder.join("..") } else { folder };
    let source = FragmentSource::new(SourceKind::Trajectories, &run);
    let mut fragment = TrialFragment::new(source, path, path.display().to_string(), &task);
    fragment.set_model(&header.config.model.unwrap_or_default());
    if let Some(patch) = header.submission {
        fragment.set_patch(PatchSource::Bytes(patch.as_bytes().into()))?;
    }
    Ok(TrialFragment { agent: header.config.agent, trajectory: Some(path.to_owned()), ..fragment })
}
