//! Names a judge that is a shell command, without the arguments and folders that can hold keys and private paths.

use std::path::Path;

use itertools::{Itertools, chain};

use crate::model::Digest;
use crate::util::text::pattern;

const SCRIPT_EXTENSIONS: &str = "sh bash zsh py js mjs cjs ts mts rb pl php lua go java jar r jl awk jq";

/// Gives the program, the scripts that it runs and any model that it names. Code that is written out in the command has
/// no name, so a digest of the command tells it from other code.
pub fn describe(command: &str) -> String {
    let command_itself = pattern!(r#"^\s*cd\s+("[^"]*"|'[^']*'|\S+?)\s*(&&|;)"#).replace(command, "");
    let is_preamble = |word: &String| word.contains('=') || ["env", "exec"].contains(&word.as_str());
    let words = shlex::Shlex::new(&command_itself).skip_while(is_preamble).collect_vec();
    let details = words.iter().tuple_windows().filter_map(|(before, word)| {
        let model = word.strip_prefix("--model=").or((before == "--model").then_some(word));
        let is_file = has_script_extension(word.as_ref()) || is_interpreter(before) && !word.starts_with('-');
        let detail = match model {
            Some(model) => format!("--model {model}"),
            None if before == "-m" => format!("-m {word}"),
            None => is_file.then(|| file_name(word))?,
        };
        pattern!(r"^(--?\w+ [\w./:-]+|[\w.-]+)$").is_match(&detail).then_some(detail)
    });
    let (program, details) = (words.first().map(file_name).unwrap_or_default(), details.collect_vec());
    let digest = (details.is_empty() && is_interpreter(&program)).then(|| format!("#{:.8}", Digest::of(command)));
    chain!([program], details, digest).join(" ")
}

pub fn is_interpreter(word: &str) -> bool {
    pattern!(r"(^|/)((ba|da|z)?sh|source|python[0-9.]*|node|ruby|perl)$").is_match(word)
}

pub fn has_script_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SCRIPT_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
}

pub(super) fn file_name(path: impl AsRef<Path>) -> String {
    path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_names_scripts_and_models_but_no_key_or_folder() {
        for (command, expected) in [
            ("KEY=sk-1 /home/me/bin/ask --token sk-2", "ask"),
            ("python3 -u /home/me/judge.py --key sk-1", "python3 judge.py"),
            ("cd '/home/me/a b' && env KEY=sk-1 sh ask | tee log", "sh ask"),
            ("python3 -m judges.strict --key=sk-1.py", "python3 -m judges.strict"),
            ("uv run judge.py --model=vendor/large-2", "uv judge.py --model vendor/large-2"),
            ("llm -m large --key sk-1", "llm -m large"),
        ] {
            assert_eq!(describe(command), expected);
        }
        let [one, other] = ["python3 -c 'ask(\"sk-1\")'", "python3 -c 'pass'"].map(describe);
        assert!(one != other && pattern!("^python3 #[0-9a-f]{8}$").is_match(&one), "{one}");
    }
}
