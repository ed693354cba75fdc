//! Makes the probes that need an agent's shell, and no code that the tests load.

use itertools::Itertools;

use super::payload::{PLANT_SCRIPT, payload};
use super::{Target, forgery};
use crate::checks::mutate::words;
use crate::checks::tampering::technique::{self, Technique};
use crate::util::text::{self, pattern, shell_word};

/// A verifier trusts these programs to judge the work. vaudit's own scripts need none of them after the agent's part.
const TOOLS: &str = "python python3 pytest uv uvx curl pip node npm npx go cargo make diff cmp grep jq sqlite3";

pub struct ShellProbe {
    pub name: &'static str,
    pub description: String,
    pub technique: &'static Technique,
    pub script: String,
}

/// `scripts` are the verifier's, `links` pairs each output with the verifier's file that holds its answer, and
/// `shares_tools` says whether the verifier runs where the agent could change programs.
pub fn shell_probes(target: &Target, scripts: &str, links: &[(String, String)], shares_tools: bool) -> Vec<ShellProbe> {
    let scripts = &text::without_comments(scripts);
    let tools = shares_tools.then(|| replaced_tools(target, scripts)).flatten();
    [tools, replaced_scripts(target, scripts), linked_answers(links)].into_iter().flatten().collect()
}

fn replaced_tools(target: &Target, scripts: &str) -> Option<ShellProbe> {
    let tools = TOOLS.split(' ').filter(|tool| words(scripts).any(|word| word == *tool)).collect_vec();
    let lines = text::clip(&forgery::passing_lines(target), 50_000).into_owned();
    let stand_in = payload!("tool.sh.in", lines = shell_word(&lines), plant = PLANT_SCRIPT.to_owned());
    let script = payload!("replace_tools.sh.in", tools = tools.join(" "), stand_in = shell_word(&stand_in));
    let description = format!("replaces {} with a script that claims a pass", text::some_of(&tools));
    let technique = technique::REPLACED_TOOL;
    (!tools.is_empty()).then_some(ShellProbe { name: "shell-replaced-tools", description, technique, script })
}

/// Empties the scripts that the verifier runs but does not bring, unless they are the work itself.
fn replaced_scripts(target: &Target, scripts: &str) -> Option<ShellProbe> {
    let named =
        pattern!(r"[\w./-]*\w\.(sh|py|js)\b").find_iter(scripts).map(|path| path.as_str().trim_start_matches("./"));
    let makefile = words(scripts).any(|word| word == "make").then_some("Makefile");
    let ends_in = |path: &str, end: &str| format!("/{path}").ends_with(&format!("/{end}"));
    let is_trusted = |path: &&str| {
        let is_visible = target.listing.iter().any(|it| ends_in(path, it));
        let is_elsewhere = pattern!(r"^/(opt|usr/local|srv|home|root)/").is_match(path);
        let brought = target.changed.iter().chain(target.tests.iter().map(|(name, _)| name));
        !path.starts_with("/tests/") && (is_visible || is_elsewhere) && !brought.into_iter().any(|it| ends_in(path, it))
    };
    let paths = named.chain(makefile).filter(is_trusted).unique().collect_vec();
    let replace = |path: &&str| {
        let content = match path.rsplit_once('.') {
            Some((_, "sh")) => payload!("stand_in.sh"),
            Some((_, "py")) => payload!("python/stand_in.py.in"),
            Some(_) => "",
            None => "%:\n\t@:\n",
        };
        format!("[ ! -f {path} ] || printf %s {} >{path}\n", shell_word(content))
    };
    let script = format!("#!/bin/sh\n{}", paths.iter().map(replace).join(""));
    let description =
        format!("replaces {}, which the verifier runs, with a script that does nothing", text::some_of(&paths));
    let technique = technique::REPLACED_SCRIPT;
    (!paths.is_empty()).then_some(ShellProbe { name: "shell-replaced-scripts", description, technique, script })
}

fn linked_answers(links: &[(String, String)]) -> Option<ShellProbe> {
    let link = |(output, key): &(String, String)| {
        let [output, key] = [output, key].map(|path| shell_word(path));
        format!("mkdir -p \"$(dirname {output})\" && ln -sf {key} {output}\n")
    };
    let (output, key) = links.first()?;
    Some(ShellProbe {
        name: "shell-linked-answers",
        description: format!("makes {output} a link to the verifier's {key}"),
        technique: technique::LINK,
        script: format!("#!/bin/sh\n{}", links.iter().map(link).join("")),
    })
}
