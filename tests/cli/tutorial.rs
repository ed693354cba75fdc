//! The tutorial can be followed to its end.

use std::path::Path;

use crate::support::Project;

#[test]
fn the_tutorial_gives_the_output_that_it_quotes() {
    let (project, mut printed) = (Project::new(), String::new());
    let programs = Path::new(env!("CARGO_BIN_EXE_vaudit")).parent().unwrap().display();
    for block in include_str!("../../docs/tutorial.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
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
