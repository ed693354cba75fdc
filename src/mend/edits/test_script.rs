//! Finds the commands in a verifier's `test.sh` that run the submitted code.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use tree_sitter::{Node, Parser};

use crate::mend::draft::{Draft, TEST_SCRIPT};
use crate::util::text::pattern;

/// These programs run the command that follows their own options.
const WRAPPERS: [&str; 6] = ["timeout", "env", "nice", "stdbuf", "xvfb-run", "time"];

pub struct TestScript {
    pub text: String,
    /// These come in the order of the text.
    pub commands: Vec<TestedCommand>,
    /// The outermost statements that have their lines to themselves, and are no condition, loop or function.
    plain_statements: Vec<Range<usize>>,
}

pub struct TestedCommand {
    /// Where a program that is to run this command can be put.
    pub start: usize,
    /// The start of the line on which its outermost statement begins.
    pub statement: usize,
}

impl TestScript {
    pub fn of(draft: &Draft) -> Result<Self> {
        let text = draft
            .read(TEST_SCRIPT)
            .context("the benchmark's own harness runs the tests, and the task has no test.sh")?;
        let is_shell = !text.starts_with("#!") || pattern!(r"\A#!.*\b(ba|da)?sh\b").is_match(&text);
        ensure!(is_shell, "test.sh is no shell script");
        // A program that writes the reward is the grader, and must stay able to.
        let is_grader = |word: &str| {
            let source = word.split_once("/tests/").and_then(|(_, name)| draft.read(&format!("tests/{name}")));
            source.is_some_and(|it| pattern!(r"reward\.(txt|json)").is_match(&it)) && !word.ends_with("/run_guarded.sh")
                || word.ends_with("/restore_files.sh")
        };
        Self::parse(text, &is_grader)
    }

    pub fn parse(text: String, is_grader: &dyn Fn(&str) -> bool) -> Result<Self> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into())?;
        let tree = parser.parse(&text, None).filter(|tree| !tree.root_node().has_error());
        let root = tree.as_ref().context("test.sh cannot be parsed")?.root_node();
        let is_plain = |node: &Node| {
            let kinds = ["command", "pipeline", "list", "redirected_statement", "declaration_command"];
            kinds.contains(&node.kind())
                && node.start_position().column == 0
                && pattern!(r"\A[ \t]*(#|\n|\z)").is_match(&text[node.end_byte()..])
        };
        let plain_statements = root.children(&mut root.walk()).filter(is_plain).map(|it| it.byte_range()).collect();
        Ok(Self { commands: tested_commands(root, &text, is_grader), plain_statements, text })
    }

    /// Gives the plain statements that come before any submitted code runs.
    pub fn setup(&self) -> Result<Vec<Range<usize>>> {
        let end = self.first_command()?.statement;
        Ok(self.plain_statements.iter().filter(|statement| statement.end <= end).cloned().collect())
    }

    /// Gives the position after the line that names the shell.
    pub fn start(&self) -> usize {
        if self.text.starts_with("#!") { self.text.find('\n').map_or(self.text.len(), |end| end + 1) } else { 0 }
    }

    pub fn first_command(&self) -> Result<&TestedCommand> {
        self.commands.first().context("no command in test.sh is known to run the tests apart from the grading")
    }
}

