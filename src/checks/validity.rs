//! Finds files of a task that exist but cannot work.

use std::path::Path;

use super::{Check, Inspection, Needs, part};
use crate::input::tasks::dockerfile;
use crate::model::{FindingKind, Reference, Task};
use crate::util::{files, patch, text};

pub struct Validity;

impl Check for Validity {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    fn needs(&self) -> Needs {
        Needs::Files
    }

    fn read(&self, inspection: &mut Inspection) {
        let Inspection { task, entry, .. } = *inspection;
        let flaws = if entry.is_harbor() { of_folder(task, &entry.folder) } else { of_row(task, &entry.place()) };
        flaws.into_iter().for_each(|flaw| inspection.report(FindingKind::INVALID_TASK.blocker(flaw)));
    }
}

fn of_row(task: &Task, place: &str) -> Vec<String> {
    let test_patch = task.verifier().tests.get("test.patch").map(|file| file.bytes.as_slice());
    let unreadable = [("patch", task.reference().patch()), ("test_patch", test_patch)]
        .into_iter()
        .filter_map(|(field, bytes)| Some(format!("{field} is not a patch: {}", patch::files(bytes?).err()?)));
    let empty = task.prompt().trim().is_empty().then(|| "problem_statement is empty".to_owned());
    empty.into_iter().chain(unreadable).map(|problem| format!("{place}: {problem}.")).collect()
}

fn of_folder(task: &Task, folder: &Path) -> Vec<String> {
    let mut flaws = Vec::new();
    let mut flaw = |name: &str, problem: &str| flaws.push(format!("{} {problem}.", folder.join(name).display()));
    if task.prompt().trim().is_empty() {
        flaw("instruction.md", "is empty");
    }
    let (image, repository) = (&task.environment.image, &task.environment.repository);
    if image.name.is_none() && image.context.is_none() && repository.bundled.is_none() && repository.url.is_none() {
        flaw("environment/Dockerfile", "is missing, and task.toml names no docker_image");
    }

    let tests = task.verifier().tests.iter().map(|(name, file)| (format!("tests/{name}"), &file.bytes));
    for (name, bytes) in
        tests.chain(task.reference().files.iter().map(|(name, file)| (format!("solution/{name}"), &file.bytes)))
    {
        let problem = match name.split_once('/').map_or("", |(_, name)| name) {
            "test.sh" | Reference::SCRIPT | Reference::PATCH | "test.patch" if bytes.trim_ascii().is_empty() => {
                Some("is empty".into())
            }
            "test.sh" | Reference::SCRIPT if starts_with_crlf_shebang(bytes) => {
                Some("has Windows line ends, so it cannot start".into())
            }
            Reference::PATCH | "test.patch" => {
                patch::files(bytes).err().map(|error| format!("is not a patch: {error}"))
            }
            "config.json" => serde_json::from_str::<serde::de::IgnoredAny>(&text::decode(bytes))
                .err()
                .map(|error| format!("is not valid JSON: {error}")),
            _ => None,
        };
        problem.iter().for_each(|problem| flaw(&name, problem));
    }

    let separate = task.verifier().separate.iter().map(|separate| &separate.environment.image);
    // An image that is named need not be built from what is here.
    let mut contexts: Vec<_> = [image]
        .into_iter()
        .chain(separate)
        .filter(|image| image.name.is_none())
        .flat_map(|image| &image.context)
        .collect();
    contexts.dedup();
    for context in contexts {
        let source = files::read_text(&context.join("Dockerfile")).unwrap_or_default();
        for copied in dockerfile::copied_files(&source).filter(|copied| !context.join(copied).exists()) {
            flaw(&format!("{}/{copied}", files::name(context)), "is missing, and the Dockerfile beside it copies it");
        }
    }
    flaws
}

fn starts_with_crlf_shebang(script: &[u8]) -> bool {
    script.starts_with(b"#!") && script.split(|&byte| byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"))
}
