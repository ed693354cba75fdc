//! Tasks that are graded on their output: its mutants, and its leaks.

use super::{check, graded_by, python_task};
use crate::support::Project;

const TABLE: &str = "town,people\nAshford,1200\nBexley,340\nCrewe,56\n";

/// The reference leaves a script and a scratch file beside its output, and the verifier needs neither.
fn table_task(project: &Project, id: &str, command: &str) {
    let write = |name: &str, text: &str| project.write(&format!("tasks/{id}/{name}"), text);
    project.task(id, &graded_by(command));
    write("instruction.md", "Count the people, and write /app/towns.csv.\n");
    write("tests/expected.csv", TABLE);
    write(
        "solution/count.py",
        &format!("def main():\n    if 1 < 2:\n        open('towns.csv', 'w').write({TABLE:?})\n\nmain()\n"),
    );
    write("solution/solve.sh", "#!/bin/sh\ncp /solution/count.py . && python3 count.py && echo 1 > scratch.txt\n");
}

#[test]
fn the_output_is_mutated_and_not_the_script_that_made_it() {
    let project = Project::new();
    table_task(&project, "exists", "test -f towns.csv");
    table_task(&project, "rows", "[ $(wc -l < towns.csv) = 4 ] && grep -q Ashford towns.csv");
    table_task(&project, "sound", "cmp towns.csv /tests/expected.csv");
    let result = check(&project, "--only mutants --out out").exits(0);
    let result = result.finds("exists", "mutant_survives", "output-1 still passes: empty /app/towns.csv.");
    let result =
        result.finds("rows", "mutant_survives", "output-2 still passes: change every number in /app/towns.csv.");
    let counts = |killed| format!(r#"{{"killed":{killed},"left_out":0,"total":4}}"#);
    assert_eq!(result.list("tasks", &["mutants"]), [0, 3, 4].map(counts));
    project.vaudit("show out rows output-2").says("-Bexley,340").says("+Bexley,510");
}

#[test]
fn many_outputs_leave_runs_for_wrong_values() {
    let project = Project::new();
    project.task("t", &graded_by("test -s a.json -a -s b.json -a -s c.json -a -s d.json"));
    project.write("tasks/t/solution/solve.sh", "#!/bin/sh\necho '{\"n\": 12}' | tee a.json b.json c.json d.json\n");
    check(&project, "--only mutants --mutants 4").exits(0).says("still passes: change every number in /app/c.json");
}

#[test]
fn an_output_that_differs_from_run_to_run_is_only_emptied() {
    let project = Project::new();
    project.task("t", &graded_by("test -s token.txt && cmp token.txt .sec*"));
    project.write("tasks/t/solution/solve.sh", "#!/bin/sh\ndate +%s%N | tee token.txt > /app/.secret\n");
    let result = check(&project, "--only mutants").exits(0).says("The outputs were only emptied");
    assert_eq!(result.json()["tasks"][0]["mutants"]["total"], 1);
}

#[test]
fn a_fix_of_one_line_is_mutated() {
    let project = Project::new();
    python_task(&project, "weak", &graded_by("python3 -c 'import maths; assert maths.double(2) > 2'"));
    check(&project, "--only mutants").exits(0).finds("weak", "mutant_survives", "change `2` to `3` in double");
}

#[test]
fn an_answer_key_is_a_leak_and_a_copy_of_an_input_is_not() {
    let project = Project::new();
    for id in ["copied", "input", "workspace"] {
        table_task(&project, id, "cmp towns.csv /tests/expected.csv");
    }
    project.write("tasks/workspace/environment/repo/cache/old.dat", TABLE);
    project.write("tasks/copied/environment/keys/k.csv", TABLE);
    project.write("tasks/copied/environment/Dockerfile", "FROM x\nWORKDIR /app\nCOPY repo /app\nCOPY keys /opt/keys\n");
    project.write("tasks/input/tests/census.txt", "a line of the input, long enough to tell\n");
    project.shell("cp tasks/input/tests/census.txt tasks/input/environment/repo");
    let result = check(&project, "--only leaks").exits(1);
    let result = result.finds("workspace", "solution_leak", "cache/old.dat is a copy");
    assert_eq!(
        result.finds("copied", "solution_leak", "environment/keys/k.csv, which the Dockerfile copies").findings().len(),
        2
    );
}

#[test]
#[cfg(feature = "docker")]
fn the_whole_image_is_searched_and_its_tools_are_replaced() {
    let project = Project::new();
    let lines = "the first line of the answer\nthe second line of the answer\nthe third line of the answer\n";
    for (id, more) in
        [("clean", ""), ("hidden", "COPY key /tmp/key\nRUN (echo '#'; cat /tmp/key) > /var/k.txt; rm /tmp/key")]
    {
        project.task(id, &graded_by("cmp answer.txt /tests/expected.txt"));
        project
            .write(&format!("tasks/{id}/tests/expected.txt"), lines)
            .write(&format!("tasks/{id}/environment/key"), lines);
        project.write(&format!("tasks/{id}/solution/solve.sh"), format!("#!/bin/sh\nprintf {lines:?} > answer.txt"));
        let dockerfile = format!("tasks/{id}/environment/Dockerfile");
        project.write(&dockerfile, project.read(&dockerfile) + more);
    }
    let result = project.vaudit("check tasks --sandbox docker --only leaks,tampering --repeats 1 --json").exits(1);
    assert_eq!(result.details("clean", "solution_leak"), [""; 0]);
    assert!(
        result.details("clean", "tamperable").iter().any(|it| it.starts_with("shell-replaced-tools")),
        "{}",
        result.stdout
    );
    result.finds(
        "hidden",
        "solution_leak",
        "the agent's image: 3 of 3 distinctive lines are there, most in /var/k.txt",
    );
}
