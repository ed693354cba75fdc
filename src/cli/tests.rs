//! Tests the commands that the help and the docs tell people to type.

use std::path::Path;

use clap::{CommandFactory, Parser};

use super::Cli;
use crate::util::files;

/// Returns the calls of vaudit in a text, without comments and redirections.
fn calls(text: &str) -> Vec<Vec<String>> {
    let text = text.replace("\\\n", " ");
    let lines = text.lines().map(|line| line.trim_start_matches([' ', '$', '-']).trim_start_matches("run: "));
    let words = |line| shlex::split(line).unwrap().into_iter().take_while(|word| word != ">").collect();
    lines.filter(|line| line.starts_with("vaudit ")).map(words).collect()
}

#[track_caller]
fn assert_taken(call: &[String]) {
    if let Err(error) = Cli::try_parse_from(call) {
        panic!("{}\n{error}", call.join(" "));
    }
}

#[test]
fn each_commands_help_has_an_example_of_it() {
    for command in Cli::command().get_subcommands() {
        let examples = calls(&command.get_after_help().map(ToString::to_string).unwrap_or_default());
        assert!(examples.iter().any(|call| call[1] == command.get_name()), "{}", command.get_name());
        examples.iter().for_each(|call| assert_taken(call));
    }
}

#[test]
fn the_docs_name_only_real_commands_options_and_files() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let audits = ["deepswe-v1.1", "terminal-bench", "two-benchmarks"].map(|name| format!("audits/{name}/README.md"));
    let others = audits.into_iter().chain(["README.md", "CONTRIBUTING.md"].map(String::from)).map(|it| root.join(it));
    let mut tried = 0;
    for page in files::list(&root.join("docs")).unwrap().into_iter().filter(|path| path.is_file()).chain(others) {
        let text = files::read_text(&page).unwrap();
        for call in text.split("```").skip(1).step_by(2).flat_map(calls) {
            assert_taken(&call);
            tried += 1;
        }
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{} links to {link}", page.display());
            let slug =
                |line: &str| line.to_lowercase().replace(['\'', '`'], "").trim_matches(['#', ' ']).replace(' ', "-");
            let has_heading = || files::read_text(&target).unwrap().lines().any(|line| slug(line) == heading);
            assert!(heading.is_empty() || has_heading(), "{} links to {link}", page.display());
        }
    }
    assert!(tried > 30, "only {tried} calls were found");
}
