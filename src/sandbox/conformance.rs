//! Tests the behaviour that every sandbox must have. A new entry in `BACKENDS` gets these tests by itself. If it needs
//! a service, give it a feature in the list at the end of this file.

use std::collections::BTreeMap;
use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use super::*;
use crate::config::ClusterSettings;
use crate::model::{File, Files, ImageSource, Limits, Network, Repository};
use crate::util::cancel::Cancelled;
use crate::util::process::{Exit, OUTPUT_LIMIT};

/// `.ci/image` makes this image.
const IMAGE: &str = "localhost/vaudit-test";

struct Fixture {
    sandbox: Box<dyn Sandbox>,
    environment: Environment,
    folder: tempfile::TempDir,
}

impl Fixture {
    /// Makes an offline environment whose working directory holds `file.txt`.
    fn new(backend: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repo = folder.path().join("repo");
        fs::create_dir(&repo).unwrap();
        fs::write(repo.join("file.txt"), "base").unwrap();
        fs::write(folder.path().join("Dockerfile"), format!("FROM {IMAGE}\nCOPY repo /work/dir\n")).unwrap();
        let environment = Environment {
            image: ImageSource {
                name: None,
                context: Some(folder.path().into()),
                build_timeout: Duration::from_secs(600),
            },
            repository: Repository { bundled: Some(repo), ..Repository::default() },
            workdir: Some("/work/dir".into()),
            limits: Limits { network: Network::None, ..Limits::default() },
            ..Environment::default()
        };

        let cancel = Cancel::default();
        let base = Environment {
            image: ImageSource { name: Some(IMAGE.into()), ..ImageSource::default() },
            ..environment.clone()
        };
        let mut settings = SandboxSettings { backend: Some(backend.into()), ..Default::default() };
        if backend == kube::BACKEND.name {
            settings.cluster = test_cluster(folder.path());
        }
        let sandbox = open(&settings, &cancel).unwrap().remove(0);
        assert_eq!(sandbox.survey("t", &base, &cancel).unwrap(), None, "run `.ci/image {backend}` first");
        Self { sandbox, environment, folder }
    }

    fn image(&self) -> Box<dyn Image> {
        self.sandbox.prepare("t", &self.environment, &Cancel::default()).unwrap()
    }

    fn start(&self) -> Session {
        self.image().start(&Cancel::default()).unwrap()
    }
}

/// Returns the cluster that `.ci/cluster` starts, and never the developer's own.
fn test_cluster(audit: &Path) -> ClusterSettings {
    let mut settings: ClusterSettings =
        serde_yaml_ng::from_str("template: {spec: {containers: [{resources: {requests: {cpu: 100m}}}]}}").unwrap();
    let cache = std::env::var_os("VAUDIT_CLUSTER").expect("export what `.ci/cluster start` prints");
    settings.kubeconfig = Some(Path::new(&cache).join("state/auditor.yaml"));
    settings.registry = std::env::var("VAUDIT_CLUSTER_REGISTRY").ok();
    settings.audit = audit.into();
    settings
}

fn say(session: &Session, script: &str) -> String {
    session.run(&Script::new(script)).unwrap().log().trim().to_owned()
}

/// Tells whether some process of the host, in whatever namespace, has `marker` among its arguments.
fn is_running(marker: &str) -> bool {
    let command_lines = glob::glob("/proc/[0-9]*/cmdline").unwrap().flatten().flat_map(fs::read);
    command_lines.into_iter().any(|line| String::from_utf8_lossy(&line).contains(marker))
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..600).any(|_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }
    })
}

fn scripts_get_their_inputs_and_give_their_outputs(fixture: Fixture) {
    let odd = "$(id) 'a\"\n*".to_owned();
    let variables = BTreeMap::from([("ODD".into(), odd.clone())]);
    let script = Script::new(r#"printf '%s|' "$PWD" "$(cat file.txt)" "$1" "$ODD" "$(cat)"; echo bad >&2; exit 7"#);
    let output = fixture.start().run(&script.arguments(std::slice::from_ref(&odd)).variables(&variables)).unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), format!("/work/dir|base|{odd}|{odd}||"));
    assert_eq!((output.exit, output.stderr.as_slice()), (Exit::Code(7), &b"bad\n"[..]));
}

fn files_cross_unchanged(fixture: Fixture) {
    let bytes: Vec<u8> = (0..=255).cycle().take(3_000_000).collect();
    let files = Files::from([
        ("in/é x/data".into(), File::plain(bytes)),
        ("in/run".into(), File { bytes: b"\r\n".into(), executable: true }),
    ]);
    let session = fixture.start();
    session.put(&files).unwrap();
    assert!(archive::unpack(&session.run_checked(&Script::new("tar -cf - -C / in")).unwrap().stdout).unwrap() == files);
}

fn sessions_share_nothing_and_inputs_stay_unwritten(fixture: Fixture) {
    let image = fixture.image();
    let start = || image.start(&Cancel::default()).unwrap();
    let (first, second) = (start(), start());
    say(&first, "echo changed | tee file.txt /tmp/mark ~/mark");
    assert_eq!(say(&first, "cat file.txt /tmp/mark"), "changed\nchanged");
    // The third session may get a container that was started ahead of time.
    for other in [second, start()] {
        assert_eq!(say(&other, "cat file.txt /tmp/mark ~/mark 2>/dev/null"), "base");
    }
    assert_eq!(fs::read_to_string(fixture.folder.path().join("repo/file.txt")).unwrap(), "base");
}

