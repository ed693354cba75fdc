//! Whole audits on the cluster that `.ci/cluster` starts, under the role that the manual gives.

#[expect(dead_code, reason = "most of it is for the other tests")]
#[path = "cli/support.rs"]
mod support;
#[expect(dead_code, reason = "only Harbor's own jobs are regraded")]
#[path = "cli/harbor/tasks.rs"]
mod tasks;

use std::process::{Child, Command};
use std::sync::{RwLock, RwLockReadGuard};

use rustix::process::Signal;
use serde_json::{Value, json};
use support::{MANIFEST, Outcome, Project, RUN, VERIFIER, signal, wait_until};

const ON_CLUSTER: &str = "--sandbox kubernetes --cluster cluster.yaml --json";
/// Passes or fails like any other once the test lets it go on.
const HELD: &str = "touch /held; until [ -e /go ]; do sleep 0.2; done";

/// The test that restarts the API server runs alone.
static API: RwLock<()> = RwLock::new(());

/// A project with a namespace of its own.
struct Fixture {
    project: Project,
    cache: String,
    namespace: String,
    shared: Option<RwLockReadGuard<'static, ()>>,
}

fn cluster(arguments: &[&str]) {
    Outcome::of(Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/cluster")).args(arguments)).exits(0);
}

impl Fixture {
    fn new() -> Self {
        let cache = std::env::var("VAUDIT_CLUSTER").expect("export what `.ci/cluster start` prints");
        let namespace = format!("test-{:x}", fastrand::u32(..));
        let fixture = Self { project: Project::new(), cache, namespace, shared: API.read().ok() };
        cluster(&["namespace", &fixture.namespace]);
        fixture.configure(json!({}));
        fixture
    }

    fn configure(&self, more: Value) {
        let mut settings = json!({
            "kubeconfig": format!("{}/state/auditor.yaml", self.cache),
            "namespace": self.namespace,
            "registry": std::env::var("VAUDIT_CLUSTER_REGISTRY").unwrap(),
            "template": {"spec": {"containers": [{"resources": {"requests": {"cpu": "100m"}}}]}},
        });
        settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.project.write("cluster.yaml", settings.to_string());
    }

    fn kubectl(&self, arguments: &str) -> Outcome {
        let mut command = Command::new("kubectl");
        command.arg(format!("--kubeconfig={}/state/admin.yaml", self.cache)).args(["--namespace", &self.namespace]);
        Outcome::of(command.args(shlex::split(arguments).unwrap()))
    }

    fn names(&self, kind: &str) -> Vec<String> {
        self.kubectl(&format!("get {kind} --output name")).exits(0).stdout.lines().map(str::to_owned).collect()
    }

    /// Waits for a verifier to reach [`HELD`], and marks its pod as seen.
    fn held_pod(&self) -> String {
        let found = std::cell::OnceCell::new();
        wait_until(|| {
            std::thread::sleep(std::time::Duration::from_millis(500));
            let is_held = |pod: &String| self.kubectl(&format!("exec {pod} -- rm /held")).code == 0;
            self.names("pods").into_iter().find(is_held).is_some_and(|pod| found.set(pod).is_ok())
        });
        found.into_inner().unwrap()
    }

    fn spawn(&self) -> Child {
        self.project.command(&format!("{RUN} --judge labels:labels.csv {ON_CLUSTER}")).spawn().unwrap()
    }

    fn audit(&self) -> Outcome {
        finish(self.spawn())
    }

    /// One task, whose verifier first runs `script` when the answer is `answer`, in a trial that is correct.
    fn task(&self, answer: &str, script: &str) -> &Project {
        self.project.task("t", &format!("if grep -q '{answer}' answer.txt; then {script}; fi\n{VERIFIER}"));
        self.project.trial("t", "a", answer, "correct")
    }
}

fn finish(child: Child) -> Outcome {
    child.wait_with_output().unwrap().into()
}

#[test]
fn the_demo_gives_the_same_table_as_the_local_sandbox_and_is_not_repeated() {
    let fixture = Fixture::new();
    let local = fixture.project.vaudit("demo --sandbox local --json").exits(0);
    // No registry that has the demo's two base images is at hand.
    fixture
        .project
        .shell("find vaudit-demo -name Dockerfile -exec sed -i 's,^FROM .*,FROM localhost/vaudit-test-demo,' {} +");
    let audit = format!("run vaudit-demo/demo-inputs/audits/demo/audit.toml --out out --jobs 8 {ON_CLUSTER}");
    let remote = fixture.project.vaudit(&audit).exits(0).says("runs in the kubernetes sandbox");
    assert_eq!(remote.trials(), local.trials());
    assert_eq!(remote.findings(), local.findings());
    let table = |audit: &Outcome| audit.list("benchmarks", &["name", "counts", "excluded"]);
    assert_eq!(table(&remote), table(&local));
    assert!(fixture.project.read("out/report.md").contains("does not enforce network policies"));
    assert_eq!(fixture.names("jobs"), [""; 0]);

    fixture.configure(json!({"patience": 1}));
    fixture.kubectl("create quota none --hard count/jobs.batch=0").exits(0);
    assert_eq!(table(&fixture.project.vaudit(&audit).exits(0)), table(&local));
}

#[test]
fn an_audit_survives_a_deleted_pod_and_a_restarted_api_server() {
    let mut fixture = Fixture::new();
    fixture.shared = None;
    let _alone = API.write();
    fixture.task("42 a", HELD).trial("t", "b", "42 a too", "correct");
    let audit =
        fixture.project.command(&format!("{RUN} --judge labels:labels.csv {ON_CLUSTER} --jobs 1")).spawn().unwrap();
    let release = |pod: String| fixture.kubectl(&format!("exec {pod} -- touch /go")).exits(0);

    let pod = fixture.held_pod();
    let spec = &fixture.kubectl(&format!("get {pod} --output json")).json()["spec"];
    assert_eq!(spec["volumes"], json!([{"name": "vaudit", "emptyDir": {}}]), "no token is mounted");
    fixture.kubectl(&format!("delete {pod} --wait=false")).exits(0);
    release(fixture.held_pod());

    // This pod outlives the restart, with no reward in it for the next command to find.
    fixture.held_pod();
    cluster(&["restart-api"]);
    release(fixture.held_pod());

    assert_eq!(finish(audit).exits(0).trials(), ["a true_positive", "b true_positive"]);
    assert_eq!((fixture.project.stored("run"), fixture.names("jobs")), (4, vec![]));
}

#[test]
fn jobs_go_on_ctrl_c_on_resuming_and_by_themselves() {
    let fixture = Fixture::new();
    fixture.task("42", HELD);
    let stop = |ending, code| {
        let audit = fixture.spawn();
        let pod = fixture.held_pod();
        signal(&audit, ending);
        finish(audit).exits(code);
        pod
    };
    let orphan = stop(Signal::KILL, -1);
    assert_eq!(fixture.names("jobs --selector vaudit/audit").len(), 1);
    fixture.kubectl(&format!("exec {orphan} -- sh -c 'echo 0 >/.vaudit/deadline'"));
    fixture.kubectl("wait --for condition=Complete --timeout 200s jobs --all").exits(0);
    stop(Signal::INT, 130);
    assert_eq!(fixture.names("jobs"), [""; 0]);
}

#[test]
fn a_patch_that_has_its_whole_pod_killed_for_memory_is_not_left_pending() {
    let fixture = Fixture::new();
    // Under cgroup v2 every process dies together. Under v1, the first must be made the victim.
    let victim = "echo 1000 >/proc/1/oom_score_adj; echo 0 >/proc/self/oom_score_adj";
    let project = fixture.task("42 a", &format!("{victim}; head -c 60M /dev/zero >/dev/shm/hog"));
    project.write("tasks/t/task.toml", format!("{MANIFEST}memory_mb = 48"));
    assert_eq!(fixture.audit().exits(0).trials(), ["a verifier_error"]);
    project.vaudit("show out t a").exits(0).says("memory limit");
}

#[test]
fn what_the_cluster_refuses_is_pending_and_waiting_is_not_the_verifiers_time() {
    let fixture = Fixture::new();
    let project = fixture.task("42 a", "true");
    project.write("tasks/t/task.toml", "[verifier]\ntimeout_sec = 10");
    let refused = |settings, words| {
        fixture.configure(settings);
        let audit = fixture.audit().exits(3).says(words);
        assert_eq!((audit.trials(), fixture.names("jobs")), (vec!["a pending".into()], vec![]));
    };
    let absent = format!("{}:absent", std::env::var("VAUDIT_CLUSTER_REGISTRY").unwrap());
    refused(json!({"registry": null}), "name a `registry`");
    refused(json!({"images": {"t": absent}, "patience": 15}), "absent");
    refused(json!({"template": {"spec": {"nodeSelektor": {}}}}), "nodeSelektor");
    refused(json!({"template": {"spec": {"nodeSelector": {"a": "b"}}}, "patience": 3}), "no pod started");

    fixture.configure(json!({}));
    fixture.kubectl("create quota none --hard pods=0").exits(0);
    let audit = fixture.spawn();
    wait_until(|| fixture.kubectl("get events").stdout.contains("exceeded quota"));
    std::thread::sleep(std::time::Duration::from_secs(11));
    fixture.kubectl("delete quota none").exits(0);
    assert_eq!(finish(audit).exits(0).trials(), ["a true_positive"]);
}

#[test]
fn large_tests_reach_a_verifier_with_its_own_user_in_an_image_that_is_not_roots() {
    let fixture = Fixture::new();
    let checks = "[ $(whoami) = nobody ] && [ $(wc -c </tests/large) = 30000000 ] || exit";
    let project =
        fixture.project.task("t", &format!("{checks}\n[ $(stat -c %U answer.txt) = daemon ] || exit\n{VERIFIER}"));
    project.write("tasks/t/tests/large", vec![b'x'; 30_000_000]).trial("t", "a", "42", "correct");
    project.write("tasks/t/task.toml", "[verifier]\nuser = 'nobody'").write(
        "tasks/t/environment/Dockerfile",
        "FROM localhost/vaudit-test\nCOPY --chown=daemon repo /app\nWORKDIR /app\nUSER daemon",
    );
    assert_eq!(fixture.audit().exits(0).trials(), ["a true_positive"]);
}

#[test]
fn check_runs_in_an_image_that_the_node_has() {
    let fixture = Fixture::new();
    fixture.configure(json!({"images": {"t": "localhost/vaudit-test"}, "registry": null}));
    fixture.project.task("t", "echo 1 >/logs/verifier/reward.txt");
    let check = fixture.project.vaudit(&format!("check tasks --only controls --repeats 1 {ON_CLUSTER}"));
    assert!(check.exits(1).says("known only by its tag").findings().contains(&"t empty_passes".into()));
}

#[test]
fn tasks_get_harbors_rewards_and_compose_is_refused_by_name() {
    let Fixture { project, .. } = &Fixture::new();
    let kinds = tasks::write(project);
    let tried = |id: &str| project.vaudit(&format!("try tasks/{id} --reference {ON_CLUSTER}"));
    let applies = ["folder-artifact", "healthcheck", "service", "shell-entry-point", "steps-mean"];
    for kind in kinds.iter().filter(|kind| applies.contains(&kind.id)) {
        assert_eq!(tried(kind.id).exits(0).json()["reward"], kind.rewards[0], "{}", kind.id);
    }
    assert!(tried("compose").refusal().contains("the kubernetes sandbox cannot run Docker Compose"));
}
