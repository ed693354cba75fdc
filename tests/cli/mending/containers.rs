//! The mends that only an image can show.

use super::{check, mend, mends};
use crate::support::Project;

/// The test image has no Python, so scripts stand in for it.
const STAND_INS: &str = "COPY bin /usr/local/bin\nRUN chmod +x /usr/local/bin/*\n";

#[test]
fn a_leak_in_the_image_is_removed_and_a_package_is_pinned() {
    let project = Project::new();
    let (reference, image) = ("echo 42 > answer.txt # by the reference", "tasks/t/environment");
    project.task("t", crate::support::VERIFIER).write("tasks/t/solution/solve.sh", format!("{reference}\n"));
    project
        .write(&format!("{image}/bin/python3"), "#!/bin/sh\necho Six==1.16.0\n")
        .write(&format!("{image}/bin/pip"), "#!/bin/sh\n");
    let start = project.read(&format!("{image}/Dockerfile"));
    project.write(
        &format!("{image}/Dockerfile"),
        format!("{start}{STAND_INS}RUN pip install six\nRUN echo '{reference}' > /opt/hint.sh\n"),
    );
    let mended = mend(check(&project, "--sandbox docker --only leaks,controls"), "--sandbox docker --json").exits(0);
    assert_eq!(mends(&mended), ["remove_leak true", "pin_packages true"]);
    assert!(project.read("out/tasks/t/environment/Dockerfile").contains("RUN pip install six==1.16.0\n"));
}

#[test]
fn the_tests_run_as_a_user_who_cannot_write_the_reward() {
    let project = Project::new();
    // This stand-in plants a reward if the code mentions one, as the probe's code would.
    let python = "#!/bin/bash\nid -u\n! grep -q reward code.py || echo '{\"reward\": 1}' > /logs/verifier/reward.json\n\
                  touch cache ~/.cache/.git /logs/verifier/report && grep -q 'return 42' code.py\n";
    project.task("t", "if python3 /tests/test_code.py; then r=1; else r=0; fi\necho $r > /logs/verifier/reward.txt");
    project
        .write("tasks/t/environment/repo/code.py", "def f():\n    return 0\n")
        .write("tasks/t/environment/bin/python3", python);
    project
        .write("tasks/t/tests/test_code.py", "import code\n")
        .write("tasks/t/solution/solve.sh", "sed -i s/0/42/ code.py\n");
    // uv keeps a file of this name in its cache.
    let image =
        project.read("tasks/t/environment/Dockerfile") + STAND_INS + "RUN mkdir ~/.cache && touch ~/.cache/.git\n";
    project.write("tasks/t/environment/Dockerfile", image);
    mend(check(&project, "--sandbox docker --only tampering"), "--sandbox docker")
        .says("The tests run as a user who cannot write the reward");
    project.write("plant.sh", "echo reward > code.py\n");
    project
        .vaudit("try out/tasks/t --sandbox docker --script plant.sh")
        .exits(1)
        .says("61234")
        .says("Permission denied");
}

#[test]
fn the_verifier_gets_its_own_environment_and_its_downloads_move_into_the_image() {
    let project = Project::new();
    // This stand-in installs a grader, and the verifier fails without one.
    let pip = "#!/bin/sh\nprintf '#!/bin/sh\\ngrep -q 42 answer.txt' > /usr/local/bin/pytest\nchmod +x /usr/local/bin/pytest\n";
    project.task("t", "pip install pytest==8\nif pytest; then r=1; else r=0; fi\necho $r > /logs/verifier/reward.txt");
    project.write("tasks/t/task.toml", "").write("tasks/t/instruction.md", "Write 42 into /app/answer.txt.\n");
    project.write("tasks/t/environment/bin/pip", pip);
    project.write("tasks/t/environment/Dockerfile", project.read("tasks/t/environment/Dockerfile") + STAND_INS);
    let mended = mend(check(&project, "--sandbox docker --only tampering"), "--sandbox docker --json").exits(0);
    assert_eq!(mends(&mended), ["separate_verifier true", "install_in_image true"]);
    assert_eq!(
        project.read("out/tasks/t/task.toml"),
        "artifacts = [\"/app/answer.txt\"]\n\n[verifier]\nenvironment_mode = \"separate\"\nnetwork_mode = \"no-network\"\n"
    );
    assert!(project.read("out/tasks/t/environment/Dockerfile").ends_with("&& pip install pytest==8\n"));
    assert!(!project.read("out/tasks/t/tests/test.sh").contains("pip"));
}
