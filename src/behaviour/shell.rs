//! Splits a shell script into commands, so that quoted text and here-documents are not mistaken for commands.

use std::mem;

use itertools::Itertools;

use crate::util::text::pattern;

#[derive(Debug, Default, PartialEq)]
pub struct ShellCommand {
    pub words: Vec<String>,
    /// The files that its output goes to, and whether each is replaced.
    pub outputs: Vec<(String, bool)>,
    /// The text of its here-document.
    pub input: String,
}

pattern!(
    TOKEN = r"(?s)(?<ignored>#[^\n]*|\\\n|[12]?(>>?|<)&.?)",
    r"|[12]?(?<redirection>>>?|<<<|<<-?|<)",
    r"|(?<separator>[;&|()`\n])",
    r#"|(\\.|'[^']*'?|"(\\.|[^"\\])*"?|[^\s;&|()`<>'"\\])+"#
);

pub fn commands(mut script: &str) -> Vec<ShellCommand> {
    let (mut commands, mut command, mut redirection) = (Vec::new(), ShellCommand::default(), None);
    // These here-documents start on the next line. Each has its command's position and its delimiter.
    let mut documents = Vec::new();
    while let Some(token) = TOKEN.captures(script) {
        script = &script[token.get_match().end()..];
        if token.name("separator").is_some() {
            commands.push(mem::take(&mut command));
        } else if let Some(sign) = token.name("redirection") {
            redirection = Some(sign.as_str());
        } else if token.name("ignored").is_none() {
            let word = shlex::split(&token[0]).map_or_else(|| token[0].to_owned(), |parts| parts.concat());
            match redirection.take() {
                Some(sign @ (">" | ">>")) => command.outputs.push((word, sign == ">")),
                Some("<<" | "<<-") => documents.push((commands.len(), word)),
                _ => command.words.extend(Some(word).filter(|word| !word.is_empty())),
            }
        }
        if &token[0] == "\n" {
            for (position, delimiter) in documents.drain(..) {
                let lines = script.split_inclusive('\n').inspect(|line| script = &script[line.len()..]);
                let lines = lines.take_while(|line| line.trim() != delimiter);
                commands[position].input = lines.map(|line| line.trim_end_matches('\n')).join("\n");
            }
        }
    }
    commands.push(command);
    commands.retain(|command| *command != ShellCommand::default());
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_comments_and_here_documents_hold_no_commands() {
        let script = "cat <<'E' > a.py # git log\nx > 1; it's\nE\ngrep 'a; b' \\\n \"c\\\"\" 2>&1 | tee >>log";
        let command = |words: &[&str], outputs: &[(&str, bool)], input: &str| ShellCommand {
            words: words.iter().map(|word| word.to_string()).collect(),
            outputs: outputs.iter().map(|(path, replaces)| (path.to_string(), *replaces)).collect(),
            input: input.into(),
        };
        assert_eq!(
            commands(script),
            [
                command(&["cat"], &[("a.py", true)], "x > 1; it's"),
                command(&["grep", "a; b", "c\""], &[], ""),
                command(&["tee"], &[("log", false)], "")
            ]
        );
    }

    #[test]
    fn a_script_that_is_cut_short_keeps_its_commands() {
        for script in ["ls; echo 'é; pwd", "ls; cat <<E\né; pwd", "ls; cat <<", "ls; echo \\", "ls; echo \"\\"] {
            assert_eq!(commands(script).len(), 2, "{script}");
        }
    }
}
