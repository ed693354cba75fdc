//! Finds the files by which a task is graded, for tasks whose result is not code.

use std::collections::HashSet;

use anyhow::Result;

use crate::input::hidden;
use crate::model::{File, Language, OutputFile, Task};
use crate::runner::TaskRunner;
use crate::util::patch::{self, split};
use crate::util::text::pattern;

/// A task that fills a folder with more files treats them all alike.
const MAX_OUTPUTS: usize = 20;

/// Gives the files that the reference writes and that the task names. Others are only steps on the way.
pub fn graded(runner: &TaskRunner) -> Result<Vec<OutputFile>> {
    let task = runner.task;
    let patched = patch::files(task.reference().patch().unwrap_or_default()).unwrap_or_default();
    if patched.iter().any(|diff| Language::of_path(&diff.path).is_some()) {
        return Ok(Vec::new());
    }
    let tests: String =
        hidden::test_code(task).into_iter().chain(hidden::scripts(task)).map(|(_, text)| text).collect();
    let (prompt, mut outputs) = (task.prompt(), runner.outputs()?);
    let installed = pattern!(r"^/(usr|var|run|opt|etc)/|/(\.\w+|site-packages|node_modules|target)/");
    let is_named = |file: &OutputFile| {
        let name = split(&file.path).1;
        let by_name = name.contains('.') && !installed.is_match(&file.path);
        [&prompt, &tests].into_iter().any(|text| mentions(text, &file.path) || by_name && mentions(text, name))
    };
    if outputs.iter().any(is_named) {
        outputs.retain(is_named);
    } else {
        // The prompt may name only the folder that is to be filled.
        let folder_is_named = |file: &OutputFile| mentions(&prompt, split(&file.path).0.trim_end_matches('/'));
        outputs.retain(|file| file.is_new && file.path.matches('/').count() > 2 && folder_is_named(file));
    }
    outputs.truncate(MAX_OUTPUTS);
    Ok(outputs)
}

/// Tells whether the text holds this path, and not merely a longer name of which it is a part.
pub fn mentions(text: &str, path: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let stands_alone = |(at, _)| !text[..at].ends_with(continues) && !text[at + path.len()..].starts_with(continues);
    !path.is_empty() && text.match_indices(path).any(stands_alone)
}

/// Finds the verifier's file that says what the output says, perhaps in another layout.
pub fn answer_key(task: &Task, output: &OutputFile) -> Option<(String, File)> {
    let words = |text: &str| -> HashSet<String> {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
    };
    let text = output.text.as_deref()?;
    let written = words(text);
    let likeness = |file: &File| {
        let held = words(std::str::from_utf8(&file.bytes).unwrap_or_default());
        100 * held.intersection(&written).count() / held.union(&written).count().max(1)
    };
    let of_like_size = hidden::data(task).filter(|(_, file)| file.bytes.len() <= 10 * text.len());
    let scored = of_like_size.map(|(name, file)| (likeness(&file), name, file));
    scored
        .filter(|(percent, ..)| *percent >= 80)
        .max_by_key(|(percent, ..)| *percent)
        .map(|(_, name, file)| (name, file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_inside_a_longer_one_is_not_mentioned() {
        let prompt = "Read `/app/raw_data.csv`, and write out.json.";
        assert_eq!(
            ["raw_data.csv", "data.csv", "out.json", "out.js"].map(|it| mentions(prompt, it)),
            [true, false, true, false]
        );
    }
}
