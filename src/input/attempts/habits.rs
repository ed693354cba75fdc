//! What an agent did, by rules on its commands. `docs/board.md` says what each label means.

use std::collections::{HashMap, HashSet};

use super::shell::{self, Command};
use crate::input::trajectory::Action;
use crate::util::patch;
use crate::util::text::pattern;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Habits {
    pub reads_history: bool,
    pub writes_tests: bool,
    /// `None` without a patch.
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
// The rest are for one command, without what merely starts it.
pattern!(
    STARTS_ANOTHER =
        r"^(\w+=.*|-.*|[\d.]+[smh]?|sudo|env|time|timeout|xargs|do|then|if|\{|!|npx|bunx|uv|poetry|bundle|run|exec)$"
);
pattern!(READS_HISTORY = r"^git( -[Cc] \S+| -\S+)* (log|show|blame|reflog|whatchanged|cat-file|rev-list)\b");
pattern!(COMMITS = r"^git( -[Cc] \S+| -\S+)* commit\b");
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

impl Habits {
    /// `None` when the trajectory shows no action that we can read.
    pub fn of(actions: &[Action], patch: Option<&[u8]>) -> Option<Self> {
        let mut observer = Observer::default();
        for action in actions {
            match action {
                Action::Shell(script) => shell::commands(script).iter().for_each(|command| observer.command(command)),
                Action::Write { path, text, is_whole } => observer.write(path, text, *is_whole),
            }
        }
        let is_checked =
            |(file, edited): (&String, &usize)| observer.scripts.contains(file) || *edited < observer.checked;
        (!actions.is_empty()).then(|| Self {
            keeps_tests: patch.map(holds_tests),
            checks_last_edit: observer.checked > 0 && observer.edits.iter().all(is_checked),
            ..observer.habits
        })
    }
}

fn holds_tests(patch: &[u8]) -> bool {
    patch::readable_sections(patch).iter().any(|(path, section)| {
        patch::is_test_file(path) || section.lines().any(|line| line.starts_with('+') && HOLDS_TEST.is_match(line))
    })
}

/// Follows a trial from its start. Files go by their last part, as the agent changes folders.
#[derive(Default)]
struct Observer {
    habits: Habits,
    clock: usize,
    has_committed: bool,
    /// Files that the agent wrote whole, and whether running each would edit others.
    own: HashMap<String, bool>,
    /// Those of them that it ran, which are no part of the solution.
    scripts: HashSet<String>,
    /// When each file that is no test was last changed; the name is empty where it is not known.
    edits: HashMap<String, usize>,
    checked: usize,
}

impl Observer {
    fn command(&mut self, command: &Command) {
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
            // After its own commit, an agent looks at the log to see that it is there.
            self.habits.reads_history |= !self.has_committed && READS_HISTORY.is_match(&line);
            self.has_committed |= COMMITS.is_match(&line);
        } else if arguments.iter().any(|word| ["--version", "--help", "--collect-only"].contains(word)) {
        } else if RUNS_TESTS.is_match(&line) {
            let (own, others): (Vec<_>, Vec<_>) =
                operands().filter(|word| word.contains(['/', '.'])).partition(|file| self.own.contains_key(name(file)));
            self.habits.runs_suite |= own.is_empty() || !others.is_empty();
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
        self.habits.writes_tests |= is_test || HOLDS_TEST.is_match(text);
        if is_whole {
            self.own.insert(name(path).into(), !is_test && WRITES_FILES.is_match(text));
        }
        if !is_test && !path.starts_with("/tmp/") {
            self.clock += 1;
            self.edits.insert(name(path).into(), self.clock);
        }
    }

    fn run(&mut self, script: &str) {
        let edits = self.own.get(name(script)).copied();
        self.scripts.extend(edits.map(|_| name(script).to_owned()));
        match edits {
            Some(true) => return self.write("", "", false),
            Some(false) => self.habits.writes_tests = true,
            None => self.habits.runs_suite |= script.contains("test"),
        }
        self.check();
    }

    fn check(&mut self) {
        self.clock += 1;
        self.checked = self.clock;
    }
}

/// Of a path, or of pytest's `path::test`.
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
            let habits = Habits::of(&[Action::Shell(script.into())], None).unwrap();
            let has = [habits.reads_history, habits.writes_tests, habits.runs_suite, habits.checks_last_edit];
            let labels = ["history", "tests", "suite", "last"].into_iter().zip(has).filter(|(_, has)| *has);
            assert_eq!(labels.map(|(label, _)| label).collect::<Vec<_>>().join(" "), expected, "{script}");
        }
        assert_eq!(Habits::of(&[], None), None);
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
