//! The docs stay true: their links lead somewhere, and the tutorial gives the output that it quotes.

use std::path::Path;

use regex::Regex;

use crate::support::Project;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_tutorial_gives_the_output_that_it_quotes() {
    let (project, mut printed) = (Project::new(), String::new());
    let programs = Path::new(env!("CARGO_BIN_EXE_vaudit")).parent().unwrap().display();
    // The demo has a test of its own, and here it only has to unpack its tasks.
    let unpack = format!("mkdir -p vaudit-demo/demo-inputs && ln -s '{ROOT}/fixtures' vaudit-demo/demo-inputs #");
    for block in include_str!("../../docs/tutorial.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
                let commands = commands.replace("vaudit demo", &unpack);
                // Exit code 1 is a check that found a blocker.
                let vaudit =
                    format!("vaudit() {{ XDG_CACHE_HOME=$PWD/cache '{programs}/vaudit' \"$@\" || [ $? = 1 ]; }}");
                printed = project.shell(&format!("{vaudit}\n{commands}"));
            }
            ("text", quoted) => assert!(printed.contains(quoted.trim_end()), "{quoted}is not in:\n{printed}"),
            _ => {}
        }
    }
    assert!(project.read("report.html").contains("id=\"evidence-"));
    assert!(project.read("public.md").contains("Tampering with the verifier earns a pass"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = ["*.md", "docs/*.md", "audits/*/*.md", "fixtures/*/README.md"];
    let pages = pages.iter().flat_map(|pattern| glob::glob(&format!("{ROOT}/{pattern}")).unwrap());
    let (link, mut broken, mut checked) = (Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap(), Vec::new(), 0);
    for page in pages.map(Result::unwrap) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            if !target.exists() || found.get(2).is_some_and(|anchor| !has_heading(&target, anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
            checked += 1;
        }
    }
    assert!(broken.is_empty() && checked > 100, "{broken:#?}");
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let anchor_of = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    std::fs::read_to_string(page).unwrap().lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}
