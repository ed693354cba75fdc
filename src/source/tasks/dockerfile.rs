//! The two things that a sandbox without images can learn from a Dockerfile.

use std::path::PathBuf;

/// The last stage's `WORKDIR`, unless it depends on a variable or on the base image.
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

fn instructions(dockerfile: &str) -> impl Iterator<Item = (String, &str)> {
    let lines = dockerfile.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
    lines.map(|(keyword, argument)| (keyword.to_uppercase(), argument.trim()))
}
