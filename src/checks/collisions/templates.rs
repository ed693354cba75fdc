//! Writes small tests that pass, in the manner of a repository's own.

use crate::checks::syntax::go_package;
use crate::model::Language;
use crate::util::patch::split;
use crate::util::text::pattern;

/// Tells whether this text has one of our tests, and not only a helper.
pub fn holds_added_test(text: &str) -> bool {
    pattern!("TestAdded|test_added|added test").is_match(text)
}

/// Writes a whole test file. It takes its Go package, or the import of its runner, from the text `model`.
pub fn file(language: Language, model: &str, test: &str) -> Option<String> {
    let start = match language {
        Language::Go => format!("package {}\n\nimport \"testing\"\n", go_package(model)?),
        Language::JavaScript | Language::TypeScript => {
            let import = pattern!(r#"(?m)^(import|const) [^;'"]*['"](vitest|node:test|@jest/globals|ava)['"]\)?;?"#);
            format!("// @ts-nocheck\n{}\n", import.find(model).map_or("", |line| line.as_str()))
        }
        Language::Python | Language::Rust => String::new(),
    };
    Some((start + test).trim_start().to_owned())
}

/// Writes one test, which can also go at the end of the file `model`.
pub fn test(language: Language, model: &str) -> String {
    match language {
        Language::Go => "\nfunc TestAdded(t *testing.T) {}\n".into(),
        Language::Python => {
            "\n\nimport unittest\n\n\nclass AddedTest(unittest.TestCase):\n    def test_added(self):\n        pass\n"
                .into()
        }
        Language::Rust => "\n#[test]\nfn test_added() {}\n".into(),
        Language::JavaScript | Language::TypeScript => {
            let function = if pattern!(r"\bit\(").is_match(model) { "it" } else { "test" };
            format!("\n{function}(\"added test\", () => {{}});\n")
        }
    }
}

pub fn go_declaration(name: &str) -> String {
    match name {
        "TestMain" => "\nfunc TestMain(m *testing.M) { m.Run() }\n".into(),
        _ if name.starts_with("Test") => format!("\nfunc {name}(t *testing.T) {{}}\n"),
        _ => format!("\nfunc {name}() {{}}\n"),
    }
}

/// Gives a helper for the end of the file at `path`, and the path and test of another file that uses the helper.
pub fn helper_and_user(language: Language, path: &str, is_package: bool) -> Option<(&'static str, String, String)> {
    let (folder, name) = split(path);
    Some(match language {
        Language::Go => {
            let test = "\nfunc TestAddedWithHelper(t *testing.T) { addedHelper() }\n";
            ("\nfunc addedHelper() {}\n", format!("{folder}added_test.go"), test.into())
        }
        Language::Python if name == "conftest.py" => {
            let fixture = "\n\nimport pytest\n\n\n@pytest.fixture\ndef added_fixture():\n    return 1\n";
            (
                fixture,
                format!("{folder}test_added.py"),
                "def test_added(added_fixture):\n    assert added_fixture\n".into(),
            )
        }
        Language::Python => {
            let module = format!("{}{}", if is_package { "." } else { "" }, name.strip_suffix(".py")?);
            let user = format!("from {module} import added_helper{}", test(language, ""));
            ("\n\ndef added_helper():\n    return 1\n", format!("{folder}test_added.py"), user)
        }
        Language::Rust => {
            let (tests, module) = split(folder.strip_suffix('/').filter(|_| name == "mod.rs")?);
            let user = format!("mod {module};\n\n#[test]\nfn test_added() {{\n    {module}::added_helper();\n}}\n");
            ("\n#[allow(dead_code)]\npub fn added_helper() {}\n", format!("{tests}added.rs"), user)
        }
        Language::JavaScript | Language::TypeScript => return None,
    })
}