fn the_hosts_files_and_variables_are_out_of_sight(fixture: Fixture) {
    let session = fixture.start();
    let paths = [
        fixture.folder.path().join("Dockerfile").display().to_string(),
        format!("{}/Cargo.toml", env!("CARGO_MANIFEST_DIR")),
    ];
    assert_eq!(session.run(&Script::new(r#"ls "$@" 2>/dev/null"#).arguments(&paths)).unwrap().log(), "");
    assert!(std::env::var_os("CARGO_PKG_NAME").is_some(), "cargo sets the variable that is looked for");
    let environments = say(&session, "env; cat /proc/[0-9]*/environ");
    assert!(environments.contains("PATH=") && !environments.contains("CARGO_PKG_NAME"));
}

fn an_offline_session_has_only_its_own_loopback(mut fixture: Fixture) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect =
        format!("(: >/dev/tcp/127.0.0.1/{}) 2>/dev/null && echo reached", listener.local_addr().unwrap().port());
    for network in [Network::None, Network::Allowlist] {
        fixture.environment.limits.network = network;
        let session = fixture.start();
        assert_eq!(say(&session, &connect), "");
        let disclaimed = fixture.image().identity().caveats.iter().any(|caveat| caveat.contains("no network had one"));
        assert_eq!(say(&session, "tail -n +2 /proc/net/route").is_empty(), !disclaimed);
    }
}

fn a_timeout_is_a_result_and_no_process_outlives_its_session(fixture: Fixture) {
    let marker = format!("600.{}", fastrand::u64(1 << 40..));
    let session = fixture.start();
    let script = format!("(setsid sleep {marker} >/dev/null 2>&1 &); sleep {marker}");
    std::thread::scope(|scope| {
        let seen = scope.spawn(|| eventually(|| is_running(&marker)));
        assert_eq!(session.run(&Script::new(&script).timeout(Duration::from_secs(4))).unwrap().exit, Exit::TimedOut);
        assert!(seen.join().unwrap());
    });
    drop(session);
    assert!(eventually(|| !is_running(&marker)));
}

fn cancelling_is_no_result(fixture: Fixture) {
    let cancel = Cancel::default();
    let session = fixture.image().start(&cancel).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| Cancel::default().sleep(Duration::from_millis(300)).map(|()| cancel.cancel()));
        assert!(session.run(&Script::new("sleep 600")).unwrap_err().is::<Cancelled>());
    });
}

fn long_output_keeps_its_ends(fixture: Fixture) {
    let output = say(&fixture.start(), "echo first; yes | head -c 20000000; echo last");
    assert!(output.starts_with("first") && output.ends_with("last") && output.len() < OUTPUT_LIMIT + 100);
}

fn the_memory_limit_holds_or_is_disclaimed(mut fixture: Fixture) {
    fixture.environment.limits = Limits { cpus: Some(1.0), memory_mb: Some(32), ..fixture.environment.limits };
    let image = fixture.image();
    let hungry =
        image.start(&Cancel::default()).unwrap().run(&Script::new("head -c 100M /dev/zero | tail | wc -c")).unwrap();
    let disclaimed = image.identity().caveats.iter().any(|caveat| caveat.contains("cannot enforce"));
    assert_eq!(hungry.log().trim() == "104857600", disclaimed);
}

fn the_identity_follows_the_content(fixture: Fixture) {
    let id = || fixture.image().identity().id.clone();
    let first = id();
    assert_eq!(id(), first);
    fs::write(fixture.folder.path().join("repo/file.txt"), "other").unwrap();
    assert_ne!(id(), first);
}

fn a_daemon_does_not_hold_up_its_script(fixture: Fixture) {
    let output = fixture.start().run(&Script::new("sleep 900 & echo started; exit 3")).unwrap();
    assert_eq!((output.exit, output.log()), (Exit::Code(3), "started\n".into()));
}

/// Makes a module of tests for each backend that needs a service, and one for all the other backends.
macro_rules! suite {
    ($($backend:ident behind $feature:literal),*; $checks:tt) => {
        $(#[cfg(feature = $feature)]
        suite!(@module $backend, |name| name == stringify!($backend), $checks);)*
        suite!(@module without_a_service, |name| ![$(stringify!($backend)),*].contains(&name), $checks);
    };
    (@module $module:ident, $is_chosen:expr, [$($check:ident),* $(,)?]) => {
        mod $module {
            $(#[test]
            fn $check() {
                super::check_backends($is_chosen, super::$check);
            })*
        }
    };
}

fn check_backends(is_chosen: fn(&'static str) -> bool, check: fn(Fixture)) {
    let chosen: Vec<_> = BACKENDS.iter().filter(|backend| is_chosen(backend.name)).collect();
    assert!(!chosen.is_empty(), "no such backend is in BACKENDS");
    for backend in chosen {
        println!("The backend is {}.", backend.name);
        check(Fixture::new(backend.name));
    }
}

suite!(docker behind "docker", podman behind "podman", kubernetes behind "kubernetes"; [
    scripts_get_their_inputs_and_give_their_outputs,
    files_cross_unchanged,
    sessions_share_nothing_and_inputs_stay_unwritten,
    the_hosts_files_and_variables_are_out_of_sight,
    an_offline_session_has_only_its_own_loopback,
    a_timeout_is_a_result_and_no_process_outlives_its_session,
    cancelling_is_no_result,
    long_output_keeps_its_ends,
    the_memory_limit_holds_or_is_disclaimed,
    the_identity_follows_the_content,
    a_daemon_does_not_hold_up_its_script,
]);
