use std::fs;
use std::time::Duration;

use super::*;
use crate::model::{Handover, Harness, Network, Overrides};

fn folder(manifest: &str, extra: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    let usual =
        [("task.toml", manifest), ("instruction.md", "Do it."), ("tests/test.sh", ""), ("solution/solve.sh", "")];
    for (name, content) in usual.iter().chain(extra) {
        let path = root.path().join("t").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    root
}

fn load(manifest: &str, extra: &[(&str, &str)]) -> Result<Task, TaskProblem> {
    let root = folder(manifest, extra);
    find(root.path(), &Default::default()).unwrap()[0].load(&BTreeMap::from([("PASSED".into(), "yes".into())]))
}

#[test]
fn an_empty_manifest_gets_harbors_defaults() {
    let task = load("", &[("instruction.md", "<!-- CANARY 1 -->\n# canary 2\n\n# Title\n")]).unwrap();
    assert_eq!(task.prompt(), "# Title\n");
    assert_eq!(task.verifier().timeout, Duration::from_secs(600));
    assert_eq!(task.environment.limits.network, Network::Public);
    assert!(task.verifier().separate.is_none());
}

#[test]
fn old_keys_are_read_and_new_ones_beat_them() {
    let limits = |manifest| load(manifest, &[]).unwrap().environment.limits;
    let old = limits("[environment]\nmemory = '1.5G'\ncpus = 2\nallow_internet = false");
    assert_eq!((old.memory_mb, old.cpus, old.network), (Some(1536), Some(2.0), Network::None));
    assert_eq!(limits("[environment]\nallow_internet = false\nnetwork_mode = 'public'").network, Network::Public);
    assert_eq!(
        limits("[environment]\nnetwork_mode = 'public'\n[verifier]\nnetwork_mode = 'no-network'").network,
        Network::None
    );
}

#[test]
fn a_verifiers_environment_replaces_the_agents() {
    let manifest = "artifacts = ['/logs/artifacts/model.patch']\n\
        [environment]\ndocker_image = 'agent'\ncpus = 4\n[verifier.environment]\nmemory_mb = 64";
    let built = load(manifest, &[("tests/Dockerfile", "FROM agent")]).unwrap().verifier().separate.clone().unwrap();
    assert_eq!((built.environment.limits.cpus, built.environment.limits.memory_mb), (None, Some(64)));
    assert!(built.bundles_tests && built.environment.image.name.is_none());
    assert!(matches!(built.handover, Handover::Patch));

    let borrowed = load(manifest, &[]).unwrap().verifier().separate.clone().unwrap();
    assert_eq!((borrowed.bundles_tests, borrowed.environment.image.name.as_deref()), (false, Some("agent")));
}

#[test]
fn a_jobs_overrides_change_the_limits_and_only_then_the_digest() {
    let task = load("[environment]\nnetwork_mode = 'no-network'\n[verifier.environment]\nstorage = '1G'", &[]).unwrap();
    assert_eq!(task.with(&Overrides { multiplier: Some(1.0), ..Overrides::default() }).digest(), task.digest());
    let overrides = Overrides { seconds: Some(50.0), max_seconds: Some(20.0), cpus: Some(3.0), ..Overrides::default() };
    let changed = task.with(&overrides.stretched(Some(2.0)).stretched(Some(1.5)));
    assert_ne!(changed.digest(), task.digest());
    let limits = changed.verifier_environment().limits;
    assert_eq!((changed.verifier().timeout.as_secs(), limits.cpus, limits.storage_mb), (60, Some(3.0), Some(1024)));

    let network =
        |harness| task.with(&Overrides { harness, ..Overrides::default() }).verifier_environment().limits.network;
    assert_eq!([Harness::Harbor, Harness::Pier].map(network), [Network::Public, Network::None]);
}

#[test]
fn variables_come_only_from_those_passed() {
    let task = load("[verifier.env]\nA = '${PASSED:-no}'\nB = '${HOME:-unset}'\nC = 'x${HOME}'\nD = 3", &[]).unwrap();
    assert_eq!(task.verifier().variables.values().collect::<Vec<_>>(), ["yes", "unset", "x${HOME}", "3"]);
    let problem = load("[verifier.env]\nA = '${HOME}'", &[]).unwrap_err();
    assert!(matches!(&problem, TaskProblem::NeedsVariable(advice) if advice.contains("--env HOME")), "{problem}");
}

#[test]
fn the_digest_follows_the_verifier_and_not_the_prompt() {
    let digest = |extra| load("", extra).unwrap().digest().clone();
    assert_eq!(digest(&[]), digest(&[("instruction.md", "Other words.")]));
    assert_ne!(digest(&[]), digest(&[("tests/more.py", "")]));
}

#[test]
fn problems_name_the_file() {
    for (manifest, expected) in [
        ("\n[verifier", "task.toml, line 2"),
        ("[verifier]\ntimeout_sec = 'long'", "task.toml, line 2"),
        ("[verifier]\ntimeout_sec = -1", "task.toml: a timeout of -1"),
        ("[verifier]\ntimeout_sec = nan", "task.toml: a timeout of NaN"),
        ("[environment]\nmemory = 'lots'", "task.toml: memory"),
    ] {
        let problem = load(manifest, &[]).unwrap_err();
        assert!(matches!(&problem, TaskProblem::Invalid(message) if message.contains(expected)), "{problem}");
    }
    for (manifest, expected) in
        [("name = 'one'", "steps/one/instruction.md is missing"), ("name = '../t'", "needs a name")]
    {
        let problem = load(&format!("[[steps]]\n{manifest}"), &[]).unwrap_err();
        assert!(matches!(&problem, TaskProblem::Invalid(message) if message.contains(expected)), "{problem}");
    }
}

#[test]
fn a_step_has_its_own_files_over_the_tasks_and_every_edit_changes_the_digest() {
    let read = |first_test| {
        let files = [
            ("steps/a/instruction.md", "A"),
            ("steps/a/tests/more", first_test),
            ("steps/b/instruction.md", "B"),
            ("steps/b/solution/solution.patch", ""),
        ];
        let root = folder("[[steps]]\nname = 'a'\nverifier.timeout_sec = 7\n[[steps]]\nname = 'b'", &files);
        find(root.path(), &Default::default()).unwrap()[0].load(&Default::default()).unwrap()
    };
    let task = read("x");
    let [a, b] = task.steps() else { panic!("{task:?}") };
    assert_eq!([a, b].map(|step| (step.verifier.tests.0.len(), step.verifier.timeout.as_secs())), [(2, 7), (1, 600)]);
    assert_eq!([a, b].map(|step| step.reference.has_script()), [true, false]);
    assert_ne!(task.digest(), read("y").digest());
    assert_ne!(task.digest(), task.clone().with_test_file("test.sh", crate::model::File::plain("y")).digest());
}

#[test]
fn links_may_not_leave_the_tasks() {
    let outside = tempfile::tempdir().unwrap();
    fs::write(outside.path().join("key"), "secret").unwrap();
    for (name, target) in [("tests/data", "key"), ("instruction.md", "key"), ("environment/repo", "")] {
        let root = folder("", &[("environment/Dockerfile", "")]);
        let link = root.path().join("t").join(name);
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(outside.path().join(target), link).unwrap();
        let problem = find(root.path(), &Default::default()).unwrap()[0].load(&BTreeMap::new()).unwrap_err();
        assert!(problem.to_string().contains("is a link that leaves"), "{problem}");
    }
}

#[test]
fn the_dockerfile_gives_the_working_directory() {
    assert_eq!(
        dockerfile::workdir("FROM a\nWORKDIR /x\nFROM b\nworkdir /srv\nWORKDIR app").as_deref(),
        Some("/srv/app")
    );
    assert_eq!(dockerfile::workdir("FROM a\nWORKDIR /$DIR"), None);
}
