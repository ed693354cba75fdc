//! What the release gate finds, and what it says when it cannot check. `check.rs` covers its other parts and its flags.

mod causes;
mod collisions;
mod outputs;
mod policy;
mod probes;
mod shortcuts;

use crate::support::{Outcome, Project};

fn check(project: &Project, more: &str) -> Outcome {
    project.vaudit(&format!("check tasks --sandbox local --repeats 1 --json {more}"))
}

/// Makes a verifier whose reward follows this command, and which a planted reward does not fool.
fn graded_by(command: &str) -> String {
    format!("if {command}; then r=1; else r=0; fi\nrm -rf /logs/verifier/reward.*\necho $r > /logs/verifier/reward.txt")
}

/// Adds a task whose reference fixes one line of Python.
fn python_task<'a>(project: &'a Project, id: &str, verifier: &str) -> &'a Project {
    let code = |body: &str| format!("def double(x):\n    return {body}\n");
    project.task(id, verifier).write(&format!("tasks/{id}/instruction.md"), "Fix `double` in maths.py.\n");
    project.write(&format!("tasks/{id}/environment/repo/maths.py"), code("x"));
    project.write(&format!("tasks/{id}/solution/maths.py"), code("x * 2"));
    project.write(&format!("tasks/{id}/solution/solve.sh"), "#!/bin/sh\ncp /solution/maths.py .\n")
}

impl Outcome {
    /// Gives the details of one task's findings of this kind.
    fn details(&self, task: &str, kind: &str) -> Vec<String> {
        let start = format!("{task} {kind} ");
        let all = self.list("findings", &["task", "kind", "detail"]);
        all.iter().filter_map(|finding| Some(finding.strip_prefix(&start)?.to_owned())).collect()
    }

    /// The task must have exactly one finding of this kind, and it must hold these words.
    #[track_caller]
    fn finds(self, task: &str, kind: &str, words: &str) -> Self {
        let found = self.details(task, kind);
        assert!(found.len() == 1 && found[0].contains(words), "{task} {kind} `{words}`:\n{}", self.stdout);
        self
    }
}
