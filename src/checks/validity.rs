//! Finds files of a task that exist but cannot work.

use itertools::Itertools;
use serde::de::IgnoredAny;

use super::{Check, Inspection, part, path_in_step};
use crate::input::tasks::dockerfile;
use crate::model::{Finding, FindingKind, Location, Reference, Step, Task};
use crate::util::{files, patch, text};

pub struct Validity;

impl Check for Validity {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    fn read(&self, inspection: &mut Inspection) {
        let Inspection { task, entry, .. } = *inspection;
        let flaws = if entry.is_harbor() { of_folder(inspection) } else { of_row(task, &entry.place()) };
        flaws.into_iter().for_each(|flaw| inspection.report(flaw));
    }
}

fn of_row(task: &Task, place: &str) -> Vec<Finding> {
    let test_patch = task.verifier().tests.get("test.patch");
    let test_patch = test_patch.as_ref().map(|file| file.bytes.as_slice());
    let unreadable = [("patch", task.reference().patch()), ("test_patch", test_patch)]
        .into_iter()
        .filter_map(|(field, bytes)| Some(format!("{field} is not a patch: {}", patch::files(bytes?).err()?)));
    let empty = task.prompt().trim().is_empty().then(|| "problem_statement is empty".to_owned());
    empty
        .into_iter()
        .chain(unreadable)
        .map(|problem| FindingKind::INVALID_TASK.blocker(format!("{place}: {problem}.")))
        .collect()
}

fn of_folder(inspection: &Inspection) -> Vec<Finding> {
    let (task, folder, mut flaws) = (inspection.task, &inspection.entry.folder, Vec::new());
    let mut flaw = |name: &str, problem: &str, location| {
        flaws.push(
            FindingKind::INVALID_TASK.blocker(format!("{} {problem}.", folder.join(name).display())).at(location),
        );
    };
    if task.prompt().trim().is_empty() {
        flaw("instruction.md", "is empty", inspection.locate("instruction.md", |_| false));
    }
    let (image, repository) = (&task.environment.image, &task.environment.repository);
    let has_image = image.name.is_some() || image.context.is_some() || task.environment.compose.is_some();
    if !has_image && repository.bundled.is_none() && repository.url.is_none() {
        flaw("environment/Dockerfile", "is missing, and task.toml names no docker_image", None);
    }

    for step @ Step { verifier, reference, .. } in task.steps() {
        for (kind, files) in [("tests", &verifier.tests), ("solution", &reference.files)] {
            for (name, file) in files.files() {
                if let Some((problem, line)) = problem_of(&name, &file.bytes) {
                    let path = path_in_step(folder, step, &format!("{kind}/{name}"));
                    flaw(&path, &problem, Some(Location { file: path.clone(), line }));
                }
            }
        }
    }

    // An image that is named need not be built from what is here.
    // Compose may build it from another folder.
    let plain = task.environments().filter(|environment| environment.compose.is_none());
    let unnamed = plain.map(|environment| &environment.image).filter(|image| image.name.is_none());
    for context in unnamed.flat_map(|image| &image.context).dedup() {
        let source = files::read_text(&context.join("Dockerfile")).unwrap_or_default();
        for copied in dockerfile::copied_files(&source).filter(|copied| !context.join(copied).exists()) {
            let copies_it = |line: &str| dockerfile::copied_files(line).contains(&copied);
            let location = inspection.locate(&inspection.dockerfile_in(context), copies_it);
            let path = format!("{}/{copied}", files::name(context));
            flaw(&path, "is missing, and the Dockerfile beside it copies it", location);
        }
    }
    flaws
}

/// Gives what is wrong with a file, and the line if one is to blame.
fn problem_of(name: &str, bytes: &[u8]) -> Option<(String, Option<usize>)> {
    let (is_script, is_patch) =
        (["test.sh", Reference::SCRIPT].contains(&name), ["test.patch", Reference::PATCH].contains(&name));
    let first_line = bytes.split(|&byte| byte == b'\n').next()?;
    if (is_script || is_patch) && bytes.trim_ascii().is_empty() {
        Some(("is empty".into(), None))
    } else if is_script && first_line.starts_with(b"#!") && first_line.ends_with(b"\r") {
        Some(("has Windows line ends, so it cannot start".into(), Some(1)))
    } else if name == "config.json" {
        let error = serde_json::from_str::<IgnoredAny>(&text::decode(bytes)).err()?;
        Some((format!("is not valid JSON: {error}"), Some(error.line())))
    } else {
        Some((format!("is not a patch: {}", is_patch.then(|| patch::files(bytes))?.err()?), None))
    }
}