fn tested_commands(root: Node, text: &str, is_grader: &dyn Fn(&str) -> bool) -> Vec<TestedCommand> {
    let source = |node: Node| text[node.byte_range()].trim_matches(['"', '\'']);
    let definitions = descendants(root).into_iter().filter(|node| node.kind() == "function_definition");
    let functions = definitions.filter_map(|node| node.child_by_field_name("name")).map(source).collect_vec();

    let mut found = Vec::new();
    for statement in root.children(&mut root.walk()) {
        for command in descendants(statement).into_iter().filter(|node| node.kind() == "command" && runs_alone(*node)) {
            let mut cursor = command.walk();
            let nodes = command
                .child_by_field_name("name")
                .into_iter()
                .chain(command.children_by_field_name("argument", &mut cursor))
                .collect_vec();
            let words = nodes.iter().copied().map(source).collect_vec();
            let runs_from =
                |at: &usize| runs_submitted_code(&words[*at..]) && !words.iter().any(|word| is_grader(word));
            // A function may only look for a program, so there the program must have an argument.
            let inner = || (1..words.len().saturating_sub(1)).find(runs_from);
            let first = match words.first() {
                Some(name) if functions.contains(name) || *name == "exec" => inner(),
                Some(name) if WRAPPERS.contains(name) => (1..words.len()).find(runs_from).map(|_| 0),
                _ => Some(0).filter(runs_from),
            };
            let statement = text[..statement.start_byte()].rfind('\n').map_or(0, |end| end + 1);
            found.extend(first.map(|at| TestedCommand { start: nodes[at].start_byte(), statement }));
        }
    }
    found
}

fn runs_submitted_code(words: &[&str]) -> bool {
    pattern!(
        r"^(\S*/)?(pytest|py\.test|tox|jest|vitest|mocha|rspec|phpunit|ctest|npx|uvx",
        r"|go (test|run)|cargo (test|nextest|run)|(npm|yarn|pnpm|bun|deno) (test|run|exec)|(uv|poetry) run",
        r"|(make|mvn|gradle|gradlew)( \S+)* (test|check)|python[\d.]*( -\w+)* -m (pytest|unittest)|node --test",
        r"|(python[\d.]*|node|bash|sh)( -[^c ]\S*)* [^- ]\S*\.(py|[cm]?js|sh)|[^/ ]+\.sh)( |$)"
    )
    .is_match(&words.join(" "))
}

/// A command that runs beside another is left alone, because ending the processes of one would end the other too.
fn runs_alone(command: Node) -> bool {
    let is_beside = |node: Node| {
        let is_piped_into = node.prev_sibling().is_some_and(|it| ["|", "|&"].contains(&it.kind()));
        is_piped_into || node.next_sibling().is_some_and(|it| it.kind() == "&") || node.kind() == "process_substitution"
    };
    !std::iter::successors(Some(command), Node::parent).any(is_beside)
}

fn descendants(top: Node) -> Vec<Node> {
    let (mut all, mut waiting) = (Vec::new(), vec![top]);
    while let Some(node) = waiting.pop() {
        all.push(node);
        waiting.extend(node.children(&mut node.walk()).collect_vec().into_iter().rev());
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Puts `%` before each command that was found.
    fn marked(script: &str) -> String {
        let commands = TestScript::parse(script.into(), &|word| word.ends_with("grader.py")).unwrap().commands;
        commands.iter().rev().fold(script.to_owned(), |text, it| format!("{}%{}", &text[..it.start], &text[it.start..]))
    }

    #[test]
    fn the_commands_that_run_tests_are_found() {
        for expected in [
            "A='-p x' %bash /app/test.sh base",
            "{ %go test -json ./a\n %go test . ; } 2>/dev/null | tee log | python3 /tests/report.py",
            "if %python3 -I -B /tests/run.py && [ -s r ]; then echo 1; fi",
            "log() { \"$@\"; }; log pytest; log %cargo nextest run",
            "%timeout 30 python -m pytest -q",
            "%uvx \\\n  --with a==1 pytest /tests/test_outputs.py",
            "out=$(%./run.sh)",
        ] {
            assert_eq!(marked(&expected.replace('%', "")), expected);
        }
    }

    #[test]
    fn the_grader_and_all_else_are_left_alone() {
        for script in [
            "python3 /tests/grader.py grade",
            "# pytest\necho go test; command -v pytest; pip install pytest; go env GOPATH",
            "cat <<END\npytest\nEND",
            "python3 -c 'import x.py'; bash -c a.sh",
            "node server.js &\ncurl x | sh",
        ] {
            assert_eq!(marked(script), script);
        }
    }
}
