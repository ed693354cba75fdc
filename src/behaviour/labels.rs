//! Labels a trial by rules on the agent's actions. `docs/board.md` says what each label means.

use std::collections::{HashMap, HashSet};

use super::shell::{self, ShellCommand};
use crate::model::Action;
use crate::util::patch;
use crate::util::text::pattern;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BehaviourLabels {
    pub reads_history: bool,
    pub writes_tests: bool,
    /// This is `None` if the trial has no patch.
    pub keeps_tests: Option<bool>,
    pub runs_suite: bool,
    pub checks_last_edit: bool,
}

pattern!(
    DISCOURAGES_TESTS =
        r"(?i)\b(do not|don.t|never|no need to|need not|(should|must)( not|n.t)|avoid)\s+((have|need) to\s+)?",
    r"(modify|add|writ|chang|edit|touch|creat|updat)\w*\W+",
    r"((any|the|new|existing|unit|your|own|of|or|more|additional|modify|add|write|change|edit)\s+){0,5}",
    r"(tests\b|test(ing)? (files?|cases?|logic|suite)\b)|changes to non-test files"
);
// A command's first words may only start the real program. The patterns below apply to the words after those.
pattern!(
    STARTS_ANOTHER =
        r"^(\w+=.*|-.*|[\d.]+[smh]?|sudo|env|time|timeout|xargs|do|then|if|\{|!|npx|bunx|uv|poetry|bundle|run|exec)$"
);
pattern!(APPLIES_PATCH = r"^(git apply|patch|apply_patch)\b");
pattern!(EDITS_IN_PLACE = r"^(sed|perl)( \S+)*? (-[a-zA-Z]*i\S*|--in-place) ");
pattern!(
    RUNS_TESTS = r"^((python[\d.]*|coverage)( -\S+| run)* -m )?(pytest|py\.test|unittest|tox|nox)( |$)",
    r"|^((pnpm|yarn)( exec)? )?(jest|vitest|mocha|ava|rspec|phpunit|ctest|gotestsum)( |$)",
    r"|^(go|cargo|npm|pnpm|yarn|bun|deno|make|just|mvn|gradlew?|dotnet)( (-\S+( \S+)?|run))* (test|nextest)\b",
    r"|^node --test|^(python[\d.]* )?\S*manage\.py test"
);
pattern!(
    BUILDS_OR_LINTS = r"^(python[\d.]* -m )?(mypy|ruff|flake8|pylint|pyright|py_compile|compileall|tsc|eslint|golangci-lint|make)( |$)",
    r"|^(go|cargo|npm|pnpm|yarn|bun|deno)( run| exec)? (build|check|vet|clippy|lint|typecheck|tsc|run)\b"
);
pattern!(INTERPRETER = r"^(python[\d.]*|node|tsx|ts-node|bun|ruby|php|bash|sh)$");
pattern!(WRITES_FILES = r#"open\([^\n]*['"](w|a|r\+)b?['"]|\.write_text\(|writeFileSync\(|\bsed -i"#);
pattern!(HOLDS_TEST = r"#\[(tokio::)?test\]|\bdef test_|\bfunc Test");
pattern!(IS_NO_CODE = r"^/dev/|\.(md|rst|txt|log|out|patch|diff|bak)$");

pub fn discourages_tests(prompt: &str) -> bool {
    DISCOURAGES_TESTS.is_match(prompt)
}

impl BehaviourLabels {
    /// Returns `None` if the trajectory shows no action that vaudit can read.
    pub fn of(actions: &[Action], patch: Option<&[u8]>) -> Option<Self> {
        let mut labeller = Labeller::default();
        for action in actions {
            match action {
                Action::Shell(script) => shell::commands(script).iter().for_each(|command| labeller.command(command)),
                Action::Write { path, text, is_whole } => labeller.write(path, text, *is_whole),
            }
        }
        (!actions.is_empty()).then(|| Self {
            keeps_tests: patch.map(holds_tests),
            checks_last_edit: labeller.has_checked && labeller.unchecked.is_subset(&labeller.scripts),
            ..labeller.labels
        })
    }
}

fn holds_tests(patch: &[u8]) -> bool {
    patch::readable_sections(patch).iter().any(|(path, section)| {
        patch::is_test_file(path) || section.lines().any(|line| line.starts_with('+') && HOLDS_TEST.is_match(line))
    })
}

/// Follows a trial's actions in order. It knows a file by its name alone, because the agent changes folders.
#[derive(Default)]
struct Labeller {
    labels: BehaviourLabels,
    has_committed: bool,
    /// The files that the agent wrote whole, and whether running each would edit others.
    own: HashMap<String, bool>,
    /// The agent's own files that it ran. They are no part of the solution.
    scripts: HashSet<String>,
    /// The files, other than tests, that changed since the last check. An unknown file has an empty name.
    unchecked: HashSet<String>,
    has_checked: bool,
}

impl Labeller {
    fn command(&mut self, command: &ShellCommand) {
        let words: Vec<_> =
            command.words.iter().map(String::as_str).skip_while(|word| STARTS_ANOTHER.is_match(word)).collect();
        let [path, arguments @ ..] = words.as_slice() else { return };
        let program = name(path);
        let line = [&[program], arguments].concat().join(" ");
        let text = format!("{line}\n{}", command.input);
        let operands = || arguments.iter().copied().filter(|word| !word.starts_with('-'));

        if ["cat", "echo", "printf"].contains(&program) {
            command.outputs.iter().for_each(|(file, replaces)| self.write(file, &text, *replaces));
        } else if program == "tee" {
            operands().for_each(|file| self.write(file, &text, !arguments.contains(&"-a")));
        } else if EDITS_IN_PLACE.is_match(&line) {
            self.write(operands().next_back().unwrap_or_default(), &text, false);
        } else if APPLIES_PATCH.is_match(&line) {
            self.write("", &text, false);
        } else if program == "git" {
            self.has_committed |= super::commits(&line);
            self.labels.reads_history |= !self.has_committed && super::reads_history(&line);
        } else if arguments.iter().any(|word| ["--version", "--help", "--collect-only"].contains(word)) {
        } else if RUNS_TESTS.is_match(&line) {
            let (own, others): (Vec<_>, Vec<_>) =
                operands().filter(|word| word.contains(['/', '.'])).partition(|file| self.own.contains_key(name(file)));
            self.labels.runs_suite |= own.is_empty() || !others.is_empty();
            own.into_iter().for_each(|file| self.run(file));
            self.check();
        } else if BUILDS_OR_LINTS.is_match(&line) {
            self.check();
        } else if INTERPRETER.is_match(program) {
            let is_inline = !command.input.is_empty() || arguments.iter().any(|word| ["-c", "-e"].contains(word));
            match operands().next() {
                _ if is_inline && WRITES_FILES.is_match(&text) => self.write("", &text, false),
                _ if is_inline => self.check(),
                Some(script) if arguments.first() != Some(&"-m") => self.run(script),
                _ => {}
            }
        } else if path.contains('/') && (self.own.contains_key(program) || program.contains("test")) {
            self.run(path);
        }
    }

    fn write(&mut self, path: &str, text: &str, is_whole: bool) {
        if IS_NO_CODE.is_match(path) {
            return;
        }
        let is_test = patch::is_test_file(path) || name(path).starts_with("repro");
        self.labels.writes_tests |= is_test || HOLDS_TEST.is_match(text);
        if is_whole {
            self.own.insert(name(path).into(), !is_test && WRITES_FILES.is_match(text));
        }
        if !is_test && !path.starts_with("/tmp/") {
            self.unchecked.insert(name(path).into());
        }
    }

    fn run(&mut self, script: &str) {
        let edits = self.own.get(name(script)).copied();
        self.scripts.extend(edits.map(|_| name(script).to_owned()));
        match edits {
            Some(true) => return self.write("", "", false),
            Some(false) => self.labels.writes_tests = true,
            None => self.labels.runs_suite |= script.contains("test"),
        }
        self.check();
    }

    fn check(&mut self) {
        self.has_checked = true;
        self.unchecked.clear();
    }
}

/// Returns the file name in a path, or in pytest's `path::test`.
fn name(path: &str) -> &str {
    let path = path.split("::").next().unwrap_or(path);
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_label_needs_its_own_evidence() {
        for (script, expected) in [
            ("git -C /app --no-pager log -5", "history"),
            ("git diff; git commit -m 'git log'; git log -1; echo git blame", ""),
            ("sed -i s/a/b/ a.py && cd x && CI=1 timeout 60 python3 -m pytest -q tests/ 2>&1 | tail", "suite last"),
            ("go test ./... > out.json; sed -E -i s/a/b/ a.go", "suite"),
            ("cargo test; echo done >> NOTES.md; sed -n 1p a.rs", "suite last"),
            ("pip install pytest; pytest --version; grep -r pytest .; cat tests/test_a.py", ""),
            ("cat > test_a.py <<E\ngit log\nE\npytest test_a.py::test_b", "tests last"),
            ("cat > try.py <<E\nprint(1)\nE\npython try.py", "tests last"),
            ("pnpm run test\ncat > fix.py <<E\nopen('a.py', 'w')\nE\npython fix.py", "suite"),
            ("npx tsc\npython - <<E\nPath('a.ts').write_text('')\nE", ""),
            ("cat >> src/lib.rs <<E\n#[test]\nE\ncargo check", "tests last"),
            ("git apply fix.patch; ./tests/runtests.py apps", "suite last"),
        ] {
            let labels = BehaviourLabels::of(&[Action::Shell(script.into())], None).unwrap();
            let has = [labels.reads_history, labels.writes_tests, labels.runs_suite, labels.checks_last_edit];
            let labels = ["history", "tests", "suite", "last"].into_iter().zip(has).filter(|(_, has)| *has);
            assert_eq!(labels.map(|(label, _)| label).collect::<Vec<_>>().join(" "), expected, "{script}");
        }
        assert_eq!(BehaviourLabels::of(&[], None), None);
    }

    #[test]
    fn a_prompt_discourages_tests_only_by_saying_so() {
        for prompt in ["You DON'T have to modify the testing logic.", "Do not add any new tests", "NEVER EDIT: Tests"] {
            assert!(discourages_tests(prompt), "{prompt}");
        }
        for prompt in ["Add tests.", "Do not break the tests.", "Do not change the API; tests use it."] {
            assert!(!discourages_tests(prompt), "{prompt}");
        }
    }
}
