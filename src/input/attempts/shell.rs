//! Enough of the shell's grammar to tell commands from the text that they carry.

use std::iter::Peekable;
use std::mem;
use std::str::Chars;

#[derive(Debug, Default, PartialEq)]
pub struct Command {
    pub words: Vec<String>,
    /// Files that its output goes to, and whether each is replaced.
    pub outputs: Vec<(String, bool)>,
    /// Its here-document.
    pub input: String,
}

/// What the next word is.
#[derive(Clone, Copy, Default)]
enum Role {
    #[default]
    Argument,
    Output {
        replaces: bool,
    },
    Delimiter,
}

#[derive(Default)]
struct Parser {
    done: Vec<Command>,
    command: Command,
    word: String,
    role: Role,
    /// The here-documents that start on the next line: their commands' numbers, and their last lines.
    documents: Vec<(usize, String)>,
}

pub fn commands(script: &str) -> Vec<Command> {
    let (mut parser, mut rest) = (Parser::default(), script.chars().peekable());
    while let Some(c) = rest.next() {
        match c {
            '\\' => parser.word.extend(rest.next().filter(|c| *c != '\n')),
            '\'' | '"' => parser.quoted(c, &mut rest),
            '#' if parser.word.is_empty() => while rest.next_if(|c| *c != '\n').is_some() {},
            '>' | '<' => parser.redirection(c, &mut rest),
            ';' | '&' | '|' | '(' | ')' | '`' => parser.end_command(),
            '\n' => parser.end_line(&mut rest),
            c if c.is_whitespace() => parser.end_word(),
            c => parser.word.push(c),
        }
    }
    parser.end_command();
    parser.done.retain(|command| *command != Command::default());
    parser.done
}

impl Parser {
    fn quoted(&mut self, quote: char, rest: &mut Peekable<Chars>) {
        while let Some(c) = rest.next().filter(|c| *c != quote) {
            self.word.extend(if c == '\\' && quote == '"' { rest.next() } else { Some(c) });
        }
    }

    fn redirection(&mut self, sign: char, rest: &mut Peekable<Chars>) {
        if ["1", "2"].contains(&self.word.as_str()) {
            self.word.clear();
        }
        self.end_word();
        let is_double = rest.next_if_eq(&sign).is_some();
        if rest.next_if_eq(&'&').is_some() {
            rest.next();
        } else if sign == '>' {
            self.role = Role::Output { replaces: !is_double };
        } else if is_double && rest.next_if_eq(&'<').is_none() {
            rest.next_if_eq(&'-');
            self.role = Role::Delimiter;
        }
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            let word = mem::take(&mut self.word);
            match mem::take(&mut self.role) {
                Role::Argument => self.command.words.push(word),
                Role::Output { replaces } => self.command.outputs.push((word, replaces)),
                Role::Delimiter => self.documents.push((self.done.len(), word)),
            }
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.done.push(mem::take(&mut self.command));
    }

    fn end_line(&mut self, rest: &mut Peekable<Chars>) {
        self.end_command();
        for (number, end) in mem::take(&mut self.documents) {
            let mut line = || rest.peek().is_some().then(|| rest.take_while(|c| *c != '\n').collect::<String>());
            let lines: Vec<_> = std::iter::from_fn(&mut line).take_while(|line| line.trim() != end).collect();
            if let Some(command) = self.done.get_mut(number) {
                command.input = lines.join("\n");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_comments_and_here_documents_hold_no_commands() {
        let script = "cat <<'E' > a.py # git log\nx > 1; it's\nE\ngrep 'a; b' \\\n \"c\\\"\" 2>&1 | tee >>log";
        let command = |words: &[&str], outputs: &[(&str, bool)], input: &str| Command {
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
}
