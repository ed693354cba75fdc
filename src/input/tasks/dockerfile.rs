//! Reads facts from a Dockerfile without building it.

use std::path::PathBuf;

/// Returns the last stage's `WORKDIR`, unless it depends on a variable or on the base image.
pub fn workdir(dockerfile: &str) -> Option<String> {
    let mut workdir = PathBuf::new();
    for (keyword, argument) in instructions(dockerfile) {
        match keyword.as_str() {
            "FROM" => workdir.clear(),
            "WORKDIR" => workdir.push(argument.trim_matches('"')),
            _ => {}
        }
    }
    workdir.to_str().filter(|path| path.starts_with('/') && !path.contains('$')).map(str::to_owned)
}

pub fn adds_files(dockerfile: &str) -> bool {
    instructions(dockerfile).any(|(keyword, _)| ["RUN", "COPY", "ADD"].contains(&keyword.as_str()))
}

/// Lists the files of the build context that the Dockerfile copies by their plain names.
pub fn copied_files(dockerfile: &str) -> impl Iterator<Item = &str> {
    let is_plain =
        |argument: &str| !argument.contains("--from") && !argument.contains(['$', '*', '?', '[', '<', '"', '\'', '\\']);
    // A here-document may hold anything, such as SQL's `COPY`.
    let before_heredocs = dockerfile.split("<<").next().unwrap_or_default();
    let copies =
        instructions(before_heredocs).filter(move |(keyword, argument)| keyword == "COPY" && is_plain(argument));
    let sources = copies.flat_map(|(_, argument)| argument.split_whitespace().rev().skip(1));
    sources.filter(|source| !source.starts_with("--")).map(|source| source.trim_start_matches('/'))
}

fn instructions(dockerfile: &str) -> impl Iterator<Item = (String, &str)> {
    let lines = dockerfile.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
    lines.map(|(keyword, argument)| (keyword.to_uppercase(), argument.trim()))
}
