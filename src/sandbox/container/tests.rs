//! Tests the commands that an engine gets, with a script that stands in for the engine.

use std::fs;

use super::*;
use crate::model::ImageSource;
use crate::util::tests::warnings_of;

/// It prints the file `info` for `info`, and has one image. If the file `only-amd64` exists, a pull
/// or a build on another architecture fails without `--platform`.
const SCRIPT: &str = r#"#!/bin/sh
cd "${0%/*}"
echo "$*" >>commands
case $* in
info*) cat info ;;
*'{{.Id}}'*) [ -e image ] && echo sha256:1 ;;
*'{{.Architecture}}'*) cat image ;;
run*) echo vaudit-container-ready; cat ;;
pull* | build*)
    case "$* $(cat info)" in
    *--platform=linux/amd64* | *x86_64) echo amd64 >image ;;
    *) [ ! -e only-amd64 ] || { echo no matching manifest >&2; exit 1; }; echo arm64 >image ;;
    esac ;;
esac"#;

fn connect(info: &str) -> (tempfile::TempDir, Result<Engine>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("info"), info).unwrap();
    // A child writes the script. If this process held it open, a parallel test's child could keep it busy.
    let mut write = Command::new("sh");
    write.current_dir(&folder).args(["-c", r#"printf %s "$0" >engine && chmod +x engine"#, SCRIPT]);
    assert!(write.status().unwrap().success());
    let program = folder.path().join("engine").display().to_string().leak();
    (folder, Engine::connect(program, "", "--log-driver=none", &Cancel::default()))
}

#[test]
fn only_an_amd64_image_on_another_architecture_gets_a_platform() {
    let context = tempfile::tempdir().unwrap();
    fs::write(context.path().join("Dockerfile"), "").unwrap();
    let named = ImageSource { name: Some("benchmark".into()), ..ImageSource::default() };
    let built = ImageSource { context: Some(context.path().into()), name: None, build_timeout: QUERY_TIMEOUT };
    for (action, image) in [("pull", named), ("build", built)] {
        for (architecture, is_only_amd64, expected) in
            [("x86_64", true, &[][..]), ("aarch64", false, &[]), ("aarch64", true, &[action, "run"])]
        {
            let (folder, engine) = connect(&format!("2 1000000000 {architecture}"));
            if is_only_amd64 {
                fs::write(folder.path().join("only-amd64"), "").unwrap();
            }
            let (environment, cancel) = (Environment { image: image.clone(), ..Default::default() }, Cancel::default());
            let (image, warnings) = warnings_of(|| engine.unwrap().prepare("t", &environment, &cancel).unwrap());
            image.start(&cancel).unwrap();

            let commands = fs::read_to_string(folder.path().join("commands")).unwrap();
            let with_platform = commands.lines().filter(|line| line.contains("--platform"));
            assert_eq!(with_platform.flat_map(|line| line.split(' ').next()).collect::<Vec<_>>(), expected);
            let is_emulated = usize::from(!expected.is_empty());
            assert_eq!([image.identity().caveats.len(), warnings.len()], [is_emulated; 2], "{commands}");
        }
    }
}

#[test]
fn the_capacity_is_the_engines_and_at_most_the_hosts() {
    let capacity = |info| connect(info).1.unwrap().capacity().unwrap();
    assert_eq!(capacity("1 67108864 aarch64"), Capacity { cores: 1.0, memory_mb: Some(64.0) });
    assert_eq!(capacity("99999 999999999999999999 x86_64"), host::capacity());
}

#[test]
fn an_engine_without_cores_does_not_answer() {
    for info in ["", "0 0", "<no value>"] {
        assert!(connect(info).1.err().unwrap().to_string().contains("does not answer"));
    }
}
