//! The options of a check that serve CI: changed tasks, shards and SARIF.

mod changed_since;
mod sarif;
mod shards;

use serde_json::Value;

use crate::support::{Project, VERIFIER};

/// Makes a project with a sound task for each of the ids, which are separated by spaces.
fn project(ids: &str) -> Project {
    let project = Project::new();
    for id in ids.split(' ') {
        project.task(id, VERIFIER);
    }
    project
}

impl Project {
    /// Commits all files as the branch `main`, and leaves that for a new branch.
    fn start_branch(&self) -> &Self {
        self.shell("git init -qb main; git add -A; git commit -qm base; git checkout -qb work");
        self
    }

    /// Gives the only run of a SARIF file.
    fn sarif(&self, file: &str) -> Value {
        serde_json::from_str::<Value>(&self.read(file)).unwrap()["runs"][0].clone()
    }
}

fn waiver(task: &str, kind: &str) -> String {
    format!("[[waiver]]\ntask = '{task}'\nkind = '{kind}'\nreason = 'Known.'\n")
}

/// Gives a judge that calls one demand of the tests unfair, as the option that names it.
fn judge(project: &Project) -> &'static str {
    let script = r#"import json, sys
prompt = sys.stdin.read()
demand = dict(demand='The wording.', code='assert said == "exact"', tests=[], basis='none')
if 'No solution exists yet' in prompt: reply = dict(requirements=[dict(text='It holds 42.', quote='42')])
elif 'fair or unfair?' in prompt: reply = dict(opinions=[dict(claim=1, reason='Unstated.', verdict='unfair')])
else: reply = dict(assertions=[demand])
print(json.dumps(reply))
"#;
    project.write("judge.py", script);
    "--judge 'command:python3 judge.py'"
}
